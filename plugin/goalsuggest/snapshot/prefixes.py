"""Finding the queries that begin with what has been typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from goaltext.arrays import Array

_WIDTH = 32


@dataclass(frozen=True)
class Prefixes:
    beginnings: Array
    """The first bytes of each query's spelling, sorted."""
    queries: Array
    merits: Array

    @classmethod
    def of(cls, queries: Array, spellings: Sequence[str], merits: Array) -> Self:
        beginnings = np.array([spelling.encode() for spelling in spellings], f"S{_WIDTH}")
        order = np.argsort(beginnings, kind="stable")
        return cls(beginnings[order], queries[order], merits[order])

    def best(self, prefix: str, limit: int) -> list[int]:
        """The queries of most merit that begin like `prefix`, as far as the first bytes go."""
        begins = prefix.encode()[: _WIDTH - 1]
        bounds = np.array([begins, begins + b"\xff"], self.beginnings.dtype)
        first, end = self.beginnings.searchsorted(bounds).tolist()
        demerits = -self.merits[first:end]
        best = (
            demerits.argpartition(limit)[:limit] if end - first > limit else np.arange(end - first)
        )
        return list(self.queries[first + best[demerits[best].argsort(kind="stable")]].tolist())
