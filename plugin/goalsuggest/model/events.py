"""The window's events as columns, which one recompute hands on to the next.

Counting each visitor once is the one costly step, and such counts cannot be added up from day to
day. So each click carries flags that say whether it is the one that stands for its visitor. New
events change only the flags of their own visitors.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from goalstore.arrays import Array, Strings
from goalstore.lists import is_first, pair, unpair
from goalsuggest.log.events import Origin
from goalsuggest.model.distinct import latest, maybe_in, repeated
from goalsuggest.model.reading import NewRows
from goalsuggest.settings import Settings
from goaltext import InputError
from goaltext.units import DAY


@dataclass(frozen=True)
class Windows:
    """Unix seconds. Each period begins just after its `since`, and ends with `as_of`."""

    as_of: int
    graph_since: int
    recent_since: int
    activity_since: int

    @classmethod
    def ending(cls, as_of: int, settings: Settings) -> Self:
        if not 0 <= as_of < 2**32:
            raise InputError("That moment is outside the years 1970 to 2105, which a log can hold.")
        days = (settings.window_weeks * 7, settings.hot_window_days, settings.hot_history_days + 1)
        return cls(as_of, *(as_of - count * DAY for count in days))

    @property
    def needed_since(self) -> tuple[int, int]:
        """How far back searches are needed, and how far back clicks are."""
        return self.activity_since, min(self.graph_since, self.recent_since, self.activity_since)


# The last click of its search; of its visitor after this query; of its visitor on this edge.
SEARCH, VISITOR, VOTE = 1, 2, 4


@dataclass(frozen=True)
class Searches:
    """Typed searches."""

    time: Array
    visitor: Array
    query: Array

    def between(self, since: int, as_of: int) -> Array:
        return np.logical_and(self.time > since, self.time <= as_of)

    def picked(self, rows: Array) -> "Searches":
        return _picked(self, rows)


@dataclass(frozen=True)
class Clicks:
    time: Array
    searched: Array
    visitor: Array
    edge: Array
    position: Array
    typed: Array
    had_hits: Array
    flags: Array


Rows = TypeVar("Rows", Searches, Clicks)


@dataclass(frozen=True)
class Events:
    searches: Searches
    clicks: Clicks
    edges: Array
    """Each pair of query and page that has a click, sorted."""
    queries: Strings
    """By id. A masked query has no text here, and so can never be shown."""
    fingerprints: Array
    pages: Strings

    @classmethod
    def of(cls, new: NewRows) -> Self:
        """The events in `new` alone, with no flags yet."""
        edges, edge = np.unique(pair(new.clicks["query"], new.clicks["page"]), return_inverse=True)
        clicks = Clicks(
            new.clicks["time"],
            new.clicks["searched"],
            new.clicks["visitor"],
            edge.astype(np.int32),
            new.clicks["position"],
            new.clicks["origin"] == Origin.TYPED,
            new.clicks["had_hits"],
            np.zeros(len(edge), np.uint8),
        )
        return cls(
            Searches(**new.searches), clicks, edges, new.queries, new.fingerprints, new.pages
        )

    def followed_by(self, new: "Events") -> "Events":
        edges = np.concatenate([self.edges, new.edges])
        edges.sort(kind="stable")  # merges the two sorted runs
        edges = edges[is_first(edges)]
        old_clicks, new_clicks = (part._renumbered(edges) for part in (self, new))
        return Events(
            _joined(self.searches, new.searches),
            _joined(old_clicks, new_clicks),
            edges,
            self.queries + new.queries,
            np.concatenate([self.fingerprints, new.fingerprints]),
            self.pages + new.pages,
        )

    def flagged(self, as_of: int, stale: Array) -> "Events":
        """With the flags right at `as_of`, given the clicks whose flags may not be."""
        clicks = self.clicks
        affected = maybe_in(clicks.visitor, clicks.visitor[stale])
        flags = clicks.flags * ~affected
        rows = np.flatnonzero(affected & (clicks.time <= as_of))
        flags[rows] = SEARCH | VISITOR | VOTE
        # Most visitors click once after a query, and those clicks are spared the sorting.
        query = unpair(self.edges)[0]
        rows = rows[repeated(clicks.visitor[rows], query[clicks.edge[rows]])]
        flags[rows] = 0
        searched, visitor, edge = clicks.searched[rows], clicks.visitor[rows], clicks.edge[rows]
        flags[rows[latest(searched, visitor, query[edge], searched)]] |= SEARCH
        flags[rows[latest(searched, visitor, query[edge], clicks.typed[rows])]] |= VISITOR
        flags[rows[latest(searched, visitor, edge, clicks.typed[rows])]] |= VOTE
        return replace(self, clicks=replace(clicks, flags=flags))

    def clicks_between(self, one: int, other: int) -> Array:
        """Which clicks are visible at one of two moments, but not at the other."""
        return np.not_equal(self.clicks.time <= one, self.clicks.time <= other)

    def trimmed(self, searches_since: int, clicks_since: int) -> "Events":
        """Without the events that have left the windows."""
        clicks = _picked(self.clicks, self.clicks.searched > clicks_since)
        used = np.bincount(clicks.edge, minlength=len(self.edges)) > 0
        return replace(
            self,
            searches=_picked(self.searches, self.searches.time > searches_since),
            clicks=replace(clicks, edge=(used.cumsum(dtype=np.int32) - 1)[clicks.edge]),
            edges=self.edges[used],
        )

    def _renumbered(self, edges: Array) -> Clicks:
        numbers = edges.searchsorted(self.edges).astype(np.int32)
        return replace(self.clicks, edge=numbers[self.clicks.edge])


def _picked(events: Rows, rows: Array) -> Rows:
    return type(events)(*(column[rows] for column in vars(events).values()))


def _joined(old: Rows, new: Rows) -> Rows:
    columns = zip(vars(old).values(), vars(new).values(), strict=True)
    with ThreadPoolExecutor(2) as threads:
        return type(old)(*threads.map(np.concatenate, columns))
