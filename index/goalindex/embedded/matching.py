"""Which pages of one segment match a plan."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from goalindex.analysis import pair
from goalindex.embedded.postings import (
    NOTHING,
    Postings,
    TermPostings,
    by_length,
    distinct,
    intersection,
    locate,
    union,
)
from goalindex.embedded.segment import Segment
from goalindex.pages import Filters
from goalindex.query import NO_FILTERS, Phrase, Plan
from goalindex.ranking import bm25f
from goalindex.snippets import Sought
from goalindex.tokens import common_count, phrase_starts
from goalstore.arrays import Array
from goaltext import Scope

_PAGES_SAMPLED = 4


class LiveSegment:
    """A segment as one commit sees it: less its removed pages, and scored by the whole index."""

    def __init__(self, segment: Segment, deleted: Sequence[int], mean_lengths: Array) -> None:
        self.segment = segment
        self.count = segment.size - len(deleted)
        self._alive = segment.alive(deleted)
        self._unscoped = self._alive if deleted else None
        self._narrowed = lru_cache(maxsize=32)(self._allowed)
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
        if (number := self.segment.terms.find(term)) is None:
            return 0
        pages, _ = self.segment.postings(number)
        return len(pages) if self._unscoped is None else int(self._alive.take(pages).sum())

    def hosts(self) -> list[str]:
        hosts = self.segment.facets.hosts
        in_use = np.logical_or.reduceat(self._alive, hosts.starts[:-1].astype(np.intp))
        return [host for host, used in zip(hosts.names, in_use, strict=True) if used]

    def _allowed(self, scope: Scope, filters: Filters) -> Array:
        allowed: Array = self.segment.facets.allowed(scope, filters) & self._alive
        return allowed


class Matcher:
    """One query's work on one segment."""

    __slots__ = ("_numbers", "_phrase_positions", "live", "postings")

    def __init__(self, live: LiveSegment, terms: Iterable[str]) -> None:
        self.live = live
        self.postings: dict[str, TermPostings] = {}
        self._numbers: dict[str, int] = {}
        self._phrase_positions: dict[Phrase, Array] = {}
        segment = live.segment
        for term in terms:
            if (number := segment.terms.find(term)) is not None:
                self._numbers[term] = number
                self.postings[term] = TermPostings(*segment.postings(number), live.impact_scores)

    def matches(self, plan: Plan) -> Postings:
        allowed = self.live.allowed(plan.scope, plan.filters)
        found = self._required(plan) if plan.required else self.live.everything()
        if allowed is not None and len(found.pages):
            found = found.only(allowed.take(found.pages))
        for phrase in plan.excluded:
            if len(found.pages) and len(barred := self._phrase(phrase).pages):
                found = found.only(~locate(found.pages, barred)[0])
        return found

    def cost(self, plan: Plan) -> int:
        """About how many postings and positions it would read. Phrases and ORs read most."""
        costly = [*plan.excluded]
        for group in plan.required:
            costly += group if len(group) > 1 or len(group[0].terms) > 1 else ()
        cost = len(self.postings) * self.live.segment.size // 16  # for looking each term up
        for phrase in filter(self._may_occur, costly):
            if len(phrase.terms) == 1:
                cost += len(self.postings[phrase.terms[0]].pages)
            else:
                places = len(self._rarest_part(phrase)[1])
                cost += places + min(places, self.live.segment.size) * 3
        return cost

    def has_match(self, plan: Plan) -> bool:
        """Whether any page matches. A glance at the rarest term's first pages mostly tells."""
        for group in plan.required:
            if not any(map(self._may_occur, group)):
                return False
        rarest = min(self.postings.values(), key=by_length, default=NOTHING)
        for page in rarest.pages.data[:_PAGES_SAMPLED]:
            if self.fits(plan, page):
                return True
        return len(self.matches(plan).pages) > 0

    def fits(self, plan: Plan, page: int) -> bool:
        """Whether that one page matches."""
        for group in plan.required:
            if not self._any_occurs(group, page):
                return False
        allowed = self.live.allowed(plan.scope, plan.filters)
        return (allowed is None or allowed.item(page)) and not self._any_occurs(plan.excluded, page)

    def sought(self, phrases: list[Phrase]) -> list[Sought]:
        number = self._numbers.__getitem__
        present = filter(self._may_occur, phrases)
        return [(self._positions(phrase).data, [*map(number, phrase.tokens)]) for phrase in present]

    def _required(self, plan: Plan) -> Postings:
        lists = []
        for group in plan.required:
            found = (
                self._phrase(group[0]) if len(group) == 1 else union([*map(self._phrase, group)])
            )
            if not len(found.pages):
                return NOTHING
            lists.append(found)
        return lists[0] if len(lists) == 1 else intersection(lists)

    def _phrase(self, phrase: Phrase) -> Postings:
        if len(phrase.terms) == 1:
            return self.postings.get(phrase.terms[0], NOTHING)
        if not self._may_occur(phrase) or not len(positions := self._positions(phrase)):
            return NOTHING
        bounds = self.live.segment.page_bounds
        if len(positions) < len(bounds):
            pages = distinct(bounds.searchsorted(positions, "right") - 1)
        else:
            (pages,) = np.diff(positions.searchsorted(bounds)).nonzero()
        holding = Postings(pages.astype(np.uint32), np.zeros(len(pages), np.float32))
        return intersection(
            [holding, *(self.postings[term] for term in dict.fromkeys(phrase.terms))]
        )

    def _any_occurs(self, phrases: tuple[Phrase, ...], page: int) -> bool:
        for phrase in phrases:
            if len(phrase.terms) == 1:
                places = self.postings.get(phrase.terms[0], NOTHING).pages.data
                start, end = page, page + 1
            elif self._may_occur(phrase):
                places = self._positions(phrase).data
                start, end = self.live.segment.page_bounds.data[page : page + 2]
            else:
                continue
            at = bisect_left(places, start)
            if at < len(places) and places[at] < end:
                return True
        return False

    def _may_occur(self, phrase: Phrase) -> bool:
        return all(map(self._numbers.__contains__, phrase.terms))

    def _positions(self, phrase: Phrase) -> Array:
        segment = self.live.segment
        if len(phrase.terms) == 1:
            return segment.positions(self._numbers[phrase.terms[0]])
        if phrase not in self._phrase_positions:
            offset, starts = self._rarest_part(phrase)
            if len(phrase.tokens) > 2 or offset is not None:
                numbers = [self._numbers[token] for token in phrase.tokens]
                starts = phrase_starts(numbers, segment.tokens, offset or 0, starts)
            self._phrase_positions[phrase] = starts
        return self._phrase_positions[phrase]

    def _rarest_part(self, phrase: Phrase) -> tuple[int | None, Array]:
        """The offset and positions of its rarest term or indexed pair. None for a leading pair."""
        segment = self.live.segment
        lists = [segment.positions(self._numbers[token]) for token in phrase.tokens]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        if len(lists[offset]) < common_count(len(segment.tokens)):
            return offset, lists[offset]
        pairs = [segment.terms.find(pair(*both)) for both in pairwise(phrase.tokens)]
        lists = [NOTHING.pages if number is None else segment.positions(number) for number in pairs]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        return offset or None, lists[offset]
