"""A segment as one commit sees it: less its removed pages, and scored by the whole index."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from goalindex.embedded.postings import Postings
from goalindex.embedded.segment import Segment
from goalindex.scoring import K1, TITLE_BOOST, B
from goaltext import Scope
from goaltext.arrays import Array


class LiveSegment:
    def __init__(self, segment: Segment, removed: Sequence[int], mean_lengths: Array) -> None:
        self.segment = segment
        self.count = segment.size - len(removed)
        self._alive = np.ones(segment.size, bool)
        self._alive[list(removed)] = False
        self._unscoped = self._alive if removed else None
        self._scoped = lru_cache(maxsize=32)(self._covered)
        self.impacts = _impacts(segment, mean_lengths)
        """By shape, what a posting scores before its term's rarity is counted."""

    def allowed(self, scope: Scope) -> Array | None:
        """For each page, whether a search in `scope` may find it. None if all may be found."""
        return self._scoped(scope) if scope.sites or scope.excluded else self._unscoped

    def everything(self) -> Postings:
        size = self.segment.size
        return Postings(np.arange(size, dtype=np.uint32), np.zeros(size, np.float32))

    def find(self, url: str) -> int | None:
        page = self.segment.urls.find(url)
        return page if page is not None and self._alive[page] else None

    def pages_with(self, term: str) -> int:
        if (number := self.segment.terms.find(term)) is None:
            return 0
        pages, _ = self.segment.postings(number)
        return len(pages) if self._unscoped is None else int(self._alive.take(pages).sum())

    def hosts(self) -> list[str]:
        hosts = self.segment.site_ranges.hosts
        in_use = np.logical_or.reduceat(self._alive, hosts.starts[:-1].astype(np.intp))
        return [host for host, used in zip(hosts.names, in_use, strict=True) if used]

    def _covered(self, scope: Scope) -> Array:
        covered: Array = self.segment.site_ranges.covered(scope) & self._alive
        return covered


def _impacts(segment: Segment, mean_lengths: Array) -> Array:
    counts = segment.counts
    saturated = counts * (K1 + 1) / (counts + K1 * (1 - B + B * segment.lengths / mean_lengths))
    title, text = saturated.T
    impacts: Array = (TITLE_BOOST * title + text).astype(np.float32)
    return impacts
