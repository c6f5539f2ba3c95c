"""Answers from one commit of the index. It never changes, so any number of threads may ask."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.embedded.hits import Matches, ranked_hits
from goalindex.embedded.live import LiveSegment
from goalindex.embedded.matching import Matcher
from goalindex.embedded.segment import Segment
from goalindex.model import Found, Page
from goalindex.pages import stored_url
from goalindex.paging import nearest_page
from goalindex.phrases import offers
from goalindex.phrases.picking import Phrase
from goalindex.plan import Plan, exact_plan, partial_plan
from goalindex.scoring import rarity
from goaltext import InputError, Query, Scope
from goaltext.arrays import Strings

T = TypeVar("T")
# A query may read this many postings for each page of the index.
_COST_PER_PAGE = 12
_SMALL_INDEX = 20_000


class Searcher:
    def __init__(
        self, segments: Sequence[tuple[Segment, Sequence[int]]], analyzer: Analyzer
    ) -> None:
        """`segments` come with the numbers of their removed pages."""
        self.analyzer = analyzer
        # As in Whoosh, a removed page counts toward the statistics until its segment is merged.
        self._size = sum(segment.size for segment, _ in segments)
        self._budget = _COST_PER_PAGE * max(self._size, _SMALL_INDEX)
        lengths = np.sum([segment.total_lengths for segment, _ in segments], axis=0)
        means = np.maximum(lengths, 1) / max(self._size, 1)
        self.segments = [LiveSegment(segment, removed, means) for segment, removed in segments]
        self._by_section = len({host for live in self.segments for host in live.hosts()}) == 1
        self._boilerplate = {text for segment, _ in segments for text in segment.boilerplate}

    def search(self, query: Query, page: int, per_page: int, with_snippets: bool) -> Found:
        plan, partial = exact_plan(query, self.analyzer), False
        matchers = self._matchers(plan)
        if sum([matcher.cost(plan) for matcher in matchers]) > self._budget:
            raise InputError(
                "That query has too many phrases, ORs or exclusions of very common words."
            )
        matches = _matches(matchers, plan)
        if not matches and (looser := partial_plan(query, self.analyzer)):
            plan, matches = looser, _matches(matchers, looser)
            partial = bool(matches)
        total = sum([len(found.pages) for _, found in matches])
        page, last_page = nearest_page(page, total, per_page)
        ranks = slice((page - 1) * per_page, page * per_page)
        hits = ranked_hits(matches, ranks, plan.runs if with_snippets else None)
        return Found(total, hits, partial, self._tally(matches), page, last_page)

    def sites(self, query: Query) -> Mapping[str, int]:
        plan = exact_plan(query, self.analyzer)
        return self._tally(_matches(self._matchers(plan), plan))

    def has_hits(self, query: Query, url: str | None) -> bool:
        plan = exact_plan(query, self.analyzer)
        if plan.is_empty:
            return False
        if url is None:
            return any(Matcher(live, plan.terms).has_match(plan) for live in self.segments)
        found = self.find(url)
        return found is not None and Matcher(found[0], plan.terms).fits(plan, found[1])

    def count(self) -> int:
        return sum(live.count for live in self.segments)

    def get(self, url: str) -> Page | None:
        found = self.find(url)
        return found[0].segment.page(found[1]) if found else None

    def title(self, url: str) -> str | None:
        found = self.find(url)
        return found[0].segment.title(found[1]) if found else None

    def find(self, url: str) -> tuple[LiveSegment, int] | None:
        """The page at any spelling of `url`: its segment, and its number there."""
        return self._find(url) or self._find(stored_url(url))

    def pages_with(self, token: str) -> int:
        term = self.analyzer.term(token)
        return sum([live.pages_with(term) for live in self.segments])

    def like_words(self, word: str, edits: int) -> Mapping[str, int]:
        counts: Counter[str] = Counter()
        for live in self.segments:
            counts.update(live.segment.lexicon.like(word, edits))
        return counts

    def phrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterator[tuple[str, str]]:
        lists: list[Iterator[tuple[Phrase, Strings]]] = []
        for live in self.segments:
            numbers = [n for n in map(live.segment.terms.find, terms) if n is not None]
            if len(numbers) == len(terms):
                found = live.segment.phrasebook.holding(numbers, live.allowed(scope))
                lists.append(zip(found, repeat(live.segment.urls.texts)))
        for phrase, urls in _merged(lists, lambda one: -one[0].worth):
            if phrase.text not in self._boilerplate:
                yield phrase.text, urls[phrase.page]

    def phrases_starting(self, key: str, scope: Scope) -> Iterator[str]:
        def rank(phrase: Phrase) -> tuple[bool, float]:
            return not offers.key(phrase.text).startswith(key), -phrase.worth

        lists = [
            live.segment.phrasebook.starting(key, live.allowed(scope)) for live in self.segments
        ]
        return (one.text for one in _merged(lists, rank) if one.text not in self._boilerplate)

    def _find(self, url: str) -> tuple[LiveSegment, int] | None:
        for live in self.segments:
            if (page := live.find(url)) is not None:
                return live, page
        return None

    def _matchers(self, plan: Plan) -> list[Matcher]:
        if plan.is_empty:
            return []
        matchers = [Matcher(live, plan.terms) for live in self.segments]
        holders: dict[str, int] = {}
        for matcher in matchers:
            for term, postings in matcher.postings.items():
                holders[term] = holders.get(term, 0) + len(postings.pages)
        for matcher in matchers:
            for term, postings in matcher.postings.items():
                postings.rarity = rarity(holders[term], self._size)
        return matchers

    def _tally(self, matches: Matches) -> dict[str, int]:
        counts: dict[str, int] = {}
        for matcher, found in matches:
            ranges = matcher.live.segment.site_ranges
            (ranges.sections if self._by_section else ranges.hosts).tally(found.pages, counts)
        return counts


def _matches(matchers: list[Matcher], plan: Plan) -> Matches:
    return [(matcher, found) for matcher in matchers if len((found := matcher.matches(plan)).pages)]


def _merged(lists: list[Iterator[T]], rank: Callable[[T], Any]) -> Iterable[T]:
    return lists[0] if len(lists) == 1 else merge(*lists, key=rank)
