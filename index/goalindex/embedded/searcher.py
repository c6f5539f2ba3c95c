"""Answers from one commit of the index. It never changes, so any number of threads may ask."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from itertools import repeat

import numpy as np

from goalindex import offers
from goalindex.analysis import Analyzer
from goalindex.embedded.live import LiveSegment
from goalindex.embedded.matching import Matcher
from goalindex.embedded.postings import Postings, best
from goalindex.embedded.segment import Segment
from goalindex.model import Found, Hit
from goalindex.paging import nearest_page
from goalindex.phrases import Phrase
from goalindex.plan import Plan, exact_plan, partial_plan
from goalindex.scoring import rarity
from goalindex.snippets import snippets
from goaltext import Query, Scope
from goaltext.arrays import Array

Matches = list[tuple[Matcher, Postings]]


class Searcher:
    def __init__(
        self, segments: Sequence[tuple[Segment, Sequence[int]]], analyzer: Analyzer
    ) -> None:
        """`segments` come with the numbers of their removed pages."""
        self.analyzer = analyzer
        # As in Whoosh, a removed page counts toward the statistics until its segment is merged.
        self._size = sum(segment.size for segment, _ in segments)
        lengths = np.sum([segment.total_lengths for segment, _ in segments], axis=0)
        means = np.maximum(lengths, 1) / max(self._size, 1)
        self.segments = [LiveSegment(segment, removed, means) for segment, removed in segments]
        self._by_section = len({host for live in self.segments for host in live.hosts()}) == 1
        self._boilerplate = {text for segment, _ in segments for text in segment.boilerplate}

    def search(self, query: Query, page: int, per_page: int, with_snippets: bool) -> Found:
        plan, partial = exact_plan(query, self.analyzer), False
        matchers = self._matchers(plan)
        matches = _matches(matchers, plan)
        if not matches and (looser := partial_plan(query, self.analyzer)):
            plan, matches = looser, _matches(matchers, looser)
            partial = bool(matches)
        total = sum([len(found.pages) for _, found in matches])
        page, last_page = nearest_page(page, total, per_page)
        hits = _hits(matches, plan, (page - 1) * per_page, page * per_page, with_snippets)
        return Found(total, hits, partial, self._tally(matches), page, last_page)

    def sites(self, query: Query) -> Mapping[str, int]:
        plan = exact_plan(query, self.analyzer)
        return self._tally(_matches(self._matchers(plan), plan))

    def has_hits(self, query: Query) -> bool:
        plan = exact_plan(query, self.analyzer)
        segments = () if plan.is_empty else self.segments
        return any(Matcher(live, plan.terms).has_match(plan) for live in segments)

    def matches_page(self, query: Query, live: LiveSegment, page: int) -> bool:
        plan = exact_plan(query, self.analyzer)
        return not plan.is_empty and Matcher(live, plan.terms).has_match(plan, page)

    def find(self, url: str) -> tuple[LiveSegment, int] | None:
        for live in self.segments:
            if (page := live.find(url)) is not None:
                return live, page
        return None

    def pages_with(self, token: str) -> int:
        term = self.analyzer.term(token)
        return sum([live.pages_with(term) for live in self.segments])

    def like_words(self, word: str, edits: int) -> Mapping[str, int]:
        counts: Counter[str] = Counter()
        for live in self.segments:
            counts.update(live.segment.lexicon.like(word, edits))
        return counts

    def phrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterator[tuple[str, str]]:
        """The phrases in `scope` that hold all these terms, best first, each with its URL."""
        lists = []
        for live in self.segments:
            numbers = [n for n in map(live.segment.terms.find, terms) if n is not None]
            if len(numbers) == len(terms):
                found = live.segment.phrasebook.holding(numbers, live.allowed(scope))
                lists.append(zip(found, repeat(live.segment.urls.texts)))
        for phrase, urls in (
            lists[0] if len(lists) == 1 else merge(*lists, key=lambda one: -one[0].worth)
        ):
            if phrase.text not in self._boilerplate:
                yield phrase.text, urls[phrase.page]

    def phrases_starting(self, key: str, scope: Scope) -> Iterator[str]:
        """The phrases in `scope` in which some word may start `key`, best first."""

        def rank(phrase: Phrase) -> tuple[bool, float]:
            return not offers.key(phrase.text).startswith(key), -phrase.worth

        lists = [
            live.segment.phrasebook.starting(key, live.allowed(scope)) for live in self.segments
        ]
        ranked = lists[0] if len(lists) == 1 else merge(*lists, key=rank)
        return (phrase.text for phrase in ranked if phrase.text not in self._boilerplate)

    def _matchers(self, plan: Plan) -> list[Matcher]:
        if plan.is_empty:
            return []
        matchers = [Matcher(live, plan.terms) for live in self.segments]
        for term in plan.terms:
            lists = [matcher.postings[term] for matcher in matchers if term in matcher.postings]
            term_rarity = rarity(sum([len(postings.pages) for postings in lists]), self._size)
            for postings in lists:
                postings.rarity = term_rarity
        return matchers

    def _tally(self, matches: Matches) -> dict[str, int]:
        counts: dict[str, int] = {}
        for matcher, found in matches:
            sitemap = matcher.live.segment.sitemap
            (sitemap.sections if self._by_section else sitemap.hosts).tally(found.pages, counts)
        return counts


def _matches(matchers: list[Matcher], plan: Plan) -> Matches:
    return [(matcher, found) for matcher in matchers if len((found := matcher.matches(plan)).pages)]


def _hits(matches: Matches, plan: Plan, start: int, end: int, with_snippets: bool) -> list[Hit]:
    """The hits ranked from `start` up to `end`."""
    if len(matches) == 1:
        matcher, found = matches[0]
        scores = found.scores()
        top = best(scores, end)[start:]
        return _describe(matcher, plan, found.pages.take(top), scores.take(top), with_snippets)
    if not matches:
        return []
    scores = np.concatenate([found.scores() for _, found in matches])
    top = best(scores, end)[start:]
    hits: dict[int, Hit] = {}
    offset = 0
    for matcher, found in matches:
        own = [place for place in top.tolist() if 0 <= place - offset < len(found.pages)]
        if own:
            pages = found.pages.take([place - offset for place in own])
            hits.update(
                zip(
                    own,
                    _describe(matcher, plan, pages, scores.take(own), with_snippets),
                    strict=True,
                )
            )
        offset += len(found.pages)
    return [hits[place] for place in top.tolist()]


def _describe(
    matcher: Matcher, plan: Plan, pages: Array, scores: Array, with_snippets: bool
) -> list[Hit]:
    segment, numbers = matcher.live.segment, pages.tolist()
    passages = [""] * len(numbers)
    if with_snippets:
        passages = snippets(segment.text, matcher.sought(plan), map(segment.body, numbers))
    return list(map(Hit, *segment.labels(numbers), passages, scores.tolist()))
