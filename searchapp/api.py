"""The routes for programs: the search API, its description and the health check."""

import re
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

_HARMLESS_CAUSE = re.compile(r"database is locked|disk is full|killed by signal \d+")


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
    problems = list(_problems(installation, status))
    if down or (status.faults and installation.problems()):
        index = "OpenSearch" if installation.settings.index_url else "The index"
        problems.append(f"{index} {'cannot be searched' if down else 'needs attention'}.")
    return {
        "status": "down" if down else "ok" if status.healthy else "degraded",
        "problems": problems,
        "warnings": _warnings(status),
        "jobs": {name: job.state for name, job in status.jobs.items()},
    }, 503 if down else 200


def _problems(installation: Installation, status: Status) -> Iterator[str]:
    database = "The log's database" if installation.suggester.database.file else "PostgreSQL"
    if status.log.problem:
        waiting = f"Events waiting: {status.log.waiting:,}."
        yield f"{database} cannot be written{_cause(status.log.problem)}. {waiting}"
    elif not status.jobs:
        yield f"{database} cannot be read."
    if installation.suggester.snapshot_problem():
        yield "The snapshot of suggestions cannot be loaded."
    yield from installation.suggester.alerts.faults()
    if status.faults and status.jobs:
        with suppress(StorageError):
            for fault in installation.crawl_faults():
                yield (
                    "A site's crawl is held for review."
                    if fault.is_hold
                    else "A site cannot be crawled."
                )
    if clock := installation.suggester.runs.clock_problem():
        yield clock
    for name, job in status.jobs.items():
        if job.error:
            yield f"The last {name} run failed{_cause(job.error)}."
        if job.scheduler_error and not status.log.problem:
            yield f"The scheduler cannot start the {name} run{_cause(job.scheduler_error)}."
        if job.state == "overdue":
            yield f"The {name} run is overdue."


def _cause(error: str) -> str:
    return f" ({known[0]})" if (known := _HARMLESS_CAUSE.search(error)) else ""


def _warnings(status: Status) -> list[str]:
    """The cautions, with a run's own warnings replaced, as those name the crawled sites."""
    private = {
        text: f"The last {name} run has warnings. The console shows them."
        for name, job in status.jobs.items()
        for text in job.report.get("warnings", ())
    }
    return list(dict.fromkeys(private.get(text, text) for text in status.cautions))
