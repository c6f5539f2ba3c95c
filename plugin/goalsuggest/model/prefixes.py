"""Finding the queries that begin with what has been typed."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goalstore.arrays import Array, Strings
from goaltext.text import strip_accents

_WIDTH = 24
_HEAD = 8
_MASKS = np.tri(_WIDTH + 1, _WIDTH, -1, np.uint8) * 255  # by length
_FILLERS = b"\0", b"\xff"


@dataclass(frozen=True)
class Prefixes:
    heads: Array
    """The first bytes of each query as a number, which sorts far quicker than text. Sorted."""
    beginnings: Array
    """A row of bytes for each query, without accents."""
    queries: Array
    scores: Array

    @classmethod
    def of(cls, queries: Array, texts: Strings, scores: Array) -> Self:
        starts, ends = texts.starts[queries], texts.starts[queries + 1]
        padded = np.concatenate([texts.utf8, np.zeros(_WIDTH, np.uint8)])
        beginnings = sliding_window_view(padded, _WIDTH)[starts]
        beginnings &= _MASKS.take(ends - starts, axis=0, mode="clip")
        for row in np.unique(np.flatnonzero(beginnings > 127) // _WIDTH).tolist():
            bare = strip_accents(texts[queries[row]]).encode()
            beginnings[row] = list(bare[:_WIDTH].ljust(_WIDTH, b"\0"))
        heads = np.ascontiguousarray(beginnings[:, :_HEAD]).view(">u8").ravel().astype(np.uint64)
        order = np.argsort(heads)
        return cls(heads[order], beginnings.take(order, axis=0), queries[order], scores[order])

    def best(self, prefix: str, limit: int) -> list[int]:
        """The queries of most score that begin like `prefix`, as far as their first bytes go."""
        begins = prefix.encode()[:_WIDTH]
        lowest, highest = (int.from_bytes(begins[:_HEAD].ljust(_HEAD, end)) for end in _FILLERS)
        first, end = bisect_left(self.heads.data, lowest), bisect_right(self.heads.data, highest)
        rows = np.arange(first, end)
        if len(begins) > _HEAD and end > first:
            rows = rows[(self.beginnings[first:end, : len(begins)] == list(begins)).all(axis=1)]
        if len(rows) > limit:
            rows = rows.take(self.scores.take(rows).argpartition(-limit)[-limit:])
        order = (-self.scores.take(rows)).argsort(kind="stable")
        return list(self.queries.take(rows.take(order)).tolist())
