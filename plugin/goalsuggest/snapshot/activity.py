"""Each query's counts by day, where day 0 is the 24 hours that end with `as_of`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from goalsuggest.snapshot.lists import pair, spans, unpair
from goaltext.arrays import Array


@dataclass(frozen=True)
class Activity:
    """A row for each query and day with a count, in order of query, then day."""

    query: Array
    day: Array
    count: Array
    totals: Array
    """By day, over all queries."""

    @classmethod
    def of(cls, queries: Array, days: Array, length: int) -> Self:
        keys, counts = np.unique(pair(queries, days), return_counts=True)
        return cls(*unpair(keys), counts.astype(np.int32), np.bincount(days, minlength=length))

    def active_today(self) -> Array:
        return self.query.compress(self.day == 0)

    def busiest_today(self, limit: int) -> Array:
        (rows,) = (self.day == 0).nonzero()
        return np.asarray(self.query[rows[self.count[rows].argsort(kind="stable")[-limit:]]])

    def table(self, queries: Array) -> Array:
        """The counts of `queries`, a row for each and a column for each day."""
        queries = queries.astype(self.query.dtype)
        first, end = self.query.searchsorted(queries), self.query.searchsorted(queries, "right")
        owner = np.repeat(np.arange(len(queries)), end - first)
        rows = spans(first, end - first)
        counts = np.zeros((len(queries), len(self.totals)), np.int64)
        counts[owner, self.day[rows]] = self.count[rows]
        return counts
