"""The search pipeline of every index: understand the query, retrieve, rerank, present.

A back end only retrieves and counts.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from msgspec import Struct

from goalindex import keyphrases, spelling
from goalindex.analysis import Analyzer, analyzer_for
from goalindex.pages import Filters, Page, stored_url
from goalindex.query import NO_FILTERS, Phrase, Plan, exact_plan, partial_plan
from goalindex.ranking import rerank
from goalstore.arrays import Array
from goaltext import InputError, Query, StorageError, parse

REPAIR = "Run `goalsearch reindex`."


class Request(NamedTuple):
    query: Query
    page: int
    per_page: int
    snippets: bool
    filters: Filters
    boosts: Mapping[str, float]
    """What to add to the scores of pages that match, by URL."""


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str
    """Escaped HTML in which the matches are wrapped in <mark>."""
    score: float


class Found(Struct, frozen=True):
    total: int
    hits: Sequence[Hit]
    partial: bool
    """No page has every word, so these are the best partial matches."""
    sites: Mapping[str, int]
    """Hits per host or, where all pages share one host, per top folder. Keys suit `site:`."""
    page: int
    """The page of results that `hits` is: the nearest that exists to the one asked for."""
    last_page: int


class Candidates(Protocol):
    """The best matches of a plan by falling BM25F, then any other wanted pages that match."""

    total: int
    sites: Mapping[str, int]
    scores: Array
    wanted: Mapping[str, int]
    """The place of each wanted page that matches."""

    def describe(
        self, places: list[int], marked: list[Phrase] | None
    ) -> Iterable[tuple[str, str, str]]:
        """The URL, title and snippet of each. Without phrases to be `marked`, no snippet."""


class Searcher(spelling.Vocabulary, keyphrases.KeyphraseIndex, Protocol):
    """A back end's view of the index at one moment. URLs are as they are stored."""

    analyzer: Analyzer
    max_depth: int
    """How many of a query's best matches it can retrieve."""

    def retrieve(self, plan: Plan, depth: int, wanted: Collection[str]) -> Candidates: ...

    def has_match(self, plan: Plan, url: str | None) -> bool: ...

    def count(self) -> int: ...

    def get(self, url: str) -> Page | None: ...

    def title(self, url: str) -> str | None: ...


def search(request: Request, searcher: Searcher) -> Found:
    query, page, per_page, snippets, filters, boosts = request
    if per_page < 1:
        raise InputError(f"A page of results must hold at least one hit, not {per_page}.")
    # A demoted page makes room for one from further down.
    depth = min(max(page, 1) * per_page + len(boosts), searcher.max_depth)

    plan, partial = exact_plan(query, searcher.analyzer, filters), False
    candidates = searcher.retrieve(plan, depth, boosts)
    if not candidates.total and (looser := partial_plan(query, plan, searcher.analyzer)):
        plan, candidates = looser, searcher.retrieve(looser, depth, boosts)
        partial = candidates.total > 0

    by_place = {place: boosts[url] for url, place in candidates.wanted.items()}
    order, scores = rerank(candidates.scores, by_place)

    last_page = max(min(-(-candidates.total // per_page), searcher.max_depth // per_page), 1)
    page = min(max(page, 1), last_page)
    places = order[(page - 1) * per_page : page * per_page].tolist()
    described = candidates.describe(places, plan.phrases if snippets else None)
    hits = [Hit(*hit, scores.item(place)) for hit, place in zip(described, places, strict=True)]
    return Found(candidates.total, hits, partial, candidates.sites, page, last_page)


class SearchIndex(ABC):
    """An index of pages. It is also a catalog for the suggestion plugin."""

    def __init__(self, language: str) -> None:
        self._analyzer = analyzer_for(language)

    @abstractmethod
    def add(self, pages: Iterable[Page]) -> int:
        """Add or replace pages, and say how many. If `pages` raises, nothing changes."""

    @abstractmethod
    def remove(self, urls: Iterable[str]) -> int:
        """Remove pages, and say how many there were."""

    @abstractmethod
    def pages(self) -> Iterator[Page]:
        """Every page, all as of one moment, whatever is written meanwhile."""

    @abstractmethod
    def reindex(self) -> int:
        """Rebuild the index beside the live one and swap them. Say how many pages were lost."""

    @abstractmethod
    def _searcher(self) -> Searcher:
        """A searcher that sees the index as it is now."""

    @abstractmethod
    def _check(self) -> None:
        """Raise StorageError if the index is damaged or out of reach."""

    def problem(self) -> str | None:
        """What is wrong with the index and how to mend it, if anything is."""
        try:
            self._check()
            built_for, wanted = self._searcher().analyzer.language, self._analyzer.language
        except StorageError as error:
            return str(error)
        if built_for == wanted:
            return None
        return f"The language is set to {wanted}, but the index was built for {built_for}. {REPAIR}"

    def search(
        self,
        query: str | Query,
        page: int = 1,
        per_page: int = 10,
        snippets: bool = True,
        *,
        filters: Filters = NO_FILTERS,
        boosts: Mapping[str, float] = MappingProxyType({}),
    ) -> Found:
        request = Request(parse(query), page, per_page, snippets, filters, boosts)
        return search(request, self._searcher())

    def correct(self, query: str | Query) -> str | None:
        """The query, scope and all, with its misspelt words mended, if that has hits."""
        return spelling.correct(parse(query), self._searcher(), self.has_hits)

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        """Whether some page in the query's scope, or the page at `url`, matches every word."""
        searcher = self._searcher()
        plan = exact_plan(query, searcher.analyzer)
        return not plan.is_empty and searcher.has_match(plan, url and stored_url(url))

    def sites(self, query: Query) -> Mapping[str, int]:
        """As `Found.sites`, without partial matches."""
        searcher = self._searcher()
        return searcher.retrieve(exact_plan(query, searcher.analyzer), 0, ()).sites

    def count(self) -> int:
        return self._searcher().count()

    def get(self, url: str) -> Page | None:
        return self._searcher().get(stored_url(url))

    def title(self, url: str) -> str | None:
        """The page's title, or None if it is not in the index."""
        return self._searcher().title(stored_url(url))

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        """Keyphrases that narrow `query`, best first, each with its page's URL."""
        return keyphrases.narrowing(query, self._searcher(), limit)

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        """Keyphrases that complete `prefix` within its scope, best first."""
        return keyphrases.completing(prefix, self._searcher(), limit)
