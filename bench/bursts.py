"""How often steady simulated traffic passes for hot."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.logs import END
from bench.rows import Row
from goalsuggest import Suggester
from goalsuggest.model.snapshot import hot_queries
from goalsuggest.replay import days
from goalsuggest.simulation import Interest, record, simulate

DAY = 86_400
HISTORY_DAYS, TESTED_DAYS = 41, 30


def measure(work: Path, quick: bool) -> Iterator[Row]:
    for volume in (500,) if quick else (500, 50_000):
        interests = [
            Interest(f"query {rank}", {f"https://site.example/{rank % 5000}": 0.7}, 1 / (rank + 2))
            for rank in range(4 * volume)
        ]
        start = END - (HISTORY_DAYS + TESTED_DAYS) * DAY
        first = datetime.fromtimestamp(start + HISTORY_DAYS * DAY, UTC).date()
        with TemporaryDirectory(dir=work) as folder:
            suggester = Suggester(f"sqlite:///{folder}/log.db")
            record(suggester.log, simulate(interests, start, END, volume))
            tested = days(suggester.database, suggester.settings, first, None)
            hot = [len(hot_queries(snapshot)) for _, snapshot, _ in tested]
        name = f"False hot queries at {volume:,} searches a day"
        yield Row(name, "in ten days", 10 * sum(hot) / len(hot), "limit", 1, target=1)
