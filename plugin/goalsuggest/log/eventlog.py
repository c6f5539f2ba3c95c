"""The log of searches and clicks."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

from msgspec import json
from sqlalchemy import Row, select

from goalstore.database import Database
from goalstore.schema import clicks, pages, queries, searches, seeds
from goalsuggest.log.batches import Batch, Pruned, open_batch, prune
from goalsuggest.log.cursor import visible
from goalsuggest.log.events import WINDOW_SECONDS, Click, Origin, Search, search_id
from goalsuggest.log.privacy import mask
from goalsuggest.log.recorder import LogHealth, Recorder
from goalsuggest.log.spool import MAX_WAITING
from goalsuggest.types import Arm, Intent, Kind
from goaltext import Query

_SHOWN = json.Decoder(tuple[tuple[str, Kind], ...])
_SEARCHES_WITH_CLICKS = (
    select(searches, queries.c.text, clicks.c.time.label("at"), pages.c.url, clicks.c.position)
    .join_from(searches, queries, queries.c.id == searches.c.query)
    .outerjoin(clicks, (clicks.c.search == searches.c.id) & visible(clicks))
    .outerjoin(pages, pages.c.id == clicks.c.page)
    .where(visible(searches))
    .order_by(searches.c.time, searches.c.seq, clicks.c.seq)
    .execution_options(yield_per=2000)
)


class EventLog:
    def __init__(
        self,
        database: Database,
        clock: Callable[[], float] = time.time,
        max_waiting: int = MAX_WAITING,
    ) -> None:
        self.database = database
        self.clock = clock
        self._recorder = Recorder(database, max_waiting)

    def record_search(
        self,
        visitor: int,
        query: Query,
        *,
        origin: Origin = Origin.TYPED,
        hits: int | None = None,
        intent: Intent | None = None,
        strategy: Arm | None = None,
        experiment: int | None = None,
        shown: Sequence[tuple[str, Kind]] = (),
        parent: int | None = None,
        first_host: str | None = None,
    ) -> int:
        """Log a search, unless it repeats one, and return its id. Never raises or stalls."""
        now = int(self.clock())
        text, scope = mask(query.key), mask(str(query.scope)) if query.scope else ""
        # Every worker and node arrives at this id by itself, even while the database is down.
        number = search_id(now - now % WINDOW_SECONDS, visitor, text, scope)
        shown = [(mask(suggestion), kind) for suggestion, kind in shown]
        search = Search(
            number,
            now,
            visitor,
            text,
            scope,
            origin,
            hits,
            intent,
            strategy,
            experiment,
            shown,
            parent,
            first_host,
        )
        return self._recorder.record(search) or number

    def record_click(self, search: int, url: str, position: int | None = None) -> None:
        """Log a click on a `result_url`, once, if its search exists. Never raises or stalls."""
        self._recorder.record(Click(search, int(self.clock()), url, position))

    def batch(
        self, source: str, *, visitor_key_id: str | None = None, simulated: bool = False
    ) -> AbstractContextManager[Batch]:
        """Add many events. They show when the block ends, and never if it fails."""
        facts = {"source": mask(source), "visitor_key_id": visitor_key_id, "simulated": simulated}
        return open_batch(self.database, facts, self.clock)

    def events(self) -> Iterator[tuple[Search, list[Click]]]:
        """Every search with its clicks, oldest first, as of one moment."""
        with self.database.reading() as connection:
            for search, group in groupby(
                connection.execute(_SEARCHES_WITH_CLICKS), attrgetter("id")
            ):
                rows = list(group)
                clicked = [Click(search, row.at, row.url, row.position) for row in rows if row.url]
                yield _search_of(rows[0]), clicked

    def seeds(self) -> dict[str, int]:
        """The query counts that were imported without clicks."""
        counts = select(queries.c.text, seeds.c["count"]).where(queries.c.id == seeds.c.query)
        with self.database.reading() as connection:
            return dict(connection.execute(counts).all())

    def prune(self, before: datetime) -> Pruned:
        """Delete the searches made before a moment, their clicks, and texts that only they used."""
        self._recorder.write_waiting()  # or they would outlive the prune
        return prune(self.database, before.timestamp())

    def health(self) -> LogHealth:
        health = self._recorder.health()
        return replace(health, problem=health.problem or self.database.problem())

    def resume(self) -> None:
        """Write, in the background, any events that a stopped or killed worker left waiting."""
        self._recorder.resume()

    def close(self) -> None:
        """Before a worker exits: write what is waiting, or leave it on disk for the next."""
        self._recorder.close()


def _search_of(row: Row[Any]) -> Search:
    return Search(
        id=row.id,
        time=row.time,
        visitor=row.visitor,
        query=row.text,
        scope=row.scope,
        origin=Origin(row.origin),
        hits=row.hits,
        intent=row.intent,
        strategy=row.strategy,
        experiment=row.experiment,
        shown=_SHOWN.decode(row.shown) if row.shown else (),
        parent=row.parent,
        first_host=row.first_host,
    )
