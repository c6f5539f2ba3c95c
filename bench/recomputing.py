"""A recompute of ten million clicks, against DuckDB rebuilding only `baseline` from memory."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb
from sqlalchemy import select

from bench import corpora, logs
from bench.rows import Row, seconds
from goalstore.schema import queries
from goalsuggest import Suggester
from goalsuggest.log.cursor import Cursor
from goalsuggest.model.reading import Reader
from goalsuggest.simulation import record, simulate

NEW_TRAFFIC_SECONDS = 300
ROUNDS = 5

# Every query's five best neighbours. An exact join grows with the square of a page's queries, so
# the peer is let off with each page's ten best, which is nearly the same and far quicker.
BASELINE = """
CREATE OR REPLACE TABLE neighbours AS
WITH edges AS (SELECT query, page, count(*) AS n FROM clicks GROUP BY ALL),
eligible AS (SELECT query FROM clicks GROUP BY ALL HAVING count(DISTINCT visitor) >= 3),
outgoing AS (SELECT query, unnest(max_by(page, n, 10)) AS page FROM edges GROUP BY query),
incoming AS (
    SELECT page, unnest(max_by(query, n, 10)) AS neighbour, unnest(max(n, 10)) AS n
    FROM edges SEMI JOIN eligible USING (query) GROUP BY page
),
shared AS (
    SELECT query, neighbour, sum(n) AS n FROM outgoing JOIN incoming USING (page)
    WHERE query <> neighbour GROUP BY ALL
)
SELECT query, max_by(neighbour, n, 5) AS best FROM shared GROUP BY query
"""

# As the scheduler does it: in a new process, whose start and imports count.
RECOMPUTE = """
import sys
from goalsuggest import Settings
from goalsuggest.jobs import Runs
from goalsuggest.log import Database
from goalsuggest.model.recompute import recompute
database = Database(sys.argv[1])
recompute(database, Runs(database), lambda: int(sys.argv[2]), Settings())
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def measure(work: Path, quick: bool) -> Iterator[Row]:
    with TemporaryDirectory(dir=work) as folder:
        suggester = Suggester(logs.copy_of_big_log(work, quick, Path(folder)))
        peer = _peer(suggester)
        afresh, megabytes = _recompute(suggester, logs.END)
        interests = logs.interests(corpora.docs(work, quick), 20_000)
        ours, theirs, now = [], [], logs.END
        for _ in range(ROUNDS):
            visits = simulate(
                interests, now, now + NEW_TRAFFIC_SECONDS, logs.CLICKS / logs.DAYS, now
            )
            record(suggester.log, visits)
            now += NEW_TRAFFIC_SECONDS
            ours.append(_recompute(suggester, now)[0])
            theirs.append(seconds(lambda: peer.execute(BASELINE)))
        _check_agreement(suggester, peer)
    yield Row(
        "Recompute after 5 minutes of traffic", "s", median(ours), "DuckDB", median(theirs), 2
    )
    yield Row("Recompute from nothing", "s", afresh, "DuckDB", median(theirs), 1 / 4)
    yield Row("Recompute from nothing, memory", "MB", megabytes, "limit", 2000, 1)


def _peer(suggester: Suggester) -> duckdb.DuckDBPyConnection:
    with suggester.database.reading() as connection:
        log = Reader(connection, Cursor(), Cursor.at_end(connection)).rows(logs.END, 0)
    peer = duckdb.connect()
    peer.execute("SET enable_progress_bar = false")
    peer.register("log", {name: log.clicks[name] for name in ("query", "page", "visitor")})
    peer.execute("CREATE TABLE clicks AS FROM log")
    return peer


def _recompute(suggester: Suggester, as_of: int) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    command = [sys.executable, "-c", RECOMPUTE, suggester.database.url, str(as_of)]
    printed: list[bytes] = []
    return seconds(lambda: printed.append(subprocess.check_output(command))), int(printed[0]) / 1000


def _check_agreement(suggester: Suggester, peer: duckdb.DuckDBPyConnection) -> None:
    """Ties and the peer's short cut allow differences, but the best neighbour mostly agrees."""
    pairs = peer.execute(
        "SELECT query, best[1] FROM neighbours ORDER BY query LIMIT 500"
    ).fetchall()
    with suggester.database.reading() as connection:

        def text(query: int) -> str:
            return connection.execute(select(queries.c.text).filter_by(id=query)).scalar_one()

        agree = [
            text(best) in [s.query for s in suggester.suggest(text(query), "baseline").suggestions]
            for query, best in pairs
        ]
    assert sum(agree) > 0.9 * len(agree), "DuckDB finds other neighbours than `baseline` does."
