"""Which pages of a commit match a plan, and where its phrases stand."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np

from goalindex.analysis import pair
from goalindex.embedded.composite import Composite
from goalindex.embedded.postings import NOTHING, Postings, in_some, intersection, locate, union
from goalindex.embedded.segment import NOWHERE, Segment
from goalindex.query import Phrase, Plan, single
from goalindex.tokens import common_count, phrase_starts
from goalstore.arrays import Array
from goalstore.lists import is_first

# A query may read this many postings for each page of the index.
_COST_PER_PAGE = 12
_SMALL_INDEX = 20_000
_CACHE_BYTES = 16 << 20
# About what the cache takes beside its arrays: for each token of a key, and each view of an array.
_TOKEN_BYTES, _VIEW_BYTES = 500, 120


class Matcher:
    """Matches plans against one commit. Words recur, so it caches their postings and positions."""

    def __init__(self, composite: Composite) -> None:
        self._composite = composite
        self._clear_cache()

    def postings(self, phrases: tuple[Phrase, ...]) -> Postings:
        """The pages that hold any of `phrases`, scored before the IDF."""
        if (found := self._postings.get(phrases)) is None:
            found = union([*map(self._phrase_postings, phrases)])
            self._make_room(phrases, found.pages.nbytes + found.scores.nbytes)
            self._postings[phrases] = found
        return found

    def positions(self, phrase: Phrase) -> list[Array]:
        """For each segment, where `phrase` starts."""
        if (found := self._positions.get(phrase)) is None:
            found = [_starts(segment, phrase) for segment in self._composite.segments]
            copied = sum([own.nbytes for own in found]) if len(phrase.terms) > 1 else 0
            self._make_room([phrase], _VIEW_BYTES * len(found) + copied)
            self._positions[phrase] = found
        return found

    def is_too_costly(self, plan: Plan) -> bool:
        """By about how many postings and positions it would read. Phrases and ORs read most."""
        size, words = self._composite.size, [word.phrases for word in plan.words]
        budget = _COST_PER_PAGE * max(size, _SMALL_INDEX) - len(words) * size // 16
        phrases = [*chain(plan.excluded, *words)]
        # No term has more postings than there are pages, so most plans need no look-up.
        if len(phrases) * size <= budget and all(len(phrase.terms) == 1 for phrase in phrases):
            return False
        cost = sum(map(self._cost, plan.excluded))
        for word in words:
            present = {phrase: own for phrase in word if (own := self._cost(phrase))}
            if sum([len(phrase.terms) for phrase in present]) > 1:
                cost += sum(present.values())
        return cost > budget

    def matches(
        self, plan: Plan, lists: Sequence[Postings], idfs: Sequence[float]
    ) -> tuple[Postings, int]:
        """The pages that match, given each word's postings, and how many hold every word."""
        composite, words_by_page = self._composite, None
        if plan.is_empty:
            return NOTHING, 0
        if not lists:
            found = Postings(np.arange(composite.size), np.zeros(composite.size, np.float32))
        elif plan.least == len(lists) and not plan.also:
            found = intersection(lists, idfs)
        else:
            found, words_by_page = in_some(lists, idfs, plan.least, composite.size)
        if others := sorted(page for page in map(composite.find, plan.also) if page is not None):
            barely = np.full(len(others), 1e-6, np.float32)
            found = union([found, Postings(np.array(others), barely)])
        if (allowed := composite.allowed(plan.scope, plan.filters)) is not None:
            found = found.only(allowed.take(found.pages))
        if plan.excluded and len(barred := self.postings(plan.excluded).pages):
            found = found.only(~locate(found.pages, barred)[0])
        if words_by_page is None:
            return found, len(found.pages)
        return found, int(np.count_nonzero(words_by_page.take(found.pages) == len(lists)))

    def has_match(self, plan: Plan) -> bool:
        """Whether any page holds every word. None does for a query that would be refused."""
        if self.is_too_costly(plan):
            return False
        lists = [self.postings(word.phrases) for word in plan.words]
        return self.matches(plan, lists, [1] * len(lists))[1] > 0

    def page_matches(self, plan: Plan, page: int) -> bool:
        """Whether that one page holds every word, and nothing bars it."""
        segment, own = self._composite.segment_of(page)
        for word in plan.words:
            if not _any_occurs(word.phrases, segment, own):
                return False
        allowed = self._composite.allowed(plan.scope, plan.filters)
        is_allowed = allowed is None or allowed.item(page)
        return is_allowed and not _any_occurs(plan.excluded, segment, own)

    def _phrase_postings(self, phrase: Phrase) -> Postings:
        composite = self._composite
        if len(phrase.terms) == 1:
            return composite.postings(phrase.terms[0])
        parts = zip(composite.segments, composite.bases, self.positions(phrase), strict=False)
        pages = [
            _pages_at(segment, starts) + base for segment, base, starts in parts if len(starts)
        ]
        if not pages:
            return NOTHING
        holding = np.concatenate(pages)
        lists = [Postings(holding, np.zeros(len(holding), np.float32))]
        lists += [self.postings((single(term),)) for term in phrase.terms]
        return intersection(lists, [1 / len(phrase.terms)] * len(lists))

    def _cost(self, phrase: Phrase) -> int:
        return sum([_cost(segment, phrase) for segment in self._composite.segments])

    def _make_room(self, key: Iterable[Phrase], size: int) -> None:
        for phrase in key:
            size += _TOKEN_BYTES * len(phrase.tokens)
        if self._cached_bytes + size > _CACHE_BYTES:
            self._clear_cache()
        self._cached_bytes += size

    def _clear_cache(self) -> None:
        self._postings: dict[tuple[Phrase, ...], Postings] = {}
        self._positions: dict[Phrase, list[Array]] = {}
        self._cached_bytes = 0


