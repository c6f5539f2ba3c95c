"""Which pages of one segment match a plan."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from goalindex.analysis import pair
from goalindex.embedded.postings import (
    NOTHING,
    Postings,
    TermPostings,
    distinct,
    in_some,
    intersection,
    locate,
    union,
)
from goalindex.embedded.segment import Segment
from goalindex.pages import Filters
from goalindex.query import NO_FILTERS, Phrase, Plan
from goalindex.ranking import bm25f
from goalindex.tokens import common_count, phrase_starts
from goalstore.arrays import Array
from goaltext import Scope

_PAGES_SAMPLED = 4
_TERMS_REMEMBERED = 2048


class LiveSegment:
    """A segment as one commit sees it: less its removed pages, and scored by the whole index."""

    def __init__(self, segment: Segment, deleted: Sequence[int], mean_lengths: Array) -> None:
        self.segment = segment
        self.count = segment.size - len(deleted)
        self._alive = segment.alive(deleted)
        self._unscoped = self._alive if deleted else None
        self._narrowed = lru_cache(maxsize=32)(self._allowed)
        # Words recur far more than queries do.
        self.number = number = lru_cache(maxsize=_TERMS_REMEMBERED)(segment.terms.find)
        self.may_occur: Callable[[Phrase], bool] = lru_cache(maxsize=_TERMS_REMEMBERED)(
            lambda phrase: None not in map(number, phrase.terms)
        )
        self.impact_scores = bm25f(segment.counts, segment.lengths, mean_lengths)

    def allowed(self, scope: Scope, filters: Filters = NO_FILTERS) -> Array | None:
        """For each page, whether such a search may find it. None if all may be found."""
        is_narrowed = scope.sites or scope.excluded or filters is not NO_FILTERS
        return self._narrowed(scope, filters) if is_narrowed else self._unscoped

    def everything(self) -> Postings:
        size = self.segment.size
        return Postings(np.arange(size, dtype=np.uint32), np.zeros(size, np.float32))

    def find(self, url: str) -> int | None:
        page = self.segment.urls.find(url)
        return page if page is not None and self._alive[page] else None

    def pages_with(self, term: str) -> int:
        if (number := self.number(term)) is None:
            return 0
        pages, _ = self.segment.postings(number)
        return len(pages) if self._unscoped is None else int(self._alive.take(pages).sum())

    def host_sizes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        self.segment.facets.hosts.tally(self._alive.nonzero()[0], sizes)
        return sizes

    def _allowed(self, scope: Scope, filters: Filters) -> Array:
        allowed: Array = self.segment.facets.allowed(scope, filters) & self._alive
        return allowed


class Matcher:
    """One query's work on one segment."""

    __slots__ = ("_may_occur", "_number", "_phrase_positions", "_plan", "_present", "live")

    def __init__(self, live: LiveSegment, plan: Plan) -> None:
        self.live, self._plan = live, plan
        self._number, self._may_occur = live.number, live.may_occur
        self._phrase_positions: dict[Phrase, Array] = {}
        self._present = [[*filter(self._may_occur, word.phrases)] for word in plan.words]

    def cost(self) -> int:
        """About how many postings and positions it would read. Phrases and ORs read most."""
        segment, costly = self.live.segment, [*filter(self._may_occur, self._plan.excluded)]
        for phrases in self._present:
            if len(phrases) > 1 or (phrases and len(phrases[0].terms) > 1):
                costly += phrases
        cost = len(self._present) * segment.size // 16  # for intersecting them
        for phrase in costly:
            if len(phrase.terms) == 1:
                cost += len(self._term(phrase.terms[0]).pages)
            else:
                places = len(self._rarest_part(phrase)[1])
                cost += places + min(places, segment.size) * 3
        return cost

    def word_postings(self) -> list[Postings]:
        """For each word of the plan, the pages that hold it, scored before its IDF."""
        return [union([*map(self._phrase, phrases)]) for phrases in self._present]

    def matches(self, lists: list[Postings], idfs: Sequence[float]) -> tuple[Postings, int]:
        """The pages that match, and how many of them hold every word."""
        plan, held = self._plan, None
        if not lists:
            found = self.live.everything()
        elif plan.also:
            found, held = in_some(lists, idfs, plan.least, self.live.segment.size)
            others = sorted(page for page in map(self.live.find, plan.also) if page is not None)
            found = union(
                [
                    found,
                    Postings(np.array(others, np.uint32), np.full(len(others), 1e-6, np.float32)),
                ]
            )
        elif sum([len(postings.pages) > 0 for postings in lists]) < plan.least:
            return NOTHING, 0
        elif plan.least == len(lists):
            found = intersection(lists, idfs)
        else:
            found, held = in_some(lists, idfs, plan.least, self.live.segment.size)
        allowed = self.live.allowed(plan.scope, plan.filters)
        if allowed is not None and len(found.pages):
            found = found.only(allowed.take(found.pages))
        for phrase in filter(self._may_occur, plan.excluded):
            if len(found.pages) and len(barred := self._phrase(phrase).pages):
                found = found.only(~locate(found.pages, barred)[0])
        if held is None:
            return found, len(found.pages)
        return found, int(np.count_nonzero(held.take(found.pages) == len(lists)))

    def named(self, pages: Array) -> Array | None:
        """For each of `pages`, whether it is called just what was typed. None if no page is."""
        name = self._plan.name
        return locate(pages, self._phrase(name).pages)[0] if self._may_occur(name) else None

    def has_match(self) -> bool:
        """Whether any page holds every word. A glance at the rarest's first pages mostly tells."""
        if not all(self._present):
            return False
        lists = (self._term(term).pages for some in self._present for term in some[0].terms)
        for page in min(lists, key=len, default=NOTHING.pages).data[:_PAGES_SAMPLED]:
            if self.fits(page):
                return True
        return self.matches(self.word_postings(), [1] * len(self._present))[1] > 0

    def fits(self, page: int) -> bool:
        """Whether that one page holds every word, and nothing else bars it."""
        for phrases in self._present:
            if not self._any_occurs(phrases, page):
                return False
        plan = self._plan
        allowed = self.live.allowed(plan.scope, plan.filters)
        barred = plan.excluded and self._any_occurs(filter(self._may_occur, plan.excluded), page)
        return (allowed is None or allowed.item(page)) and not barred

    def positions(self, phrases: Sequence[Phrase]) -> list[tuple[int, Array]]:
        """Where each of `phrases` starts, by its number, if it may occur."""
        return [(n, self._positions(one)) for n, one in enumerate(phrases) if self._may_occur(one)]

    def _term(self, term: str) -> Postings:
        live, number = self.live, self._number(term)
        return (
            NOTHING
            if number is None
            else TermPostings(*live.segment.postings(number), live.impact_scores)
        )

    def _phrase(self, phrase: Phrase) -> Postings:
        if len(phrase.terms) == 1:
            return self._term(phrase.terms[0])
        if not len(positions := self._positions(phrase)):
            return NOTHING
        bounds = self.live.segment.page_bounds
        if len(positions) < len(bounds):
            pages = distinct(bounds.searchsorted(positions, "right") - 1)
        else:
            (pages,) = np.diff(positions.searchsorted(bounds)).nonzero()
        holding = Postings(pages.astype(np.uint32), np.zeros(len(pages), np.float32))
        lists = [holding, *map(self._term, phrase.terms)]
        return intersection(lists, [1 / len(phrase.terms)] * len(lists))

    def _any_occurs(self, phrases: Iterable[Phrase], page: int) -> bool:
        start, end = self.live.segment.page_bounds.data[page : page + 2]
        for phrase in phrases:
            positions = self._positions(phrase).data
            at = bisect_left(positions, start)
            if at < len(positions) and positions[at] < end:
                return True
        return False

    def _term_positions(self, term: str) -> Array:
        number = self._number(term)
        return NOTHING.pages if number is None else self.live.segment.positions(number)

    def _positions(self, phrase: Phrase) -> Array:
        if len(phrase.terms) == 1:
            return self._term_positions(phrase.terms[0])
        if phrase not in self._phrase_positions:
            offset, starts = self._rarest_part(phrase)
            if len(phrase.tokens) > 2 or offset is not None:
                numbers = [self._number(token) or 0 for token in phrase.tokens]
                starts = phrase_starts(numbers, self.live.segment.tokens, offset or 0, starts)
            self._phrase_positions[phrase] = starts
        return self._phrase_positions[phrase]

    def _rarest_part(self, phrase: Phrase) -> tuple[int | None, Array]:
        """The offset and positions of its rarest term or indexed pair. None for a leading pair."""
        lists = [*map(self._term_positions, phrase.tokens)]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        if len(lists[offset]) < common_count(len(self.live.segment.tokens)):
            return offset, lists[offset]
        lists = [self._term_positions(pair(*both)) for both in pairwise(phrase.tokens)]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        return offset or None, lists[offset]
