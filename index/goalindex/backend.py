"""What the search pipeline asks of a back end, which only retrieves and counts."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct

from goalindex import keyphrases, spelling
from goalindex.occurrences import StreamPositions
from goalindex.pages import Page
from goalindex.query import Phrase, Plan
from goalindex.snippets import Body
from goalindex.titles import SiteNames
from goalindex.tuning import NO_TUNING, Tuning
from goalstore.arrays import Array

OTHER_LANGUAGE_POINTS = -6.0
_POINTS_PER_FACTOR = 4


class Order(NamedTuple):
    """Which of a plan's matches to retrieve, and what to count."""

    depth: int = 0
    wanted: Collection[str] = ()
    """Pages to retrieve if they match, wherever they stand."""
    by_date: bool = False
    tuning: Tuning = NO_TUNING
    language: str = ""
    """Pages that name another language lose points."""
    facet_dates: Sequence[datetime.date] | None = None
    """If given, count the facets, and the pages since each of these dates."""


def factor(points: Any) -> Any:
    """Points for a page's URL or language act on retrieval too, or it might never be reranked."""
    return np.exp(points / _POINTS_PER_FACTOR)


class Counts(NamedTuple):
    total: int
    full_matches: int
    sites: Mapping[str, int]
    holders: Sequence[int]
    """For each word of the plan, how many pages of the whole index have it."""
    idfs: Sequence[float]
    facets: Mapping[str, int]
    """By the terms of `pages.facets`, and by "since=DATE"."""


class Shown(Struct):
    """What it takes to present a page."""

    url: str
    title: str
    section: tuple[str, str] | None
    """The heading and fragment of the section at the focus, unless that opens the page."""
    body: Body
    type: str = ""
    date: datetime.date | None = None


class Candidates(Protocol):
    """The best matches of a plan in the order asked for, then any other wanted pages that match."""

    counts: Counts
    scores: Array
    """BM25F."""
    points: Array | None
    """For the URL and the language, if any page has some."""

    @property
    def wanted(self) -> Mapping[str, int]:
        """The place of each wanted page that matches."""

    def sources(
        self, places: Array, phrases: Sequence[Phrase]
    ) -> tuple[Array, list[StreamPositions]]:
        """For the pages at these places: their `Occurrences.bounds`, and where `phrases` stand."""

    def urls(self, places: Array) -> list[str]: ...

    def shown(self, places: Array, focuses: Sequence[int]) -> Sequence[Shown]:
        """The pages at these places. A focus is counted in tokens from the start of the body."""


class Searcher(spelling.Vocabulary, keyphrases.KeyphraseIndex, Protocol):
    """A back end's view of the index at one moment. URLs are as they are stored."""

    max_depth: int
    """How many of a query's best matches it can retrieve."""
    site_names: SiteNames
    page_languages: set[str]

    def retrieve(self, plan: Plan, order: Order) -> Candidates: ...

    def count(self) -> int: ...

    def get(self, url: str) -> Page | None: ...

    def title(self, url: str) -> str | None: ...
