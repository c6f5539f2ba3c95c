"""Finding the searches of a file that the log already holds under another id.

An id is made from a search's time, visitor and query, so most repeats collide by themselves. They
do not if the visitor key has changed since, or if two files each hold a part of one search.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from sqlalchemy import ColumnElement, func, select

from goalstore.database import batched
from goalstore.schema import batches, queries, searches
from goalsuggest.imports.normaliser import RowEvents
from goalsuggest.log import Database, Search, visible
from goalsuggest.log.events import WINDOW_SECONDS


class Deduplicator:
    def __init__(self, database: Database, visitor_key_id: str) -> None:
        self._database = database
        other_key = batches.c.visitor_key_id.is_distinct_from(visitor_key_id)
        hashed_otherwise = batches.c.finished.is_not(None) & other_key
        with database.reading() as connection:
            self._other_key_batches = connection.scalars(
                select(batches.c.id).where(hashed_otherwise)
            ).all()
            self._first = connection.scalar(select(func.min(searches.c.time))) or 0
            self._last = connection.scalar(select(func.max(searches.c.time))) or 0
        self._searches_in = lru_cache(16)(self._read_window)
        self._paired: dict[int, int] = {}

    def around(self, visitor: int, time: int) -> list[Search]:
        """The visitor's logged searches that a request at `time` may belong to, nearest first."""
        if not self._first - WINDOW_SECONDS < time < self._last + WINDOW_SECONDS:
            return []
        windows = (self._searches_in(time // WINDOW_SECONDS + step) for step in (-1, 0, 1))
        found = (search for window in windows for search in window.get(visitor, ()))
        near = (search for search in found if abs(search.time - time) < WINDOW_SECONDS)
        return sorted(near, key=lambda search: abs(search.time - time))

    def same_as(self, search: Search) -> Search | None:
        """The logged search that `search` only repeats or continues."""
        near = self.around(search.visitor, search.time)
        return next((s for s in near if (s.query, s.scope) == (search.query, search.scope)), None)

    def rekeyed(self, events: Iterator[RowEvents]) -> Iterator[RowEvents]:
        """`events`, with the ids that they got when they were imported under another key.

        Visitors cannot be compared across keys, by design. So searches are paired off, one for
        one, with those that have the same second and query.
        """
        if not self._other_key_batches:
            yield from events
            return
        for chunk in batched(events):
            times = {search.time for search, _ in chunk if self._first <= search.time <= self._last}
            candidates = defaultdict(list)
            for old in self._read(
                searches.c.time.in_(times), searches.c.batch.in_(self._other_key_batches)
            ):
                candidates[old.time, old.query, old.scope].append(old)
            for search, click in chunk:
                same = candidates.get((search.time, search.query, search.scope), ())
                paired = self._pair(search, same)
                yield paired, click and replace(click, search=paired.id)

    def _pair(self, search: Search, candidates: Iterable[Search]) -> Search:
        """The first logged candidate that no other search of this file has taken, or `search`."""
        for old in candidates:
            if self._paired.setdefault(old.id, search.id) == search.id:
                return old
        return search

    def _read_window(self, window: int) -> dict[int, list[Search]]:
        start = window * WINDOW_SECONDS
        by_visitor = defaultdict(list)
        for search in self._read(searches.c.time.between(start, start + WINDOW_SECONDS - 1)):
            by_visitor[search.visitor].append(search)
        return by_visitor

    def _read(self, *conditions: ColumnElement[bool]) -> list[Search]:
        columns = searches.c.id, searches.c.time, searches.c.visitor, queries.c.text
        wanted = select(*columns, searches.c.scope).order_by(searches.c.seq)
        wanted = wanted.where(queries.c.id == searches.c.query, visible(searches), *conditions)
        with self._database.reading() as connection:
            return [Search(*row) for row in connection.execute(wanted).all()]