def _any_occurs(phrases: Iterable[Phrase], segment: Segment, page: int) -> bool:
    start, end = segment.page_bounds.item(page), segment.page_bounds.item(page + 1)
    for phrase in phrases:
        positions = _starts(segment, phrase).data
        if (at := bisect_left(positions, start)) < len(positions) and positions[at] < end:
            return True
    return False


def _starts(segment: Segment, phrase: Phrase) -> Array:
    if len(phrase.terms) == 1:
        return segment.positions(phrase.terms[0])
    if None in map(segment.term_number, phrase.terms):
        return NOWHERE
    offset, positions, tokens = _rarest_part(segment, phrase)
    if tokens == len(phrase.tokens):
        return positions
    numbers = [segment.term_number(token) or 0 for token in phrase.tokens]
    return phrase_starts(numbers, segment.tokens, offset, positions)


def _rarest_part(segment: Segment, phrase: Phrase) -> tuple[int, Array, int]:
    """Its rarest term or indexed pair: the offset, the positions, and how many tokens that is."""
    lists = [*map(segment.positions, phrase.tokens)]
    offset = min(range(len(lists)), key=lambda at: len(lists[at]))
    if len(lists[offset]) < common_count(len(segment.tokens)):
        return offset, lists[offset], 1
    lists = [segment.positions(pair(*both)) for both in pairwise(phrase.tokens)]
    offset = min(range(len(lists)), key=lambda at: len(lists[at]))
    return offset, lists[offset], 2


def _pages_at(segment: Segment, positions: Array) -> Array:
    """Look up whichever are fewer: the positions among the pages, or the pages among them."""
    bounds = segment.page_bounds
    if len(positions) < len(bounds):
        pages: Array = bounds[1:].searchsorted(positions, "right")
        return pages.compress(is_first(pages))
    return np.diff(positions.searchsorted(bounds)).nonzero()[0]


def _cost(segment: Segment, phrase: Phrase) -> int:
    first, *others = numbers = [*map(segment.term_number, phrase.terms)]
    if first is None or None in numbers:
        return 0
    if not others:
        return len(segment.postings(first)[0])
    places = len(_rarest_part(segment, phrase)[1])
    return places + min(places, segment.size) * 3
