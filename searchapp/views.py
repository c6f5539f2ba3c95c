"""The searcher's pages: home, results and errors."""

from functools import partial
from urllib.parse import quote

from flask import (
    Flask,
    Response,
    jsonify,
    make_response,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, HTTPException, ServiceUnavailable

from goalsuggest import GoalSuggest
from goalsuggest.web import attempt, form_query
from goaltext import InputError, Query, StorageError
from searchapp.answer import Answer, answer_query
from searchapp.installation import Installation
from searchapp.options import Options, read_options
from searchapp.results import ResultsPage

MAX_QUERIES = 5


def queries_to_try(installation: Installation) -> dict[str, list[str]]:
    """For a searcher who has found nothing yet: the templates' `trending` and `popular`."""
    trending = attempt(installation.suggester.trending, MAX_QUERIES) or []
    popular = attempt(installation.suggester.popular, MAX_QUERIES + len(trending)) or []
    others = [query for query in popular if query not in trending]
    return {"trending": trending, "popular": others[:MAX_QUERIES]}


def add_pages(app: Flask, installation: Installation, plugin: GoalSuggest) -> None:
    @app.get("/")
    def home() -> str:
        examples = {
            query: attempt(installation.suggester.intent, query) or "other"
            for query in installation.settings.example_queries
        }
        trending = attempt(installation.suggester.trending, MAX_QUERIES) or []
        return render_template(
            "goalsearch/home.html",
            pages=installation.index.count(),
            examples=examples,
            trending=[query for query in trending if query not in examples],
        )

    @app.get("/search")
    def results() -> ResponseReturnValue:
        query = form_query(request.args)
        if not str(query):
            return redirect(url_for("home"))
        answer = answer_request(installation, plugin, query, read_options(request))
        return render_template(
            "goalsearch/results.html",
            page=ResultsPage(answer, installation, _results_path()),
            search=answer.search,
            found=answer.found,
            **({} if answer.found.total else queries_to_try(installation)),
        )

    @app.get("/robots.txt")
    def robots() -> Response:
        return Response("User-agent: *\nAllow: /$\nDisallow: /\n", mimetype="text/plain")


def answer_request(
    installation: Installation, plugin: GoalSuggest, query: Query, options: Options
) -> Answer:
    """Answer and log the current request. Its suggestions keep its filters."""
    page = max(request.args.get("page", 1, type=int), 1)
    url = f"{_results_path()}?{options.query_string()}".removesuffix("?")
    record = partial(plugin.record, results_url=url)
    return answer_query(installation, query, page, record, options, plugin)


def _results_path() -> str:
    return f"{quote(request.script_root)}/search"


def error_page(error: HTTPException) -> str:
    """Its box holds the search that failed, less any filters that may have been the cause."""
    try:
        kept = read_options(request).kept()
    except InputError:
        kept = ()
    fields = [*(("site", site) for site in request.args.getlist("site")), *kept]
    typed = request.args.get("q", "")
    return render_template(
        "goalsearch/error.html", heading=error.name, error=error, typed=typed, fields=fields
    )


def add_error_pages(app: Flask, plugin: GoalSuggest) -> None:
    """A failed request gets a page, or JSON from the API."""

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        if request.path.startswith("/api/"):
            response = plugin.share(jsonify(error=error.description))
        else:
            response = make_response(error_page(error))
        response.status_code = error.code or 500
        response.headers.update(pair for pair in error.get_headers() if pair[0] != "Content-Type")
        return response

    @app.errorhandler(InputError)
    def input_error(error: InputError) -> Response:
        return http_error(BadRequest(str(error)))

    @app.errorhandler(StorageError)
    def storage_error(error: StorageError) -> Response:
        # The cause names files and servers. The operator finds it in the status.
        message = "The search index cannot be read just now. Please try again in a moment."
        return http_error(ServiceUnavailable(message, retry_after=30))
