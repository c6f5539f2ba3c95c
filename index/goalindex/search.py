"""The search pipeline of every index: understand the query, retrieve, rerank, present."""

import datetime
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from goalindex import reranking
from goalindex.backend import Searcher
from goalindex.occurrences import MAX_PAGES, Occurrences, Sought
from goalindex.reranking import Reranked
from goalindex.retrieval import Request, Retrieved, retrieve
from goalindex.semantic.meaning import Meaning
from goalindex.snippets import best_passages, snippets
from goalindex.titles import SiteNames
from goalstore.arrays import Array
from goaltext import InputError

MAX_FACET_VALUES = 100


class SectionLink(NamedTuple):
    heading: str
    url: str


class Hit(Struct, frozen=True):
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
    """Hits per host or, where all pages share one host, per section. Keys suit `site:`."""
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
    """If asked for, the hits by "lang", "type", "since" and "label:NAME", and then by value.

    Each has at most `MAX_FACET_VALUES`, the commonest.
    """

    @property
    def partial(self) -> bool:
        """Whether no page has every word, so that these are the best partial matches."""
        return self.total > 0 and not self.full_matches


def search(request: Request, searcher: Searcher, meaning: Meaning | None = None) -> Found:
    if request.per_page < 1:
        raise InputError(f"A page of results must hold at least one hit, not {request.per_page}.")
    retrieved = retrieve(request, searcher, meaning)
    counts, per_page = retrieved.candidates.counts, request.per_page
    last_page = max(min(-(-counts.total // per_page), searcher.max_depth // per_page), 1)
    page = min(max(request.page, 1), last_page)
    return Found(
        counts.total,
        _hits(retrieved, request, page, searcher.site_names) if counts.total else [],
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


def _by_name(facets: Mapping[str, int]) -> dict[str, dict[str, int]]:
    nested: dict[str, dict[str, int]] = {}
    for facet, count in facets.items():
        if count:
            name, _, value = facet.partition("=")
            nested.setdefault(name, {})[value] = count
    for name, counts in nested.items():
        if len(counts) > MAX_FACET_VALUES:
            commonest = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
            nested[name] = {value: counts[value] for value in commonest[:MAX_FACET_VALUES]}
    return nested


def _hits(retrieved: Retrieved, request: Request, page: int, names: SiteNames) -> list[Hit]:
    """The reranked pages that fall on this page of results, and then any of the rest."""
    candidates = retrieved.candidates
    sought = Sought(retrieved.plan, candidates.counts.idfs)
    best = _rerank(retrieved, sought, request.boosts)
    start, end = (page - 1) * request.per_page, page * request.per_page
    hits: list[Hit] = []

    def present(found: Occurrences, rows: list[int], places: Array, scores: list[float]) -> None:
        passages = best_passages(found, rows)
        focuses = [0 if passage.is_whole_page else passage.focus for passage in passages]
        shown = candidates.shown(places, focuses)
        quoted = [""] * len(shown)
        if request.snippets:
            quoted = snippets(found, [one.body for one in shown], passages)
        for row, one, snippet in zip(rows, shown, quoted, strict=True):
            title, link = names.strip(one.url, one.title), None
            if one.section and one.section[0] != title:
                link = SectionLink(one.section[0], f"{one.url}#{one.section[1]}")
            reasons = best.reasons(row) if request.explain and found is best.found else None
            hits.append(
                Hit(one.url, title, snippet, scores[row], link, reasons, one.type, one.date)
            )

    keys = best.places if request.sort == "date" else -best.scores
    rows = keys.argsort(kind="stable")[start:end]
    present(best.found, rows.tolist(), best.places.take(rows), best.scores.tolist())
    if end > len(best.places) and len(candidates.scores) > len(best.places):
        rest = np.delete(np.arange(len(candidates.scores)), best.places)
        rest = rest[max(start - len(best.places), 0) : end - len(best.places)]
        for places in np.split(rest, range(MAX_PAGES, len(rest), MAX_PAGES)):
            scores = best.scores.min() - np.log1p(places / reranking.DEPTH)
            found = Occurrences(sought, *candidates.sources(places, sought.phrases))
            present(found, list(range(len(places))), places, scores.tolist())
    return hits


def _rerank(retrieved: Retrieved, sought: Sought, boosts: Mapping[str, float]) -> Reranked:
    """Which pages are reranked does not depend on the page of results, so paging is stable."""
    candidates = retrieved.candidates
    depth = min(len(candidates.scores), reranking.DEPTH)
    further = sorted([place for place in candidates.wanted.values() if place >= depth])
    chosen = [*range(depth), *further][:MAX_PAGES]
    places = np.array(chosen)
    found = Occurrences(sought, *candidates.sources(places, sought.phrases))
    best = Reranked(places, found, candidates.scores.take(places))
    if retrieved.vector:
        weight = reranking.meaning_weight(len(retrieved.plan.words), retrieved.full_matches > 0)
        similar = retrieved.vector.similarities(candidates.urls(places), best.scores, weight)
        best.add("meaning", weight * similar)
    if candidates.points is not None:
        best.add("URL and language", candidates.points.take(places))
    if boosts and candidates.wanted:
        by_place = {place: boosts.get(url, 0) for url, place in candidates.wanted.items()}
        points = [by_place.get(place, 0) for place in chosen]
        depth = len(places) if retrieved.vector else reranking.DEPTH
        best.add("boost", reranking.boost_points(best.scores.tolist(), points, depth))
    return best
