"""The search pipeline of every index: understand the query, retrieve, rerank, present."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from goalindex import reranking
from goalindex.backend import Candidates, Searcher
from goalindex.occurrences import MAX_PAGES, Occurrences, Sought
from goalindex.reranking import Reranked
from goalindex.retrieval import Request, Retrieved, retrieve
from goalindex.semantic.meaning import Meaning
from goalindex.snippets import best_passages, snippets
from goalstore.arrays import Array
from goaltext import InputError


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


def search(request: Request, searcher: Searcher, meaning: Meaning | None = None) -> Found:
    if request.per_page < 1:
        raise InputError(f"A page of results must hold at least one hit, not {request.per_page}.")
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


def _by_name(facets: Mapping[str, int]) -> dict[str, dict[str, int]]:
    nested: dict[str, dict[str, int]] = {}
    for facet, count in facets.items():
        if count:
            name, _, value = facet.partition("=")
            nested.setdefault(name, {})[value] = count
    return nested


def _hits(retrieved: Retrieved, request: Request, searcher: Searcher) -> Iterator[Hit]:
    """The reranked pages that fall on this page of results, and then any of the rest."""
    candidates = retrieved.candidates
    sought = Sought(retrieved.plan, candidates.counts.idfs)
    best = _rerank(retrieved, sought, request.boosts)
    start, end = (request.page - 1) * request.per_page, request.page * request.per_page

    def present(found: Occurrences, rows: Array, places: Array, scores: Array) -> Iterator[Hit]:
        passages = best_passages(found, rows.tolist())
        shown = candidates.shown(places, [passage.focus for passage in passages])
        quoted = [""] * len(shown)
        if request.snippets:
            quoted = snippets([page.body for page in shown], passages, sought.phrases)
        for at, page in enumerate(shown):
            title, link = searcher.site_names.strip(page.url, page.title), None
            if page.section and page.section[0] != title and not passages[at].is_in_title:
                link = SectionLink(page.section[0], f"{page.url}#{page.section[1]}")
            reasons = best.reasons(rows[at]) if request.explain and found is best.found else None
            score = scores.item(at)
            yield Hit(page.url, title, quoted[at], score, link, reasons, page.type, page.date)

    keys = best.places if request.sort == "date" else -best.scores
    rows = keys.argsort(kind="stable")[start:end]
    yield from present(best.found, rows, best.places.take(rows), best.scores.take(rows))
    if end > len(best.places) and len(candidates.scores) > len(best.places):
        rest = np.delete(np.arange(len(candidates.scores)), best.places)
        rest = rest[max(start - len(best.places), 0) : end - len(best.places)]
        for places in np.split(rest, range(MAX_PAGES, len(rest), MAX_PAGES)):
            scores = best.scores.min() - np.log1p(places / reranking.DEPTH)
            found = _occurrences(sought, candidates, places)
            yield from present(found, np.arange(len(places)), places, scores)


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
    return Occurrences(sought, *candidates.sources(places, sought.phrases))
