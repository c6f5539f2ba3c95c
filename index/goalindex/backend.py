"""What the search pipeline asks of a back end, which only retrieves and counts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from goalindex import keyphrases, spelling
from goalindex.occurrences import Source
from goalindex.pages import Page
from goalindex.query import Phrase, Plan
from goalindex.snippets import Body
from goalindex.titles import SiteNames
from goalstore.arrays import Array


class Counts(NamedTuple):
    total: int
    full_matches: int
    sites: Mapping[str, int]
    holders: Sequence[int]
    """For each word of the plan, how many pages of the whole index have it."""
    idfs: Sequence[float]


class Shown(NamedTuple):
    """What it takes to present a page."""

    url: str
    title: str
    section: tuple[str, str] | None
    """The heading and fragment of the section at the focus, unless that opens the page."""
    body: Body


class Candidates(Protocol):
    """The best matches of a plan by falling BM25F, then any other wanted pages that match."""

    counts: Counts
    scores: Array

    @property
    def wanted(self) -> Mapping[str, int]:
        """The place of each wanted page that matches."""

    def sources(self, places: Array, phrases: Sequence[Phrase]) -> Iterable[Source]:
        """Where `phrases` stand in the pages at these places."""

    def shown(self, places: list[int], focuses: list[int]) -> Sequence[Shown]:
        """The pages at these places. A focus is counted in tokens from the start of the body."""


class Searcher(spelling.Vocabulary, keyphrases.KeyphraseIndex, Protocol):
    """A back end's view of the index at one moment. URLs are as they are stored."""

    max_depth: int
    """How many of a query's best matches it can retrieve."""
    site_names: SiteNames

    def retrieve(self, plan: Plan, depth: int, wanted: Collection[str]) -> Candidates: ...

    def count(self) -> int: ...

    def get(self, url: str) -> Page | None: ...

    def title(self, url: str) -> str | None: ...
