"""The rollup that runs hand on: the window's events as columns, marked so that sums do the rest.

Counting each visitor once is the one costly step, and such counts cannot be added up from day to
day. So each click carries marks that say whether it is the one that stands for its visitor. New
events change only the marks of their own visitors.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from goalsuggest.log.events import Origin
from goalsuggest.recompute.columns import Arrivals
from goalsuggest.recompute.distinct import latest, repeated, sifted
from goalsuggest.snapshot.lists import pair, unpair
from goaltext.arrays import Array, Strings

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


@dataclass(frozen=True)
class Clicks:
    time: Array
    searched: Array
    visitor: Array
    edge: Array
    typed: Array
    had_hits: Array
    marks: Array


Events = TypeVar("Events", Searches, Clicks)


@dataclass(frozen=True)
class Ledger:
    searches: Searches
    clicks: Clicks
    edges: Array
    """Each pair of query and page that has a click, sorted."""
    queries: Strings
    """By id. A masked query has no text here, and so can never be shown."""
    fingerprints: Array
    pages: Strings

    @classmethod
    def of(cls, new: Arrivals) -> Self:
        """A ledger of `new` alone, with no marks yet."""
        edges, edge = np.unique(pair(new.clicks["query"], new.clicks["page"]), return_inverse=True)
        clicks = Clicks(
            new.clicks["time"],
            new.clicks["searched"],
            new.clicks["visitor"],
            edge.astype(np.int32),
            new.clicks["origin"] == Origin.TYPED,
            new.clicks["had_hits"],
            np.zeros(len(edge), np.uint8),
        )
        return cls(
            Searches(**new.searches), clicks, edges, new.queries, new.fingerprints, new.pages
        )

    def followed_by(self, new: "Ledger") -> "Ledger":
        edges = np.concatenate([self.edges, new.edges])
        edges.sort(kind="stable")  # merges the two sorted runs
        edges = edges[np.diff(edges, prepend=-1) != 0]
        old_clicks, new_clicks = (part._renumbered(edges) for part in (self, new))
        return Ledger(
            _joined(self.searches, new.searches),
            _joined(old_clicks, new_clicks),
            edges,
            self.queries + new.queries,
            np.concatenate([self.fingerprints, new.fingerprints]),
            self.pages + new.pages,
        )

    def marked(self, as_of: int, stale: Array) -> "Ledger":
        """With the marks right at `as_of`, given the clicks whose marks may not be."""
        clicks = self.clicks
        affected = sifted(clicks.visitor, clicks.visitor[stale])
        marks = clicks.marks * ~affected
        rows = np.flatnonzero(affected & (clicks.time <= as_of))
        marks[rows] = SEARCH | VISITOR | VOTE
        # Most visitors click once after a query, and those clicks are spared the sorting.
        query = unpair(self.edges)[0]
        rows = rows[repeated(clicks.visitor[rows], query[clicks.edge[rows]])]
        marks[rows] = 0
        searched, visitor, edge = clicks.searched[rows], clicks.visitor[rows], clicks.edge[rows]
        marks[rows[latest(searched, visitor, query[edge], searched)]] |= SEARCH
        marks[rows[latest(searched, visitor, query[edge], clicks.typed[rows])]] |= VISITOR
        marks[rows[latest(searched, visitor, edge, clicks.typed[rows])]] |= VOTE
        return replace(self, clicks=replace(clicks, marks=marks))

    def clicks_between(self, one: int, other: int) -> Array:
        """Which clicks are visible at one of two moments, but not at the other."""
        return np.not_equal(self.clicks.time <= one, self.clicks.time <= other)

    def trimmed(self, searches_since: int, clicks_since: int) -> "Ledger":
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


def _picked(events: Events, rows: Array) -> Events:
    return type(events)(*(column[rows] for column in vars(events).values()))


def _joined(old: Events, new: Events) -> Events:
    columns = zip(vars(old).values(), vars(new).values(), strict=True)
    with ThreadPoolExecutor(2) as threads:
        return type(old)(*threads.map(np.concatenate, columns))
