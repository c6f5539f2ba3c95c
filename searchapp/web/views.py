"""The home page, the results page and the search API."""

from urllib.parse import quote

from flask import Flask, Response, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from goalsuggest import GoalSuggest
from goalsuggest.web import attempt, form_query
from goaltext import Query
from searchapp.answer import PER_PAGE, Answer, correction, full_matches
from searchapp.installation import Installation
from searchapp.web.health import health
from searchapp.web.results import ResultsPage

MAX_TRENDING = 5


class Views:
    def __init__(self, installation: Installation, plugin: GoalSuggest) -> None:
        self._installation = installation
        self._plugin = plugin

    def add_to(self, app: Flask) -> None:
        app.add_url_rule("/", view_func=self.home)
        app.add_url_rule("/search", view_func=self.results)
        app.add_url_rule("/api/search", view_func=self.api_search)
        app.add_url_rule("/healthz", view_func=self.health)
        app.add_url_rule("/robots.txt", view_func=self.robots)

    def home(self) -> str:
        installation = self._installation
        examples = {
            query: attempt(installation.suggester.intent, query) or "other"
            for query in installation.settings.example_queries
        }
        return render_template(
            "goalsearch/home.html",
            pages=installation.index.count(),
            examples=examples,
            trending=[query for query in self._trending() if query not in examples],
        )

    def results(self) -> ResponseReturnValue:
        query = form_query(request.args)
        if not str(query):
            return redirect(url_for("home"))
        answer = self._answer(query)
        page = ResultsPage(answer, self._installation.index)
        trending = () if answer.found.total or query.scope else self._trending()
        return render_template(
            "goalsearch/results.html",
            page=page,
            search=answer.search,
            found=answer.found,
            trending=trending,
        )

    def api_search(self) -> Response:
        answer = self._answer(form_query(request.args))
        return self._plugin.share(jsonify(answer.as_json(f"{request.scheme}://{request.host}")))

    def health(self) -> ResponseReturnValue:
        return health(self._installation)

    def robots(self) -> Response:
        return Response("User-agent: *\nAllow: /$\nDisallow: /\n", mimetype="text/plain")

    def _answer(self, query: Query) -> Answer:
        page = max(request.args.get("page", 1, type=int), 1)
        found = self._installation.index.search(query, page, PER_PAGE)
        hits, sites = full_matches(found)
        results_url = f"{quote(request.script_root)}/search"
        search = self._plugin.record(query, hits, sites=sites, results_url=results_url)
        return Answer(search, found, correction(self._installation, query, found))

    def _trending(self) -> list[str]:
        return attempt(self._installation.suggester.trending, MAX_TRENDING) or []
