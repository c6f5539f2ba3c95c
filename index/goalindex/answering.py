"""The reading half of every index, on the few things that its searcher must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from goalindex import spelling
from goalindex.analysis import Analyzer
from goalindex.model import Found, Page
from goalindex.phrases import offers
from goaltext import Query, Scope, parse


class Searching(spelling.Vocabulary, Protocol):
    analyzer: Analyzer

    def search(self, query: Query, page: int, per_page: int, with_snippets: bool) -> Found: ...

    def has_hits(self, query: Query, url: str | None) -> bool: ...

    def sites(self, query: Query) -> Mapping[str, int]: ...

    def count(self) -> int: ...

    def get(self, url: str) -> Page | None: ...

    def title(self, url: str) -> str | None: ...

    def phrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterable[tuple[str, str]]:
        """The phrases in `scope` that hold all these terms, best first, each with its URL."""

    def phrases_starting(self, key: str, scope: Scope) -> Iterable[str]:
        """The phrases in `scope` in which some word may start `key`, best first."""


class Answering(ABC):
    """See `SearchIndex` for what each method promises."""

    @abstractmethod
    def _searcher(self) -> Searching:
        """A searcher that sees the index as it is now."""

    def search(
        self, query: str | Query, page: int = 1, per_page: int = 10, snippets: bool = True
    ) -> Found:
        query = parse(query)
        return self._searcher().search(query, page, per_page, snippets)

    def correct(self, query: str | Query) -> str | None:
        return spelling.correct(parse(query), self._searcher(), self.has_hits)

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        return self._searcher().has_hits(query, url)

    def sites(self, query: Query) -> Mapping[str, int]:
        return self._searcher().sites(query)

    def count(self) -> int:
        return self._searcher().count()

    def get(self, url: str) -> Page | None:
        return self._searcher().get(url)

    def title(self, url: str) -> str | None:
        return self._searcher().title(url)

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        searcher = self._searcher()
        return offers.narrowing(query, searcher.analyzer, searcher.phrases_holding, limit)

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        return offers.completing(prefix, self._searcher().phrases_starting, limit)
