"""The searcher's pages: home, results and errors."""

from dataclasses import dataclass
from functools import partial
from operator import itemgetter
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

from goalindex import SearchIndex
from goalsuggest import GoalSuggest
from goalsuggest.web import attempt, form_query
from goaltext import InputError, Query, Scope, StorageError
from searchapp.answer import Answer, answer_query
from searchapp.installation import Installation

MAX_TRENDING = 5
MAX_SITES = 10
PAGE_LINKS = 5

_HEADINGS = {
    400: "That did not work",
    404: "There is no page here",
    429: "Too many requests",
    500: "Something went wrong",
    503: "Search is unavailable",
}


def add_pages(app: Flask, installation: Installation, plugin: GoalSuggest) -> None:
    def trending() -> list[str]:
        return attempt(installation.suggester.trending, MAX_TRENDING) or []

    @app.get("/")
    def home() -> str:
        examples = {
            query: attempt(installation.suggester.intent, query) or "other"
            for query in installation.settings.example_queries
        }
        return render_template(
            "goalsearch/home.html",
            pages=installation.index.count(),
            examples=examples,
            trending=[query for query in trending() if query not in examples],
        )

    @app.get("/search")
    def results() -> ResponseReturnValue:
        query = form_query(request.args)
        if not str(query):
            return redirect(url_for("home"))
        answer = answer_request(installation, plugin, query)
        return render_template(
            "goalsearch/results.html",
            page=ResultsPage(answer, installation.index),
            search=answer.search,
            found=answer.found,
            trending=() if answer.found.total or query.scope else trending(),
        )

    @app.get("/robots.txt")
    def robots() -> Response:
        return Response("User-agent: *\nAllow: /$\nDisallow: /\n", mimetype="text/plain")


def answer_request(installation: Installation, plugin: GoalSuggest, query: Query) -> Answer:
    """Answer and log the current request. Its suggestions lead to the results page."""
    page = max(request.args.get("page", 1, type=int), 1)
    record = partial(plugin.record, results_url=f"{quote(request.script_root)}/search")
    return answer_query(installation, query, page, record, exact=request.args.get("exact") == "1")


@dataclass(frozen=True, slots=True)
class ResultsPage:
    """The results template's `page`: links to other pages, other sites and a wider scope."""

    answer: Answer
    index: SearchIndex

    def box_text(self) -> str:
        """The query without its sites. Those go in hidden fields, so the next query keeps them."""
        query = self.answer.search.query
        return self._within(Scope(excluded=query.scope.excluded)) if query.scope else query.text

    def chips(self) -> list[tuple[str, str]]:
        """Each part of the scope, with a link to the search without it."""
        scope = self.answer.search.query.scope
        sites, excluded = set(scope.sites), set(scope.excluded)
        return [
            (f"site:{site}", self._url(Scope(tuple(sorted(sites - {site})), scope.excluded)))
            for site in scope.sites
        ] + [
            (f"-site:{site}", self._url(Scope(scope.sites, tuple(sorted(excluded - {site})))))
            for site in scope.excluded
        ]

    def sites(self) -> list[tuple[str, int, str]]:
        """The sites with most hits that would narrow the search, each with its count and link."""
        found, text, link = self.answer.found, self.box_text(), self.answer.search.variant_url
        counts = dict(found.sites)
        for host, count in found.sites.items():  # a scope covers its subdomains
            while host := host.partition(".")[2]:
                if host in counts:
                    counts[host] += count
        most = sorted(counts.items(), key=itemgetter(1), reverse=True)[:MAX_SITES]
        return [(site, n, link(f"{text} site:{site}")) for site, n in most if n < found.total]

    def page_numbers(self) -> range:
        found = self.answer.found
        last = min(max(found.page + PAGE_LINKS // 2, PAGE_LINKS), found.last_page)
        return range(max(last - PAGE_LINKS + 1, 1), last + 1)

    def own_url(self) -> str:
        found = self.answer.found
        return (
            self.as_typed()
            if found.correction and not found.corrected
            else self._url(self.answer.search.query.scope)
        )

    def as_typed(self) -> str:
        return f"{self._url(self.answer.search.query.scope)}&exact=1"

    def everywhere(self) -> str | None:
        """A link to the search without its scope, if that finds something."""
        query = self.answer.search.query
        found = query.scope and self.index.search(query.text, per_page=1, snippets=False).total
        return self._url(Scope()) if found else None

    def _within(self, scope: Scope) -> str:
        return f"{self.answer.search.query.text} {scope}".strip()

    def _url(self, scope: Scope) -> str:
        return self.answer.search.variant_url(self._within(scope))


def error_page(error: HTTPException) -> str:
    heading = _HEADINGS.get(error.code or 0, error.name)
    return render_template("goalsearch/error.html", heading=heading, error=error)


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
