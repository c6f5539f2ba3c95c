"""What every index offers, whichever back end keeps its pages."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from goalindex import keyphrases, spelling
from goalindex.analysis import analyzer_for
from goalindex.backend import Order, Searcher
from goalindex.pages import Page, stored_url
from goalindex.query import exact_plan
from goalindex.retrieval import Request, retrieve
from goalindex.search import Found, search
from goalindex.semantic.meaning import Meaning
from goaltext import Query, StorageError, parse

REPAIR = "Run `goalsearch reindex`."


class SearchIndex(ABC):
    """An index of pages. It is also a catalog for the suggestion plugin."""

    def __init__(self, language: str) -> None:
        self._analyzer = analyzer_for(language)
        self.meaning: Meaning | None = None
        """Set it to search by meaning too."""
        self.moved: Callable[[str], str | None] = lambda _: None
        """Set it to say where the URL of a page that is gone redirects to."""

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

    def _trusted_searcher(self) -> Searcher:
        """The same for small look-ups, if the back end can spare them its checks."""
        return self._searcher()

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
        **options: Any,
    ) -> Found:
        """`options` are the other fields of a `Request`."""
        request = Request(parse(query), page, per_page, snippets, **options)
        return search(request, self._searcher(), self.meaning)

    def correct(self, query: str | Query) -> str | None:
        """The query, scope and all, with its misspelt words mended, if that has hits."""
        found = retrieve(Request(parse(query)), self._searcher())
        return found.correction if found.full_matches else None

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        """Whether some page in the query's scope, or the page at `url`, matches every word."""
        searcher = self._trusted_searcher()
        plan = exact_plan(query, searcher)
        return not plan.is_empty and searcher.has_match(plan, url and stored_url(url))

    def is_misspelt(self, query: Query, url: str | None = None) -> bool:
        """Whether a query that has hits owes them to a word that is cut short, or split in two."""
        return spelling.is_forgiven(query, self._trusted_searcher(), url and stored_url(url))

    def first_hits(self, query: Query) -> Sequence[str]:
        return [hit.url for hit in self.search(query, snippets=False).hits]

    def version(self) -> object:
        """A value that is equal to an earlier one only if the pages are as they were."""
        return weakref.ref(self._searcher()), self.meaning and self.meaning.version()

    def sites(self, query: Query) -> Mapping[str, int]:
        """As `Found.sites`, without partial matches."""
        searcher = self._searcher()
        return searcher.retrieve(exact_plan(query, searcher), Order()).counts.sites

    def all_sites(self) -> Mapping[str, int]:
        """As `Found.sites`, for every page."""
        hosts = self._searcher().site_names.host_sizes
        return (len(hosts) == 1 and self.sites(parse(f"site:{next(iter(hosts))}"))) or hosts

    def count(self) -> int:
        return self._searcher().count()

    def get(self, url: str) -> Page | None:
        return self._searcher().get(stored_url(url))

    def title(self, url: str) -> str | None:
        """The page's title less the site's name, or None if it is not in the index."""
        searcher, url = self._trusted_searcher(), stored_url(url)
        title = searcher.title(url)
        return title and searcher.site_names.strip(url, title)

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        """Keyphrases that narrow `query`, best first, each with its page's URL."""
        return keyphrases.narrowing(query, self._trusted_searcher(), limit)

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        """Keyphrases that complete `prefix` within its scope, best first."""
        return keyphrases.completing(prefix, self._trusted_searcher(), limit)
