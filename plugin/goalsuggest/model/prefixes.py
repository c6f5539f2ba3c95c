"""Finding the queries that begin with what has been typed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goalstore.arrays import Array, Strings
from goaltext.text import strip_accents

_WIDTH = 24
_HEAD = 8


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
        beginnings[np.arange(_WIDTH) >= (ends - starts)[:, None]] = 0
        for row in np.flatnonzero(beginnings.max(axis=1) > 127).tolist():
            beginnings[row] = _row(strip_accents(texts[queries[row]]).encode(), b"\0")
        heads = _heads(beginnings)
        order = np.argsort(heads)
        return cls(heads[order], beginnings[order], queries[order], scores[order])

    def best(self, prefix: str, limit: int) -> list[int]:
        """The queries of most score that begin like `prefix`, as far as their first bytes go."""
        begins = prefix.encode()[:_WIDTH]
        lowest, highest = _heads(np.array([_row(begins, b"\0"), _row(begins, b"\xff")]))
        first, end = self.heads.searchsorted(lowest), self.heads.searchsorted(highest, "right")
        rows = np.arange(first, end)
        if len(begins) > _HEAD:
            rows = rows[(self.beginnings[first:end, : len(begins)] == list(begins)).all(axis=1)]
        if len(rows) > limit:
            rows = rows[self.scores[rows].argpartition(-limit)[-limit:]]
        return list(self.queries[rows[np.argsort(-self.scores[rows], kind="stable")]].tolist())


def _row(text: bytes, filler: bytes) -> Array:
    return np.frombuffer(text[:_WIDTH].ljust(_WIDTH, filler), np.uint8)


def _heads(beginnings: Array) -> Array:
    return np.ascontiguousarray(beginnings[:, :_HEAD]).view(">u8").ravel().astype(np.uint64)
