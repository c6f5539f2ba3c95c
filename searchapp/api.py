"""The routes for programs: the search API, its description and the health check."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from flask import Flask, Response, request, send_file
from flask.typing import ResponseReturnValue

from goalsuggest import GoalSuggest
from goalsuggest.status import Status
from goalsuggest.web import form_query
from goaltext import StorageError
from searchapp.installation import Installation
from searchapp.options import read_options, read_per_page
from searchapp.views import answer_request


def add_api(app: Flask, installation: Installation, plugin: GoalSuggest) -> None:
    @app.get("/api/search")
    @plugin.shared
    def api_search() -> Response:
        answer = answer_request(
            installation,
            plugin,
            form_query(request.args),
            read_per_page(request, read_options(request)),
        )
        body = msgspec.json.encode(answer.as_json(f"{request.scheme}://{request.host}"))
        return Response(body, content_type="application/json")

    @app.get("/api/openapi.yaml")
    @plugin.shared
    def openapi() -> Response:
        return send_file(Path(__file__).with_name("openapi.yaml"), "application/yaml")

    app.add_url_rule("/healthz", "health", lambda: _health(installation))


def _health(installation: Installation) -> ResponseReturnValue:
    """Anyone may ask, so it names no file or host, and quotes no error.

    It is a 503 only if searching fails, so that a balancer keeps a node that can still serve.
    """
    status, down = installation.status(), installation.page_count() is None
    problems = [*filter(None, status.faults.values()), *_app_problems(installation, status, down)]
    return {
        "status": "down" if down else "ok" if status.healthy else "degraded",
        "problems": problems,
        "warnings": list(dict.fromkeys(status.cautions.values())),
        "jobs": {name: job.state for name, job in status.jobs.items()},
    }, 503 if down else 200


def _app_problems(installation: Installation, status: Status, down: bool) -> Iterator[str]:
    """The public wording of the faults that the plugin cannot word: the crawl's and the index's."""
    if status.faults and status.jobs:  # without jobs, the database cannot be read
        with suppress(StorageError):
            for fault in installation.crawl_faults():
                held = fault.is_hold
                yield "A site's crawl is held for review." if held else "A site cannot be crawled."
    if down or (status.faults and installation.problems()):
        index = "OpenSearch" if installation.settings.index_url else "The index"
        yield f"{index} {'cannot be searched' if down else 'needs attention'}."
