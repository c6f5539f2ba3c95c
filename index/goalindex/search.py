"""The search pipeline of every index: understand the query, retrieve, rerank, present."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from goalindex import reranking, spelling
from goalindex.backend import Candidates, Order, Searcher
from goalindex.occurrences import MAX_PAGES, Occurrences, Sought
from goalindex.pages import Filters
from goalindex.query import (
    NO_FILTERS,
    Plan,
    exact_plan,
    partial_plan,
    question_plan,
    typed_tokens,
    unfinished_plan,
    with_flags,
)
from goalindex.reranking import Reranked
from goalindex.semantic.meaning import Meaning, Sense
from goalindex.snippets import best_passages, snippets
from goalindex.tuning import NO_TUNING, Tuning
from goalstore.arrays import Array
from goaltext import InputError, Query, parse

_FEW_HITS = 10
_FACET_SPANS = [datetime.timedelta(days) for days in (7, 30, 365)]


class Request(NamedTuple):
    query: Query
    page: int = 1
    per_page: int = 10
    snippets: bool = True
    filters: Filters = NO_FILTERS
    boosts: Mapping[str, float] = MappingProxyType({})
    """What to add to the scores of pages that match, by URL. See `reranking` for the scale."""
    exact: bool = False
    """Search for the words as they were typed, even if they seem misspelt."""
    unfinished: bool = False
    """The searcher is still typing, so the last word may be the start of one."""
    explain: bool = False
    sort: Literal["relevance", "date"] = "relevance"
    """By date, the newest come first and the undated last."""
    language: str = ""
    """The searcher's. Where some pages are in it, those in other languages are demoted."""
    tuning: Tuning = NO_TUNING
    facets: bool = False
    today: datetime.date | None = None
    """What the facet `since` counts back from, if not the date in UTC."""


class SectionLink(NamedTuple):
    heading: str
    url: str


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str
    """Escaped HTML in which the matches are wrapped in <mark>."""
    score: float
    section: SectionLink | None = None
    """The part of a long page that matches best."""
    reasons: Mapping[str, float] | None = None
    """If asked for, and the page was reranked: what each signal and any boost add to the score."""
    type: str = ""
    date: datetime.date | None = None


class Found(Struct, frozen=True):
    total: int
    hits: Sequence[Hit]
    full_matches: int
    """How many of the pages have every word, stop words aside."""
    sites: Mapping[str, int]
    """Hits per host or, where all pages share one host, per top folder. Keys suit `site:`."""
    page: int
    """The page of results that `hits` is: the nearest that exists to the one asked for."""
    last_page: int
    correction: str | None
    """The query respelt, if it seems misspelt."""
    corrected: bool
    """Whether the hits are for the correction."""
    excluded: Sequence[str]
    """The words and phrases whose pages were left out."""
    by_meaning: int
    """How many of the pages were found by their meaning alone."""
    facets: Mapping[str, Mapping[str, int]]
    """If asked for, the hits by "lang", "type", "since" and "label:NAME", and then by value."""

    @property
    def partial(self) -> bool:
        """Whether no page has every word, so that these are the best partial matches."""
        return self.total > 0 and not self.full_matches


class Retrieved(NamedTuple):
    query: Query
    """As it was understood, with flags no longer among its exclusions."""
    plan: Plan
    candidates: Candidates
    full_matches: int
    correction: str | None = None
    corrected: bool = False
    sense: Sense | None = None
    by_meaning: int = 0

    @property
    def total(self) -> int:
        return self.candidates.counts.total


