"""The console's pages on the large simulated log, its last four weeks in an experiment."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote_plus

from flask import Flask
from flask.testing import FlaskClient
from sqlalchemy import case, func, select, update

from bench.logs import END, copy_of_big_log
from bench.rows import Row, latencies, seconds
from goalstore.schema import queries, searches
from goalsuggest import Suggester
from goalsuggest.reports.rollups import roll_up
from goalsuggest.reports.traffic import REPORTS
from goalsuggest.web.console import create_console
from goaltext import parse
from goaltext.units import DAY

LIMIT_MS = 1000
ALL_TIME_LIMIT_MS = 5000
EXPERIMENT_START = END - 28 * DAY


def measure(work: Path, quick: bool) -> Iterator[Row]:
    with TemporaryDirectory(dir=work) as folder:
        url = copy_of_big_log(work, quick, Path(folder))
        _add_experiment(Suggester(url, clock=lambda: EXPERIMENT_START))
        suggester = Suggester(url, clock=lambda: END)
        suggester.recompute()
        first_run = seconds(lambda: roll_up(suggester.database))
        yield Row("Report rollups from nothing", "s", first_run, "limit", 300)
        for visitor in range(1000):  # the first page counts these
            suggester.log.record_search(visitor, parse(f"just now {visitor}"), hits=0)
        yield from _time_pages(suggester)
        suggester.log.close()


def _add_experiment(suggester: Suggester) -> None:
    suggester.experiments.start({"baseline": 50, "goal": 50})
    arm = case((searches.c.visitor % 2 == 0, "baseline"), else_="goal")
    facts = {"experiment": 1, "strategy": arm, "intent": "other", "shown_count": 3}
    recent = update(searches).where(searches.c.time >= EXPERIMENT_START)
    with suggester.database.writing() as connection:
        connection.execute(recent.values(**facts, hits=searches.c.query % 20))


def _time_pages(suggester: Suggester) -> Iterator[Row]:
    app = Flask(__name__)
    app.register_blueprint(create_console(suggester, is_admin=lambda: True))
    client, top_query = app.test_client(), _top_query_by_sql(suggester)
    assert f"<bdi>{top_query}</bdi>" in client.get("/reports/top-queries").text
    plain = seconds(lambda: _top_query_by_sql(suggester)) * 1000
    ours = _milliseconds(client, "/reports/top-queries")
    yield Row("Console: top queries, 30 days", "ms", ours, "SQLite GROUP BY", plain)
    pages = {
        "overview": ["/"],
        "slowest report, 30 days": [f"/reports/{name}" for name in REPORTS],
        "slowest report, all time": [f"/reports/{name}?from=1970-01-01" for name in REPORTS],
        "inspector": [f"/inspector?q={quote_plus(top_query)}"],
        "experiment": ["/experiment"],
    }
    for name, paths in pages.items():
        slowest = max(_milliseconds(client, path) for path in paths)
        limit = ALL_TIME_LIMIT_MS if name.endswith("all time") else LIMIT_MS
        yield Row(f"Console: {name}", "ms", slowest, "limit", limit, target=1)


def _top_query_by_sql(suggester: Suggester) -> str:
    recent = select(searches.c.query).where(searches.c.time >= (END // DAY - 29) * DAY)
    top = recent.group_by(searches.c.query).order_by(func.count().desc()).limit(1)
    with suggester.database.reading() as connection:
        return str(connection.scalar(select(queries.c.text).filter_by(id=top.scalar_subquery())))


def _milliseconds(client: FlaskClient, path: str) -> float:
    assert client.get(path).status_code == 200
    return latencies(client.get, [path] * 3)[0]
