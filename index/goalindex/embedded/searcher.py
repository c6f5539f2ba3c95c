"""Retrieval from one commit. Only its caches change, so threads may share a searcher."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.backend import Counts, Order, Shown, factor
from goalindex.embedded.composite import Composite
from goalindex.embedded.matching import Matcher
from goalindex.embedded.postings import Postings, best, locate
from goalindex.embedded.segment import Segment
from goalindex.extraction import Keyphrase
from goalindex.keyphrases import key as key_of
from goalindex.occurrences import StreamPositions
from goalindex.pages import Page
from goalindex.query import Phrase, Plan, WordCache, single
from goalindex.ranking import NAME_BOOST, idf
from goalindex.titles import SiteNames
from goalstore.arrays import Array, Strings
from goaltext import InputError, Scope

T = TypeVar("T")


class Candidates:
    def __init__(
        self, composite: Composite, matcher: Matcher, found: Postings, counts: Counts, order: Order
    ) -> None:
        self._composite, self._matcher, self.counts = composite, matcher, counts
        keys, points = found.scores, None
        if order.language or order.tuning.boosts:
            points = composite.points(order.tuning, order.language).take(found.pages)
            keys = keys * factor(points)
        if order.by_date:
            keys = composite.facets.days.take(found.pages) + keys / (keys + 1)
        chosen = best(keys, order.depth) if order.depth else np.empty(0, np.intp)
        self.wanted: dict[str, int] = {}
        if order.wanted:  # those that are not among the best go after them
            place_of = {match: place for place, match in enumerate(chosen.tolist())}
            for url in order.wanted:
                page = composite.find(url)
                if page is not None and (match := found.place_of(page)) is not None:
                    self.wanted[url] = place_of.setdefault(match, len(place_of))
            chosen = np.fromiter(place_of, np.intp)
        self._pages, self.scores = found.pages.take(chosen), found.scores.take(chosen)
        self.points = None if points is None else points.take(chosen)

    def sources(
        self, places: Array, phrases: Sequence[Phrase]
    ) -> tuple[Array, list[StreamPositions]]:
        composite, pages = self._composite, self._pages.take(places)
        in_order = pages.argsort()
        cuts = pages.searchsorted(composite.bases, sorter=in_order).tolist()
        by_segment = zip(*map(self._matcher.positions, phrases), strict=True)
        parts = zip(composite.segments, by_segment, cuts, cuts[1:], strict=False)
        return composite.bounds.take(pages, axis=0), [
            StreamPositions(in_order[first:end], segment.forms, positions)
            for segment, positions, first, end in parts
            if first < end
        ]

    def urls(self, places: Array) -> list[str]:
        located = map(self._composite.segment_of, self._pages.take(places).tolist())
        return [segment.urls.texts[page] for segment, page in located]

    def shown(self, places: Array, focuses: Sequence[int]) -> list[Shown]:
        located = map(self._composite.segment_of, self._pages.take(places).tolist())
        return [segment.shown(page, focuses[at]) for at, (segment, page) in enumerate(located)]


class Searcher:
    max_depth = sys.maxsize

    def __init__(
        self, segments: Sequence[tuple[Segment, Sequence[int]]], analyzer: Analyzer
    ) -> None:
        """`segments` come with the numbers of their deleted documents."""
        self.analyzer = analyzer
        self._composite = composite = Composite(segments)
        self._matcher, self._segments = Matcher(composite), composite.segments
        hosts = composite.facets.by_host(composite.alive.nonzero()[0])
        affixes = sum((Counter(segment.affixes) for segment, _ in segments), Counter())
        self.site_names = SiteNames(affixes, hosts)
        self._by_site = composite.facets.by_section if len(hosts) == 1 else composite.facets.by_host
        self.page_languages = {code for segment, _ in segments for code in segment.languages} - {""}
        self.languages = tuple(sorted(filter(analyzer.is_foreign, self.page_languages)))
        self.cache = WordCache(self)
        self._boilerplate = {text for segment, _ in segments for text in segment.boilerplate}

    def retrieve(self, plan: Plan, order: Order) -> Candidates:
        composite, matcher = self._composite, self._matcher
        if matcher.is_too_costly(plan):
            raise InputError(
                "That query has too many phrases, ORs or exclusions of very common words."
            )
        lists = [matcher.postings(word.phrases) for word in plan.words]
        holders = [len(postings.pages) for postings in lists]
        idfs = [idf(count, composite.size) for count in holders]
        found, full = matcher.matches(plan, lists, idfs)
        pages, dates = found.pages, order.facet_dates
        if order.depth and len(named := matcher.postings((plan.name,)).pages):
            bonus = np.float32(NAME_BOOST * sum(idfs)) * locate(pages, named)[0]
            found = Postings(pages, found.scores + bonus)
        facets = {} if dates is None else composite.facets.by_facet(pages, dates)
        counts = Counts(len(pages), full, self._by_site(pages), holders, idfs, facets)
        return Candidates(composite, matcher, found, counts, order)

    def has_match(self, plan: Plan, url: str | None) -> bool:
        if url is None:
            return self._matcher.has_match(plan)
        page = self._composite.find(url)
        return page is not None and self._matcher.page_matches(plan, page)

    def count(self) -> int:
        return self._composite.count

    def get(self, url: str) -> Page | None:
        page = self._composite.find(url)
        return None if page is None else Segment.page(*self._composite.segment_of(page))

    def title(self, url: str) -> str | None:
        page = self._composite.find(url)
        return None if page is None else Segment.title(*self._composite.segment_of(page))

    def pages_with(self, term: str) -> int:
        pages = self._matcher.postings((single(term),)).pages
        return int(np.count_nonzero(self._composite.alive.take(pages))) if len(pages) else 0

    def adds_to(self, variant: str, term: str) -> bool:
        for segment in self._segments:
            if len(positions := segment.positions(variant)):
                if (own := segment.term_number(term)) is None:
                    return True
                if np.count_nonzero(segment.tokens.take(positions) != own):
                    return True
        return False

    def words_starting(self, prefix: str, limit: int) -> list[str]:
        return _commonest([s.lexicon.starting(prefix, limit) for s in self._segments], limit)

    def words_ending(self, suffix: str, limit: int) -> list[str]:
        return _commonest([s.lexicon.ending(suffix, limit) for s in self._segments], limit)

    def has_word(self, word: str) -> bool:
        return any(segment.lexicon.has(word) for segment in self._segments)

    def similar_words(self, word: str, edits: int) -> Mapping[str, int]:
        return _summed([segment.lexicon.similar(word, edits) for segment in self._segments])

    def keyphrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterator[tuple[str, str]]:
        lists: list[Iterator[tuple[Keyphrase, Strings]]] = []
        for segment, allowed in self._allowed(scope):
            numbers = [n for n in map(segment.term_number, terms) if n is not None]
            if len(numbers) == len(terms):
                found = segment.keyphrases.holding(numbers, allowed)
                lists.append(zip(found, repeat(segment.urls.texts)))
        for phrase, urls in _merged(lists, lambda one: -one[0].score):
            if phrase.text not in self._boilerplate:
                yield phrase.text, urls[phrase.page]

    def keyphrases_starting(self, key: str, scope: Scope) -> Iterator[str]:
        def rank(phrase: Keyphrase) -> tuple[bool, float]:
            return not key_of(phrase.text).startswith(key), -phrase.score

        lists = [s.keyphrases.starting(key, allowed) for s, allowed in self._allowed(scope)]
        return (one.text for one in _merged(lists, rank) if one.text not in self._boilerplate)

    def _allowed(self, scope: Scope) -> Iterator[tuple[Segment, Array | None]]:
        """Each segment, with its part of what the composite allows."""
        allowed = self._composite.allowed(scope)
        for segment, base in zip(self._segments, self._composite.bases, strict=False):
            yield segment, None if allowed is None else allowed[base : base + segment.size]


def _summed(parts: Iterable[dict[str, int]]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for counts in parts:
        sums |= counts | {word: sums[word] + counts[word] for word in sums.keys() & counts}
    return sums


def _commonest(parts: Iterable[dict[str, int]], limit: int) -> list[str]:
    sums = _summed(parts)
    return sorted(sums, key=sums.__getitem__, reverse=True)[:limit]


def _merged(lists: list[Iterator[T]], rank: Callable[[T], Any]) -> Iterable[T]:
    return lists[0] if len(lists) == 1 else merge(*lists, key=rank)
