"""Which pages of one segment match a plan."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from goalindex.analysis import pair
from goalindex.embedded.live import LiveSegment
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
from goalindex.plan import Plan, Run
from goalindex.snippets import Sought
from goalindex.tokens import common_count, run_starts
from goaltext.arrays import Array

_PAGES_SAMPLED = 4


class Matcher:
    """One query's work on one segment."""

    __slots__ = ("_numbers", "_run_positions", "live", "postings")

    def __init__(self, live: LiveSegment, terms: Iterable[str]) -> None:
        self.live = live
        self.postings: dict[str, TermPostings] = {}
        self._numbers: dict[str, int] = {}
        self._run_positions: dict[Run, Array] = {}
        segment = live.segment
        for term in terms:
            if (number := segment.terms.find(term)) is not None:
                self._numbers[term] = number
                self.postings[term] = TermPostings(*segment.postings(number), live.impacts)

    def matches(self, plan: Plan) -> Postings:
        allowed = self.live.allowed(plan.scope)
        found = self._required(plan) if plan.required else self.live.everything()
        if allowed is not None and len(found.pages):
            found = found.only(allowed.take(found.pages))
        for run in plan.excluded:
            if len(found.pages) and len(barred := self._run(run).pages):
                found = found.only(~locate(found.pages, barred)[0])
        return found

    def cost(self, plan: Plan) -> int:
        """About how many postings and positions it would read. Phrases and ORs read most."""
        costly = [*plan.excluded]
        for group in plan.required:
            costly += group if len(group) > 1 or len(group[0].terms) > 1 else ()
        cost = len(self.postings) * self.live.segment.size // 16  # for looking each term up
        for run in filter(self._may_occur, costly):
            if len(run.terms) == 1:
                cost += len(self.postings[run.terms[0]].pages)
            else:
                places = len(self._rarest_part(run)[1])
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
        allowed = self.live.allowed(plan.scope)
        return (allowed is None or allowed.item(page)) and not self._any_occurs(plan.excluded, page)

    def sought(self, runs: list[Run]) -> list[Sought]:
        number = self._numbers.__getitem__
        present = filter(self._may_occur, runs)
        return [(self._positions(run).data, [*map(number, run.tokens)]) for run in present]

    def _required(self, plan: Plan) -> Postings:
        lists = []
        for group in plan.required:
            found = self._run(group[0]) if len(group) == 1 else union([*map(self._run, group)])
            if not len(found.pages):
                return NOTHING
            lists.append(found)
        return lists[0] if len(lists) == 1 else intersection(lists)

    def _run(self, run: Run) -> Postings:
        if len(run.terms) == 1:
            return self.postings.get(run.terms[0], NOTHING)
        if not self._may_occur(run) or not len(positions := self._positions(run)):
            return NOTHING
        bounds = self.live.segment.page_bounds
        if len(positions) < len(bounds):
            pages = distinct(bounds.searchsorted(positions, "right") - 1)
        else:
            (pages,) = np.diff(positions.searchsorted(bounds)).nonzero()
        holding = Postings(pages.astype(np.uint32), np.zeros(len(pages), np.float32))
        return intersection([holding, *(self.postings[term] for term in dict.fromkeys(run.terms))])

    def _any_occurs(self, runs: tuple[Run, ...], page: int) -> bool:
        for run in runs:
            if len(run.terms) == 1:
                places = self.postings.get(run.terms[0], NOTHING).pages.data
                start, end = page, page + 1
            elif self._may_occur(run):
                places = self._positions(run).data
                start, end = self.live.segment.page_bounds.data[page : page + 2]
            else:
                continue
            at = bisect_left(places, start)
            if at < len(places) and places[at] < end:
                return True
        return False

    def _may_occur(self, run: Run) -> bool:
        return all(map(self._numbers.__contains__, run.terms))

    def _positions(self, run: Run) -> Array:
        segment = self.live.segment
        if len(run.terms) == 1:
            return segment.positions(self._numbers[run.terms[0]])
        if run not in self._run_positions:
            offset, starts = self._rarest_part(run)
            if len(run.tokens) > 2 or offset is not None:
                numbers = [self._numbers[token] for token in run.tokens]
                starts = run_starts(numbers, segment.tokens, offset or 0, starts)
            self._run_positions[run] = starts
        return self._run_positions[run]

    def _rarest_part(self, run: Run) -> tuple[int | None, Array]:
        """The offset and positions of its rarest term or indexed pair. None for a leading pair."""
        segment = self.live.segment
        lists = [segment.positions(self._numbers[token]) for token in run.tokens]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        if len(lists[offset]) < common_count(len(segment.tokens)):
            return offset, lists[offset]
        pairs = [segment.terms.find(pair(*both)) for both in pairwise(run.tokens)]
        lists = [NOTHING.pages if number is None else segment.positions(number) for number in pairs]
        offset = min(range(len(lists)), key=lambda at: len(lists[at]))
        return offset or None, lists[offset]
