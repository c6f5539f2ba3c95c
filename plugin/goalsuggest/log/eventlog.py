"""The log of searches and clicks."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from goalstore.database import Database
from goalstore.schema import clicks, queries, searches, seeds
from goalsuggest.log.batch import BUSY, Batch, discard_unfinished, open_batch
from goalsuggest.log.deletion import delete_events, delete_unused_texts
from goalsuggest.log.events import WINDOW_SECONDS, Click, Origin, Search, search_id
from goalsuggest.log.masking import mask
from goalsuggest.log.reading import read_events
from goalsuggest.log.recorder import LogHealth, Recorder
from goalsuggest.log.spool import MAX_WAITING
from goalsuggest.log.wal import empty_write_ahead_log
from goalsuggest.types import Intent, Kind, Strategy
from goaltext import Query


class Pruned(NamedTuple):
    searches: int
    clicks: int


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
        strategy: Strategy | None = None,
        experiment: int | None = None,
        shown: Sequence[tuple[str, Kind]] = (),
        parent: int | None = None,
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
            yield from read_events(connection)

    def seeds(self) -> dict[str, int]:
        """The query counts that were imported without clicks."""
        counts = select(queries.c.text, seeds.c["count"]).where(queries.c.id == seeds.c.query)
        with self.database.reading() as connection:
            return dict(connection.execute(counts).all())

    def prune(self, before: datetime) -> Pruned:
        """Delete the searches made before a moment, their clicks, and texts that only they used."""
        moment = before.timestamp()
        self._recorder.write_waiting()  # or they would outlive the prune
        with self.database.exclusively("batch", BUSY):
            discard_unfinished(self.database)
            # Clicks first: a prune that is cut short leaves none without its search.
            clicked = delete_events(self.database, clicks, clicks.c.searched < moment)
            searched = delete_events(self.database, searches, searches.c.time < moment)
            delete_unused_texts(self.database)
        if self.database.file:
            empty_write_ahead_log(self.database)
        return Pruned(searched, clicked)

    def health(self) -> LogHealth:
        health = self._recorder.health()
        return replace(health, problem=health.problem or self.database.problem())

    def resume(self) -> None:
        """Write, in the background, any events that a stopped or killed worker left waiting."""
        self._recorder.resume()

    def close(self) -> None:
        """Before a worker exits: write what is waiting, or leave it on disk for the next."""
        self._recorder.close()
