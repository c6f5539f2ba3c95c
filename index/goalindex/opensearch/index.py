"""The index on OpenSearch, as its users see it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from goalindex import offers, spelling
from goalindex.analysis import analyzer_for
from goalindex.model import Found, Page
from goalindex.opensearch.cluster import Cluster
from goalindex.opensearch.documents import PAGE_FIELDS, to_page
from goalindex.opensearch.searcher import Searcher
from goalindex.opensearch.storage import Storage
from goalindex.pages import stored_url, tidy
from goalindex.problems import other_language
from goalindex.settings import IndexSettings
from goaltext import Query, StorageError, parse


class OpenSearchIndex:
    """A `SearchIndex` on the cluster at `url`. It connects when used, and again after an outage."""

    def __init__(self, url: str, settings: IndexSettings | None = None) -> None:
        self._settings = settings or IndexSettings()
        self._cluster = Cluster(url, self._settings)
        self._storage = Storage(self._cluster, self._settings)

    def add(self, pages: Iterable[Page]) -> int:
        # OpenSearch cannot roll back, so nothing is sent until every page has been read.
        with tempfile.TemporaryFile() as spool:
            urls = set()
            for page in map(tidy, pages):
                spool.write(msgspec.json.encode(page) + b"\n")
                urls.add(page.url)
            spool.seek(0)
            self._storage.add(msgspec.json.decode(line, type=Page) for line in spool)
        return len(urls)

    def remove(self, urls: Iterable[str]) -> int:
        return self._storage.remove({stored_url(url) for url in urls})

    def reindex(self) -> int:
        self._storage.rebuild()
        return 0

    def get(self, url: str) -> Page | None:
        source = self._searcher().fields(stored_url(url), PAGE_FIELDS)
        return to_page(source) if source else None

    def pages(self) -> Iterator[Page]:
        self._storage.facts()
        return self._storage.pages()

    def count(self) -> int:
        return self._searcher().count()

    def search(
        self, query: str | Query, page: int = 1, per_page: int = 10, snippets: bool = True
    ) -> Found:
        query = parse(query)
        return self._searcher().search(query, page, per_page, snippets)

    def correct(self, query: str | Query) -> str | None:
        return spelling.correct(parse(query), self._searcher(), self.has_hits)

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        return self._searcher().has_hits(query, None if url is None else stored_url(url))

    def sites(self, query: Query) -> Mapping[str, int]:
        return self._searcher().sites(query)

    def title(self, url: str) -> str | None:
        source = self._searcher().fields(stored_url(url), ["title"])
        return source["title"] if source else None

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        searcher = self._searcher()
        return offers.narrowing(query, searcher.analyzer, searcher.phrases_holding, limit)

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        return offers.completing(prefix, self._searcher().phrases_starting, limit)

    def problem(self) -> str | None:
        try:
            built_for = self._storage.facts(fresh=True).analyzer
            self.count()
        except StorageError as error:
            return str(error)
        return other_language(built_for.language, analyzer_for(self._settings.language).language)

    def _searcher(self) -> Searcher:
        return Searcher(self._cluster, self._settings.index_name, self._storage.facts())
