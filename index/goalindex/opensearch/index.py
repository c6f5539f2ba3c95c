"""The index on OpenSearch, as its users see it."""

import tempfile
from collections.abc import Iterable, Iterator

import msgspec

from goalindex.analysis import analyzer_for
from goalindex.answering import Answering
from goalindex.model import Page
from goalindex.opensearch.cluster import Cluster
from goalindex.opensearch.searcher import Searcher
from goalindex.opensearch.storage import Storage
from goalindex.pages import stored_url, tidy
from goalindex.problems import other_language
from goalindex.settings import IndexSettings
from goaltext import StorageError


class OpenSearchIndex(Answering):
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

    def pages(self) -> Iterator[Page]:
        self._storage.facts()
        return self._storage.pages()

    def problem(self) -> str | None:
        try:
            built_for = self._storage.facts(fresh=True).analyzer
            self.count()
        except StorageError as error:
            return str(error)
        return other_language(built_for.language, analyzer_for(self._settings.language).language)

    def _searcher(self) -> Searcher:
        return Searcher(self._cluster, self._settings.index_name, self._storage.facts())
