"""The rollup that runs hand on: the window's events as columns, marked so that sums do the rest.

Counting each visitor once is the one costly step, and such counts cannot be added up from day to
day. So each click carries marks that say whether it is the one that stands for its visitor. New
events change only the marks of their own visitors.
"""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from goalsuggest.log.events import Origin
from goalsuggest.recompute.columns import Arrivals
from goalsuggest.recompute.distinct import latest
from goalsuggest.snapshot.lists import pair, unpair
from goaltext.arrays import Array, Strings

# The last click of its search; of its visitor after this query; of its visitor on this edge.
SEARCH, VISITOR, VOTE = 1, 2, 4

_SIEVE = 2**22


@dataclass(frozen=True)
class Searches:
    """Typed searches."""

    time: Array
    visitor: Array
    query: Array


@dataclass(frozen=True)
class Clicks:
    time: Array
    searched: Array
    visitor: Array
    edge: Array
    typed: Array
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
            np.zeros(len(edge), np.uint8),
        )
        return cls(
            Searches(**new.searches), clicks, edges, new.queries, new.fingerprints, new.pages
        )

    def followed_by(self, new: "Ledger") -> "Ledger":
        edges = np.union1d(self.edges, new.edges)
        old_clicks, new_clicks = (
            replace(
                part.clicks, edge=edges.searchsorted(part.edges).astype(np.int32)[part.clicks.edge]
            )
            for part in (self, new)
        )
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
        # A sieve is quicker than a set, and marking a few more visitors afresh does no harm.
        sieve = np.zeros(_SIEVE, bool)
        sieve[clicks.visitor[stale] % _SIEVE] = True
        affected = sieve[clicks.visitor & (_SIEVE - 1)]
        marks = clicks.marks * ~affected
        rows = np.flatnonzero(affected & (clicks.time <= as_of))
        searched, visitor, edge = clicks.searched[rows], clicks.visitor[rows], clicks.edge[rows]
        query, typed = unpair(self.edges)[0][edge], clicks.typed[rows]
        marks[rows[latest(searched, visitor, query, searched)]] |= SEARCH
        marks[rows[latest(searched, visitor, query, typed)]] |= VISITOR
        marks[rows[latest(searched, visitor, edge, typed)]] |= VOTE
        return replace(self, clicks=replace(clicks, marks=marks))

    def clicks_between(self, one: int, other: int) -> Array:
        """Which clicks are visible at one of two moments, but not at the other."""
        return np.not_equal(self.clicks.time <= one, self.clicks.time <= other)

    def trimmed(self, searches_since: int, clicks_since: int) -> "Ledger":
        """Without the events that have left the windows."""
        clicks = picked(self.clicks, self.clicks.searched > clicks_since)
        used = np.bincount(clicks.edge, minlength=len(self.edges)) > 0
        return replace(
            self,
            searches=picked(self.searches, self.searches.time > searches_since),
            clicks=replace(clicks, edge=(used.cumsum(dtype=np.int32) - 1)[clicks.edge]),
            edges=self.edges[used],
        )


def picked(events: Events, rows: Array) -> Events:
    return type(events)(*(column[rows] for column in vars(events).values()))


def _joined(old: Events, new: Events) -> Events:
    columns = zip(vars(old).values(), vars(new).values(), strict=True)
    return type(old)(*map(np.concatenate, columns))
