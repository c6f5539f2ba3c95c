"""Retrieval from one commit. A searcher never changes, so any number of threads may use it."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import merge
from itertools import accumulate, repeat
from typing import Any, TypeVar

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.backend import Counts, Order, Shown
from goalindex.embedded.matching import LiveSegment, Matcher
from goalindex.embedded.postings import NOTHING, Postings, best
from goalindex.embedded.segment import Segment
from goalindex.extraction import Keyphrase
from goalindex.keyphrases import key as key_of
from goalindex.occurrences import Source
from goalindex.pages import Page
from goalindex.query import Phrase, Plan, word_reader
from goalindex.ranking import NAME_BOOST, idf
from goalindex.titles import SiteNames
from goalstore.arrays import Array, Strings
from goaltext import InputError, Scope

T = TypeVar("T")
# A query may read this many postings for each page of the index.
_COST_PER_PAGE = 12
_SMALL_INDEX = 20_000


class Candidates:
    def __init__(
        self, matches: list[tuple[Matcher, Postings]], counts: Counts, order: Order
    ) -> None:
        self.counts, self._matchers = counts, [matcher for matcher, _ in matches]

        def by_match(column: Callable[[Matcher, Postings], Array]) -> Array:
            """The matches of all segments are numbered end to end."""
            parts = [column(*match) for match in matches]
            return parts[0] if len(parts) == 1 else np.concatenate([NOTHING.pages, *parts])

        def points(column: int) -> Array:
            return by_match(
                lambda m, found: m.live.segment.facets.points(order.tuning, order.language)[
                    column
                ].take(found.pages)
            )

        starts = [0, *accumulate([len(found.pages) for _, found in matches])]
        scores = keys = by_match(self._scores)
        if has_points := bool(order.language or order.tuning.boosts):
            keys = scores * points(1)
        if order.by_date:
            days = by_match(lambda m, found: m.live.segment.facets.days.take(found.pages))
            keys = days + keys / (keys + 1)
        numbers = best(keys, order.depth) if order.depth else np.empty(0, np.intp)
        self.wanted: dict[str, int] = {}
        for url in order.wanted:
            for (matcher, found), start in zip(matches, starts, strict=False):
                if (page := matcher.live.find(url)) is not None and page in found.pages:
                    number = start + int(found.pages.searchsorted(page))
                    if number not in numbers:
                        numbers = np.append(numbers, number)
                    self.wanted[url] = numbers.tolist().index(number)
        self.scores = scores.take(numbers)
        self._pages = by_match(lambda _, found: found.pages).take(numbers)
        self.points = points(0).take(numbers) if has_points else None
        self._segments = np.array(starts[1:]).searchsorted(numbers, "right")

    def sources(self, places: Array, phrases: Sequence[Phrase]) -> Iterator[Source]:
        segments, pages = self._segments.take(places), self._pages.take(places)
        for number, matcher in enumerate(self._matchers):
            if len(own := (segments == number).nonzero()[0]):
                segment = matcher.live.segment
                bounds = segment.bounds.take(pages.take(own), axis=0)
                yield Source(own, bounds, segment.forms, matcher.positions(phrases))

    def urls(self, places: Array) -> list[str]:
        found = zip(
            self._segments.take(places).tolist(), self._pages.take(places).tolist(), strict=True
        )
        return [self._matchers[number].live.segment.urls.texts[page] for number, page in found]

    def shown(self, places: list[int], focuses: list[int]) -> list[Shown]:
        segments, pages = self._segments.data, self._pages.data
        return [
            self._matchers[segments[place]].live.segment.shown(pages[place], focus)
            for place, focus in zip(places, focuses, strict=True)
        ]

    def _scores(self, matcher: Matcher, found: Postings) -> Array:
        if (named := matcher.named(found.pages)) is None:
            return found.scores()
        return found.scores() + np.float32(NAME_BOOST * sum(self.counts.idfs)) * named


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
        hosts = sum((Counter(live.host_sizes()) for live in self.segments), Counter())
        affixes = sum((Counter(segment.affixes) for segment, _ in segments), Counter())
        self.site_names, self._by_folder = SiteNames(affixes, hosts), len(hosts) == 1
        self.page_languages = {code for segment, _ in segments for code in segment.languages} - {""}
        self.languages = tuple(sorted(filter(analyzer.is_foreign, self.page_languages)))
        self.read_words = word_reader(self)
        self._boilerplate = {text for segment, _ in segments for text in segment.boilerplate}

    def retrieve(self, plan: Plan, order: Order) -> Candidates:
        matchers = [] if plan.is_empty else [Matcher(live, plan) for live in self.segments]
        if sum([matcher.cost() for matcher in matchers]) > self._budget:
            raise InputError(
                "That query has too many phrases, ORs or exclusions of very common words."
            )
        lists = [matcher.word_postings() for matcher in matchers]
        holders = [sum([len(own[at].pages) for own in lists]) for at in range(len(plan.words))]
        idfs = [idf(count, self._size) for count in holders]
        matches, total, full = [], 0, 0
        sites: dict[str, int] = {}
        by_facet: Counter[str] = Counter()
        for matcher, own in zip(matchers, lists, strict=True):
            found, with_every_word = matcher.matches(own, idfs)
            if len(found.pages):
                matches.append((matcher, found))
                total, full = total + len(found.pages), full + with_every_word
                facets = matcher.live.segment.facets
                (facets.folders if self._by_folder else facets.hosts).tally(found.pages, sites)
                if order.facet_dates is not None:
                    facets.tally(found.pages, order.facet_dates, by_facet)
        return Candidates(matches, Counts(total, full, sites, holders, idfs, by_facet), order)

    def has_match(self, plan: Plan, url: str | None) -> bool:
        if url is None:
            return any(Matcher(live, plan).has_match() for live in self.segments)
        found = self.find(url)
        return found is not None and Matcher(found[0], plan).fits(found[1])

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

    def pages_with(self, term: str) -> int:
        return sum([live.pages_with(term) for live in self.segments])

    def adds_to(self, variant: str, term: str) -> bool:
        for live in self.segments:
            segment = live.segment
            if (number := live.number(variant)) is not None:
                if (own := live.number(term)) is None:
                    return True
                if np.count_nonzero(segment.tokens.take(segment.positions(number)) != own):
                    return True
        return False

    def words_starting(self, prefix: str, limit: int) -> list[str]:
        return _commonest(
            [live.segment.lexicon.starting(prefix, limit) for live in self.segments], limit
        )

    def words_ending(self, suffix: str, limit: int) -> list[str]:
        return _commonest(
            [live.segment.lexicon.ending(suffix, limit) for live in self.segments], limit
        )

    def has_word(self, word: str) -> bool:
        return any(live.segment.lexicon.has(word) for live in self.segments)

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


def _commonest(counts: list[dict[str, int]], limit: int) -> list[str]:
    return [word for word, _ in sum(map(Counter, counts), Counter()).most_common(limit)]


def _merged(lists: list[Iterator[T]], rank: Callable[[T], Any]) -> Iterable[T]:
    return lists[0] if len(lists) == 1 else merge(*lists, key=rank)
