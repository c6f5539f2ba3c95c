"""From a request to its candidates: by the words, their correction, some of them, or meaning."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from types import MappingProxyType
from typing import Literal, NamedTuple

from goalindex import reranking, spelling
from goalindex.backend import Candidates, Order, Searcher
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
from goalindex.semantic.meaning import Meaning, QueryVector
from goalindex.tuning import NO_TUNING, Tuning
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


class Retrieved(NamedTuple):
    query: Query
    """As it was understood, with flags no longer among its exclusions."""
    plan: Plan
    candidates: Candidates
    full_matches: int
    correction: str | None = None
    corrected: bool = False
    vector: QueryVector | None = None
    by_meaning: int = 0

    @property
    def total(self) -> int:
        return self.candidates.counts.total


def retrieve(request: Request, searcher: Searcher, meaning: Meaning | None = None) -> Retrieved:
    order = _order(request, searcher)
    typed = _by_words(request.query, request, searcher, order)
    found = _loosened(_corrected(typed, request, searcher, order), searcher, order)
    if meaning is None or request.unfinished or not typed.plan.words:
        return found
    if found.corrected and all(map(meaning.is_common, typed_tokens(typed.query))):
        # `car` is no typo of "can" on a site that says "vehicle".
        typed = _by_meaning(typed._replace(correction=found.correction), meaning, searcher, order)
        if typed.by_meaning:
            return typed
    return _by_meaning(found, meaning, searcher, order)


def _by_words(query: Query, request: Request, searcher: Searcher, order: Order) -> Retrieved:
    query = with_flags(query, searcher)
    plan = exact_plan(query, searcher, request.filters)
    plan = request.tuning.with_synonyms(plan, searcher.analyzer)
    plan = question_plan(unfinished_plan(plan, searcher) if request.unfinished else plan)
    candidates = searcher.retrieve(plan, order)
    return Retrieved(query, plan, candidates, candidates.counts.full_matches)


def _corrected(typed: Retrieved, request: Request, searcher: Searcher, order: Order) -> Retrieved:
    def count(text: str) -> int:
        query = replace(parse(text), scope=request.query.scope)
        return searcher.retrieve(exact_plan(query, searcher, request.filters), Order()).counts.total

    holders = list(typed.candidates.counts.holders)
    if request.unfinished and holders and holders[-1]:
        holders[-1] = spelling.FEW_PAGES + 1  # it starts a word, so it is no typo yet
    with suppress(InputError):  # a correction may grow past the limits on a query
        respelt = spelling.correct(typed.query, typed.plan.words, holders, searcher, count)
        if respelt and (mended := _by_words(parse(respelt), request, searcher, order)).total:
            chosen = typed if request.exact else mended._replace(corrected=True)
            return chosen._replace(correction=respelt)
    return typed


def _loosened(found: Retrieved, searcher: Searcher, order: Order) -> Retrieved:
    """Any word will do where nothing matches, or where the site has few of a question's words.

    That second test counts in the whole index, so that a filter opens what its facet counted.
    """
    has_few = sum(map(bool, found.candidates.counts.holders)) <= found.plan.least
    is_narrow = not found.total or (found.plan.is_question and has_few)
    if is_narrow and (plan := partial_plan(found.plan)):
        return found._replace(plan=plan, candidates=searcher.retrieve(plan, order))
    return found


def _by_meaning(found: Retrieved, meaning: Meaning, searcher: Searcher, order: Order) -> Retrieved:
    """Phrases and identifiers are meant to the letter, so they bring in no other pages."""
    typed = [term for group in found.query.required for term in group]
    if any("_" in term.text for term in typed):
        return found
    vector = meaning.embed(" ".join(term.text for term in typed))
    found = found._replace(vector=vector)
    if (
        vector is None
        or any(term.quoted or term.text[0] == "-" for term in typed)
        or not (found.plan.is_question or min(found.candidates.counts.holders) < _FEW_HITS)
        or not (found.total or all(map(meaning.is_plausible, typed_tokens(found.query))))
        or not (urls := vector.neighbours())
    ):
        return found
    plan = found.plan._replace(also=urls)
    wanted = () if order.by_date else (*order.wanted, *urls)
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
