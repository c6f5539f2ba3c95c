"""What goes into an index and what comes out, wherever the index lives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from msgspec import Struct

from goaltext import Query


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str = ""
    body: str = ""
    headings: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    """The texts of links to this page from other pages."""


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
    """Hits per host or, where all pages share one host, per section. Keys suit `site:`."""
    page: int
    """The page of results that `hits` is: the nearest that exists to the one asked for."""
    last_page: int


class SearchIndex(Protocol):
    """An index of pages. It is also a catalog for the suggestion plugin."""

    def add(self, pages: Iterable[Page]) -> int:
        """Add or replace pages, and say how many. If `pages` raises, nothing changes."""

    def remove(self, urls: Iterable[str]) -> int:
        """Remove pages, and say how many there were."""

    def get(self, url: str) -> Page | None: ...

    def pages(self) -> Iterator[Page]:
        """Every page, all as of one moment, whatever is written meanwhile."""

    def count(self) -> int: ...

    def search(
        self, query: str | Query, page: int = 1, per_page: int = 10, snippets: bool = True
    ) -> Found: ...

    def correct(self, query: str | Query) -> str | None:
        """The query, scope and all, with its misspelt words mended, if that has hits."""

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        """Whether some page in the query's scope, or the page at `url`, matches every word."""

    def sites(self, query: Query) -> Mapping[str, int]:
        """As `Found.sites`, without partial matches."""

    def title(self, url: str) -> str | None:
        """The page's title, or None if it is not in the index."""

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        """Title and heading phrases that narrow `query`, best first, each with its page's URL."""

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        """Title and heading phrases that complete `prefix` within its scope, best first."""

    def reindex(self) -> int:
        """Rebuild the index beside the live one and swap them. Say how many pages were lost."""

    def problem(self) -> str | None:
        """What is wrong with the index and how to mend it, if anything is."""
