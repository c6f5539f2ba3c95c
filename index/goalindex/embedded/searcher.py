"""Retrieval from one commit. A searcher never changes, so any number of threads may use it."""

import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import accumulate, repeat
from typing import Any, TypeVar

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.embedded.matching import LiveSegment, Matcher
from goalindex.embedded.postings import NOTHING, Postings, best
from goalindex.embedded.segment import Segment
from goalindex.extraction import Keyphrase
from goalindex.keyphrases import key as key_of
from goalindex.pages import Page
from goalindex.query import Phrase, Plan
from goalindex.ranking import idf
from goalindex.snippets import snippets
from goalstore.arrays import Strings
from goaltext import InputError, Scope

T = TypeVar("T")
# A query may read this many postings for each page of the index.
_COST_PER_PAGE = 12
_SMALL_INDEX = 20_000


class Candidates:
    """The matches of all segments are numbered end to end."""

    def __init__(
        self,
        matches: list[tuple[Matcher, Postings]],
        sites: Mapping[str, int],
        depth: int,
        wanted: Collection[str],
    ) -> None:
        self._matches, self.sites = matches, sites
        self._starts = [0, *accumulate([len(found.pages) for _, found in matches])]
        self.total = self._starts[-1]
        scores = np.concatenate([found.scores() for _, found in matches] or [NOTHING.scores()])
        self._numbers: list[int] = best(scores, depth).tolist() if depth else []
        self.wanted: Mapping[str, int] = dict(self._include(wanted))
        self.scores = scores.take(self._numbers)

    def describe(
        self, places: list[int], marked: list[Phrase] | None
    ) -> Iterable[tuple[str, str, str]]:
        described: dict[int, tuple[str, str, str]] = {}
        for matcher, chosen, pages in self._by_segment(places):
            segment, quoted = matcher.live.segment, [""] * len(pages)
            if marked is not None:
                quoted = snippets(segment.text, matcher.sought(marked), map(segment.body, pages))
            hits = zip(*segment.names(pages), quoted, strict=True)
            described.update(zip(chosen, hits, strict=True))
        return map(described.__getitem__, places)

    def _by_segment(self, places: list[int]) -> Iterator[tuple[Matcher, list[int], list[int]]]:
        """Each segment's share of `places`, and its numbers for those pages."""
        shares: dict[int, list[int]] = {}
        for place in places:
            shares.setdefault(bisect_right(self._starts, self._numbers[place]) - 1, []).append(
                place
            )
        for at, chosen in shares.items():
            (matcher, found), start = self._matches[at], self._starts[at]
            yield matcher, chosen, [found.pages.item(self._numbers[p] - start) for p in chosen]

    def _include(self, urls: Collection[str]) -> Iterator[tuple[str, int]]:
        for url in urls:
            for (matcher, found), start in zip(self._matches, self._starts, strict=False):
                if (page := matcher.live.find(url)) is not None and page in found.pages:
                    number = start + int(found.pages.searchsorted(page))
                    if number not in self._numbers:
                        self._numbers.append(number)
                    yield url, self._numbers.index(number)


class Searcher:
    max_depth = sys.maxsize

    def __init__(
        self, segments: Sequence[tuple[Segment, Sequence[int]]], analyzer: Analyzer
    ) -> None:
        """`segments` come with the numbers of their deleted documents."""
        self.analyzer = analyzer
        # As in Whoosh, a removed page counts toward the statistics until its segment is merged.
        self._size = sum(segment.size for segment, _ in segments)
        self._budget = _COST_PER_PAGE * max(self._size, _SMALL_INDEX)
        lengths = np.sum([segment.total_lengths for segment, _ in segments], axis=0)
        means = np.maximum(lengths, 1) / max(self._size, 1)
        self.segments = [LiveSegment(segment, deleted, means) for segment, deleted in segments]
        self._by_folder = len({host for live in self.segments for host in live.hosts()}) == 1
        self._boilerplate = {text for segment, _ in segments for text in segment.boilerplate}

    def retrieve(self, plan: Plan, depth: int, wanted: Collection[str]) -> Candidates:
        matchers = self._matchers(plan)
        if sum([matcher.cost(plan) for matcher in matchers]) > self._budget:
            raise InputError(
                "That query has too many phrases, ORs or exclusions of very common words."
            )
        matches = [(m, found) for m in matchers if len((found := m.matches(plan)).pages)]
        sites: dict[str, int] = {}
        for matcher, found in matches:
            facets = matcher.live.segment.facets
            (facets.folders if self._by_folder else facets.hosts).tally(found.pages, sites)
        return Candidates(matches, sites, depth, wanted)

    def has_match(self, plan: Plan, url: str | None) -> bool:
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
        """The page's segment, and its number there."""
        for live in self.segments:
            if (page := live.find(url)) is not None:
                return live, page
        return None

    def pages_with(self, token: str) -> int:
        term = self.analyzer.term(token)
        return sum([live.pages_with(term) for live in self.segments])

    def similar_words(self, word: str, edits: int) -> Mapping[str, int]:
        counts: Counter[str] = Counter()
        for live in self.segments:
            counts.update(live.segment.lexicon.similar(word, edits))
        return counts

    def keyphrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterator[tuple[str, str]]:
        lists: list[Iterator[tuple[Keyphrase, Strings]]] = []
        for live in self.segments:
            numbers = [n for n in map(live.segment.terms.find, terms) if n is not None]
            if len(numbers) == len(terms):
                found = live.segment.keyphrases.holding(numbers, live.allowed(scope))
                lists.append(zip(found, repeat(live.segment.urls.texts)))
        for phrase, urls in _merged(lists, lambda one: -one[0].score):
            if phrase.text not in self._boilerplate:
                yield phrase.text, urls[phrase.page]

    def keyphrases_starting(self, key: str, scope: Scope) -> Iterator[str]:
        def rank(phrase: Keyphrase) -> tuple[bool, float]:
            return not key_of(phrase.text).startswith(key), -phrase.score

        lists = [
            live.segment.keyphrases.starting(key, live.allowed(scope)) for live in self.segments
        ]
        return (one.text for one in _merged(lists, rank) if one.text not in self._boilerplate)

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
                postings.idf = idf(holders[term], self._size)
        return matchers


def _merged(lists: list[Iterator[T]], rank: Callable[[T], Any]) -> Iterable[T]:
    return lists[0] if len(lists) == 1 else merge(*lists, key=rank)
