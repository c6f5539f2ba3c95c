"""What the crawler knows about each URL, and how that is stored.

The database is the log's too, so every transaction here is short.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Table, bindparam, delete, func, insert, select

from goalindex.crawl.reasons import NO_REASON, Code, Reason, SiteProblem
from goalindex.crawl.sites import CrawlSite
from goalindex.pages import Page, stored_url
from goalstore.database import Database, batched
from goalstore.refreshing import Refresher
from goalstore.schema import crawl_links, crawl_moves, crawl_pending, crawl_sites, crawl_urls, meta

PATIENCE_SECONDS = 0.25
"""How long a request waits for `Redirects` to be read again."""
ROWS_PER_STEP = 500

_LINKS_OF = select(crawl_links.c.links).where(crawl_links.c.url == bindparam("url"))
_PENDING_PAGE = select(crawl_pending.c.page).where(crawl_pending.c.url == bindparam("url"))

T = TypeVar("T")
Links = Mapping[str, str]
"""Canonical URLs, each with its link's text if that says something about the page."""


class UrlState(StrEnum):
    PAGE = "page"
    DUPLICATE = "duplicate"
    """The same page as its `target`."""
    REDIRECT = "redirect"
    MISSING = "missing"
    """No page came. A broken server can look like this too."""
    WITHDRAWN = "withdrawn"
    """The site or the operator keeps it out: by noindex, robots.txt, a 410 or a pattern."""
    SKIPPED = "skipped"
    """It was not fetched."""


@dataclass(frozen=True, slots=True)
class UrlRecord:
    url: str
    site: str
    """The site that it belongs to or, if none, the one that links to it."""
    round: int = 0
    """The number of that site's last crawl to come across it."""
    depth: int = 0
    source: str = ""
    """The page that led to it."""
    state: UrlState = UrlState.SKIPPED
    reason: Reason = NO_REASON
    """Why it is no page, or why its page lacks text."""
    failure: Reason = NO_REASON
    """Why the last request failed. The other fields then describe the request before it."""
    target: str = ""
    """Where it redirects, or the page that it duplicates."""
    etag: str = ""
    modified: str = ""
    """With `etag`, the validators for a conditional request."""
    digest: str = ""
    """Of its text. A URL that is a duplicate by its canonical link or as a twin has none."""
    anchors: str = ""
    """The digest of the anchor texts that it was indexed with."""
    indexed: bool = False
    """The crawler has put it in the index and not yet taken it out."""

    def is_original_of(self, duplicate: "UrlRecord") -> bool:
        return self.state == UrlState.PAGE and duplicate.digest in ("", self.digest)

    @property
    def explanation(self) -> str:
        if self.failure:
            return str(self.failure) + ("; its page stays in the index" if self.indexed else "")
        if self.state == UrlState.PAGE:
            where = "it is in the index" if self.indexed else "its crawl is unfinished or held"
            return f"{where}, but {self.reason}" if self.reason else where
        return str(self.reason) + ("; its page stays for now" if self.indexed else "")

    @property
    def general_explanation(self) -> str:
        """Without the URL that it names, so that records can be counted by it."""
        text = self.explanation
        return text.replace(self.target, "another URL") if self.target else text


class CrawlStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sites(self) -> list[CrawlSite]:
        return [msgspec.convert(row, CrawlSite) for row in self._rows(crawl_sites)]

    def faults(self) -> dict[str, SiteProblem]:
        """By site: those that are dead, or whose last crawl is held."""
        return {site.url: site.fault for site in self.sites() if site.fault}

    def save_site(self, site: CrawlSite) -> None:
        self._put(crawl_sites, [msgspec.to_builtins(site)])

    def forget_site(self, site: CrawlSite) -> None:
        self._drop(crawl_sites, [site.url])

    def record(self, url: str) -> UrlRecord | None:
        return next(map(_record_of, self._rows(crawl_urls, crawl_urls.c.url == url)), None)

    def records(self, site: CrawlSite | None = None) -> Iterator[UrlRecord]:
        conditions = [crawl_urls.c.site == site.url] if site else []
        return map(_record_of, self._rows(crawl_urls, *conditions))

    def records_like(self, urls: Iterable[str], digest: str) -> Iterator[UrlRecord]:
        """Those at `urls`, and those with this text."""
        same_text = crawl_urls.c.digest.in_([digest] if digest else [])
        return map(_record_of, self._rows(crawl_urls, crawl_urls.c.url.in_(urls) | same_text))

    def forget_validators_if_relabelled(self, rules: Sequence[str]) -> None:
        """If the setting `url_labels` has changed, have every page downloaded again."""
        now, stored = "\n".join(rules), meta.c.name == "url_labels"
        with self._database.writing() as connection:
            if now != (connection.scalar(select(meta.c.value).where(stored)) or ""):
                connection.execute(delete(meta).where(stored))
                connection.execute(insert(meta).values(name="url_labels", value=now))
                connection.execute(crawl_urls.update().values(etag="", modified=""))

    def save_records(self, records: Iterable[UrlRecord]) -> None:
        self._put(crawl_urls, map(_row_of, records))

    def forget_records(self, urls: list[str]) -> None:
        for table in (crawl_pending, crawl_links, crawl_urls):
            self._drop(table, urls)

    def save_moves(self, targets: Mapping[str, str]) -> None:
        self._put(crawl_moves, ({"url": url, "target": to} for url, to in targets.items()))

    def pages_by_site(self) -> dict[str, int]:
        columns = crawl_urls.c
        counts = select(columns.site, func.count()).where(columns.indexed).group_by(columns.site)
        with self._database.reading() as connection:
            return dict(connection.execute(counts).all())

    def links(self, url: str) -> Links:
        with self._database.reading() as connection:
            packed = connection.scalar(_LINKS_OF, {"url": url})
        return _unpacked(packed, dict[str, str]) if packed else {}

    def save_links(self, links: Mapping[str, Links]) -> None:
        rows = ({"url": url, "links": _packed(found)} for url, found in links.items())
        self._put(crawl_links, rows)

    def pending_urls(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(crawl_pending.c.url)))

    def pending_page(self, url: str) -> Page | None:
        with self._database.reading() as connection:
            packed = connection.scalar(_PENDING_PAGE, {"url": url})
        return _unpacked(packed, Page) if packed else None

    def save_pending(self, pages: Mapping[str, Page | None]) -> None:
        """None says that the URL has no pending page any more."""
        self._drop(crawl_pending, (url for url, page in pages.items() if not page))
        rows = ({"url": url, "page": _packed(page)} for url, page in pages.items() if page)
        self._put(crawl_pending, rows)

    def _rows(self, table: Table, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
        """In order of URL, by keyset pagination."""
        names, last = [str(column.name) for column in table.c], ""
        while True:
            step = select(table).where(table.c.url > last, *conditions).order_by(table.c.url)
            with self._database.reading() as connection:
                rows = connection.execute(step.limit(10 * ROWS_PER_STEP)).all()
            if not rows:
                return
            yield from (dict(zip(names, row, strict=True)) for row in rows)
            last = rows[-1].url

    def _put(self, table: Table, rows: Iterable[dict[str, Any]]) -> None:
        for step in batched(rows, ROWS_PER_STEP):
            urls = [row["url"] for row in step]
            with self._database.writing() as connection:
                connection.execute(delete(table).where(table.c.url.in_(urls)))
                connection.execute(insert(table), step)

    def _drop(self, table: Table, urls: Iterable[str]) -> None:
        for step in batched(urls, ROWS_PER_STEP):
            with self._database.writing() as connection:
                connection.execute(delete(table).where(table.c.url.in_(step)))


def _row_of(record: UrlRecord) -> dict[str, Any]:
    row: dict[str, Any] = msgspec.to_builtins(record)
    for name in ("reason", "failure"):
        row[name], row[f"{name}_detail"] = row[name]["code"], row[name]["detail"]
    return row


def _record_of(row: dict[str, Any]) -> UrlRecord:
    for name in ("reason", "failure"):
        row[name] = Reason(Code(row[name]), row.pop(f"{name}_detail"))
    return msgspec.convert(row, UrlRecord)


def _packed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


def _unpacked(packed: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(zlib.decompress(packed), type=kind)


class Redirects:
    """A worker's copy of where pages have moved. It is read again after the index has changed."""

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
