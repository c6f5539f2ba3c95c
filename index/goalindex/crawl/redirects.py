"""Where pages have moved, as the crawler saw it."""

from collections.abc import Callable

from sqlalchemy import select

from goalindex.pages import stored_url
from goalstore.database import Database
from goalstore.refreshing import Refresher
from goalstore.schema import crawl_moves, crawl_urls

PATIENCE_SECONDS = 0.25


class Redirects:
    """A worker's copy. It is read again when first asked after the index has changed."""

    def __init__(self, database: Database, index_version: Callable[[], object]) -> None:
        self._database, self._index_version = database, index_version
        self._version: object = None
        self._targets: dict[str, str] = {}
        self._refresher = Refresher(self._read)

    def target(self, url: str) -> str | None:
        if self._version != self._index_version():
            self._refresher.require(0, PATIENCE_SECONDS)
        return self._targets.get(stored_url(url))

    def _read(self) -> None:
        version = self._index_version()
        # An imported log may name URLs that redirected before the first crawl.
        current = select(*crawl_urls.c["url", "target"]).where(crawl_urls.c.target != "")
        with self._database.reading() as connection:
            rows = [*connection.execute(select(crawl_moves)), *connection.execute(current)]
        self._targets, self._version = {row.url: row.target for row in rows}, version
