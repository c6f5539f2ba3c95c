"""The segments of one commit as one index, as in Lucene: their pages are numbered end to end."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from goalindex.embedded.facets import FacetCounter
from goalindex.embedded.postings import NOTHING, Postings
from goalindex.embedded.segment import Segment
from goalindex.pages import FIELDS, Filters
from goalindex.query import NO_FILTERS
from goalindex.ranking import bm25f
from goalindex.tuning import Tuning
from goalstore.arrays import Array
from goalstore.lists import joined
from goaltext import Scope


class Composite:
    def __init__(self, segments: Sequence[tuple[Segment, Sequence[int]]]) -> None:
        """`segments` come with the numbers of their deleted documents."""
        self.segments = parts = [segment for segment, _ in segments]
        self.bases = [0, *accumulate(segment.size for segment in parts)]
        """The number of each segment's first page, and then the size."""
        # As in Whoosh, a removed page counts toward the statistics until its segment is merged.
        self.size = self.bases[-1]
        self.alive = joined([segment.alive(deleted) for segment, deleted in segments], bool)
        self.count = int(self.alive.sum())
        self.bounds = joined([s.bounds for s in parts], np.uint32).reshape(-1, len(FIELDS) + 1)
        """For each page, the position in its segment at which each field starts, then the end."""
        self.facets = FacetCounter([segment.facets for segment in parts], self.alive)
        lengths = np.sum([segment.total_lengths for segment in parts], axis=0)
        means = np.maximum(lengths, 1) / max(self.size, 1)
        self._impact_scores = [bm25f(s.counts, s.lengths, means) for s in parts]
        self._unscoped = None if self.count == self.size else self.alive
        self._narrowed = lru_cache(maxsize=32)(partial(_allowed, parts, self.alive))
        self.points = lru_cache(maxsize=8)(partial(_points, parts))
        """For each page, its points by a tuning and the searcher's language."""

    def allowed(self, scope: Scope, filters: Filters = NO_FILTERS) -> Array | None:
        """For each page, whether such a search may find it. None if all may be found."""
        is_narrowed = scope.sites or scope.excluded or filters is not NO_FILTERS
        return self._narrowed(scope, filters) if is_narrowed else self._unscoped

    def find(self, url: str) -> int | None:
        for segment, base in zip(self.segments, self.bases, strict=False):
            if (page := segment.page_at(url)) is not None and self.alive.item(base + page):
                return base + page
        return None

    def segment_of(self, page: int) -> tuple[Segment, int]:
        """The page's segment, and its number there."""
        at = bisect_right(self.bases, page) - 1
        return self.segments[at], page - self.bases[at]

    def postings(self, term: str) -> Postings:
        """The pages that hold `term`, removed ones too, scored before its IDF."""
        pages, scores = [], []
        for at, segment in enumerate(self.segments):
            if (number := segment.term_number(term)) is not None:
                own, impacts = segment.postings(number)
                pages.append(np.add(own, self.bases[at], dtype=np.intp))
                scores.append(self._impact_scores[at].take(impacts))
        return Postings(joined(pages, np.intp), joined(scores, np.float32)) if pages else NOTHING


def _allowed(segments: Sequence[Segment], alive: Array, scope: Scope, filters: Filters) -> Array:
    allowed: Array = joined([s.facets.allowed(scope, filters) for s in segments], bool) & alive
    return allowed


def _points(segments: Sequence[Segment], tuning: Tuning, language: str) -> Array:
    return joined([s.facets.points(tuning, language) for s in segments], np.float32)