def search(request: Request, searcher: Searcher, meaning: Meaning | None = None) -> Found:
    if not 1 <= request.per_page <= MAX_PAGES:
        raise InputError(
            f"A page of results holds 1 to {MAX_PAGES:,} hits, not {request.per_page}."
        )
    retrieved = retrieve(request, searcher, meaning)
    counts, per_page = retrieved.candidates.counts, request.per_page
    last_page = max(min(-(-counts.total // per_page), searcher.max_depth // per_page), 1)
    page = min(max(request.page, 1), last_page)
    return Found(
        counts.total,
        list(_hits(retrieved, request._replace(page=page), searcher)) if counts.total else [],
        retrieved.full_matches,
        counts.sites,
        page,
        last_page,
        retrieved.correction,
        retrieved.corrected,
        [term.text for term in retrieved.query.excluded],
        retrieved.by_meaning,
        _by_name(counts.facets),
    )


def retrieve(request: Request, searcher: Searcher, meaning: Meaning | None = None) -> Retrieved:
    """By the words, or their correction. Where those find little, by some of them or by meaning."""
    order = _order(request, searcher)
    found = typed = _by_words(request.query, request, searcher, order)
    with suppress(InputError):  # a correction may grow past the limits on a query
        respelt = _correction(typed, request, searcher)
        if respelt and (mended := _by_words(parse(respelt), request, searcher, order)).total:
            found = typed if request.exact else mended._replace(corrected=True)
            found = found._replace(correction=respelt)
    # Short of finding nothing, the plan depends on no filter, so each filter opens what it counted.
    few_known = sum(map(bool, found.candidates.counts.holders)) <= found.plan.least
    if (not found.total or (found.plan.is_question and few_known)) and (
        looser := partial_plan(found.plan)
    ):
        found = found._replace(plan=looser, candidates=searcher.retrieve(looser, order))
    if meaning is None or request.unfinished or not typed.plan.words:
        return found
    if found.corrected and all(map(meaning.is_common, typed_tokens(typed.query))):
        # `car` is no typo of "can" on a site that says "vehicle".
        as_typed = _by_meaning(
            typed._replace(correction=found.correction), meaning, searcher, order
        )
        return as_typed if as_typed.by_meaning else _by_meaning(found, meaning, searcher, order)
    return _by_meaning(found, meaning, searcher, order)


def _by_words(query: Query, request: Request, searcher: Searcher, order: Order) -> Retrieved:
    query = with_flags(query, searcher)
    plan = exact_plan(query, searcher, request.filters)
    plan = request.tuning.with_synonyms(plan, searcher.analyzer)
    plan = question_plan(unfinished_plan(plan, searcher) if request.unfinished else plan)
    candidates = searcher.retrieve(plan, order)
    return Retrieved(query, plan, candidates, candidates.counts.full_matches)


def _correction(found: Retrieved, request: Request, searcher: Searcher) -> str | None:
    def count(text: str) -> int:
        query = replace(parse(text), scope=request.query.scope)
        return searcher.retrieve(exact_plan(query, searcher, request.filters), Order()).counts.total

    holders = list(found.candidates.counts.holders)
    if request.unfinished and holders and holders[-1]:
        holders[-1] = spelling.FEW_PAGES + 1  # it starts a word, so it is no typo yet
    return spelling.correct(found.query, found.plan.words, holders, searcher, count)


def _by_meaning(found: Retrieved, meaning: Meaning, searcher: Searcher, order: Order) -> Retrieved:
    """Phrases and identifiers are meant to the letter, so they bring in no other pages."""
    typed = [term for group in found.query.required for term in group]
    if any("_" in term.text for term in typed):
        return found
    sense = meaning.sense(" ".join(term.text for term in typed))
    found = found._replace(sense=sense)
    if (
        sense is None
        or any(term.quoted or term.text[0] == "-" for term in typed)
        or not (found.plan.is_question or min(found.candidates.counts.holders) < _FEW_HITS)
        or not (found.total or all(map(meaning.is_language, typed_tokens(found.query))))
        or not (urls := sense.neighbours())
    ):
        return found
    plan, wanted = found.plan._replace(also=urls), [*order.wanted, *urls] * (not order.by_date)
    candidates = searcher.retrieve(plan, order._replace(wanted=wanted))
    added = candidates.counts.total - found.total
    return found._replace(plan=plan, candidates=candidates, by_meaning=added)


def _order(request: Request, searcher: Searcher) -> Order:
    dates = None
    if request.facets:
        today = request.today or datetime.datetime.now(datetime.UTC).date()
        dates = [today - span for span in _FACET_SPANS]
    by_date, languages = request.sort == "date", searcher.page_languages
    return Order(
        min(max(request.page * request.per_page, reranking.DEPTH), searcher.max_depth),
        () if by_date else request.boosts,
        by_date,
        request.tuning,
        request.language if request.language in languages and len(languages) > 1 else "",
        dates,
    )


def _by_name(facets: Mapping[str, int]) -> dict[str, dict[str, int]]:
    nested: dict[str, dict[str, int]] = {}
    for facet, count in facets.items():
        if count:
            name, _, value = facet.partition("=")
            nested.setdefault(name, {})[value] = count
    return nested


def _hits(retrieved: Retrieved, request: Request, searcher: Searcher) -> Iterator[Hit]:
    candidates = retrieved.candidates
    sought = Sought(retrieved.plan, candidates.counts.idfs)
    best = _rerank(retrieved, sought, request.boosts)
    start, end = (request.page - 1) * request.per_page, request.page * request.per_page
    order = (
        np.arange(len(best.places))
        if request.sort == "date"
        else (-best.scores).argsort(kind="stable")
    )
    rows = order[start:end]
    places, scores = best.places.take(rows).tolist(), best.scores.take(rows).tolist()
    found, pages = best.found, rows.tolist()
    if end > len(best.places) < len(candidates.scores):
        rest = np.delete(np.arange(len(candidates.scores)), best.places)
        rest = rest[max(start - len(best.places), 0) : end - len(best.places)]
        places += rest.tolist()
        scores += (best.scores.min() - np.log1p(rest / reranking.DEPTH)).tolist()
        found = _occurrences(sought, candidates, np.array(places, np.intp))
        pages = list(range(len(places)))

    passages = best_passages(found, pages)
    shown = candidates.shown(places, [passage.focus for passage in passages])
    quoted = [""] * len(shown)
    if request.snippets:
        quoted = snippets([page.body for page in shown], passages, sought.phrases)
    for at, page in enumerate(shown):
        url, section, link, reasons = page.url, page.section, None, None
        title = searcher.site_names.strip(url, page.title)
        if section and section[0] != title and not passages[at].is_in_title:
            link = SectionLink(section[0], f"{url}#{section[1]}")
        if request.explain and at < len(rows):
            reasons = best.reasons(rows[at])
        yield Hit(url, title, quoted[at], scores[at], link, reasons, page.type, page.date)


def _rerank(retrieved: Retrieved, sought: Sought, boosts: Mapping[str, float]) -> Reranked:
    """Which pages are reranked does not depend on the page of results, so paging is stable."""
    candidates = retrieved.candidates
    places = np.arange(min(len(candidates.scores), reranking.DEPTH))
    if further := sorted(place for place in candidates.wanted.values() if place >= len(places)):
        places = np.append(places, further[: MAX_PAGES - len(places)])
    found = _occurrences(sought, candidates, places)
    best = Reranked(places, found, candidates.scores.take(places))
    if retrieved.sense:
        weight = reranking.meaning_weight(len(retrieved.plan.words), retrieved.full_matches > 0)
        similar = retrieved.sense.similarities(candidates.urls(places), best.scores, weight)
        best.add("meaning", weight * similar)
    if candidates.points is not None:
        best.add("URL and language", candidates.points.take(places))
    if boosts:
        points = np.array([boosts.get(url, 0.0) for url in candidates.urls(places)])
        depth = len(places) if retrieved.sense else reranking.DEPTH
        best.add("boost", reranking.lifts(best.scores, points, depth))
    return best


def _occurrences(sought: Sought, candidates: Candidates, places: Array) -> Occurrences:
    return Occurrences(sought, len(places), candidates.sources(places, sought.phrases))
