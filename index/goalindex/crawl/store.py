"""The crawler's memory. It shares a database with the log, so its transactions are short."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import islice
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
)

from goalindex.crawl.records import Links, Record
from goalindex.crawl.sites import CrawlSite, Fault
from goalindex.pages import Page
from goalstore import schema

ROWS_PER_STEP = 500

T = TypeVar("T")

_LINKS_OF = select(schema.crawl_links.c.links).where(schema.crawl_links.c.url == bindparam("url"))
_PENDING_PAGE = select(schema.crawl_pending.c.page).where(
    schema.crawl_pending.c.url == bindparam("url")
)


def read_faults(connection: Connection) -> list[Fault]:
    """Writes nothing, so that a status can be had from a database that is locked or full."""
    rows = connection.execute(select(schema.crawl_faults).order_by(schema.crawl_faults.c.url))
    return [msgspec.convert(row, Fault, from_attributes=True) for row in rows]


class Store:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sites(self) -> list[CrawlSite]:
        return [msgspec.convert(row, CrawlSite) for row in self._rows(schema.crawl_sites)]

    def save_site(self, site: CrawlSite) -> None:
        self._put(schema.crawl_sites, [asdict(site)])

    def forget_site(self, site: CrawlSite) -> None:
        self._drop(schema.crawl_faults, [site.url])
        self._drop(schema.crawl_sites, [site.url])

    def faults(self) -> dict[str, Fault]:
        with self._engine.connect() as connection:
            return {fault.url: fault for fault in read_faults(connection)}

    def save_fault(self, site: CrawlSite, fault: Fault | None) -> None:
        if fault:
            self._put(schema.crawl_faults, [msgspec.to_builtins(fault)])
        else:
            self._drop(schema.crawl_faults, [site.url])

    def records(self, *conditions: ColumnElement[bool]) -> Iterator[Record]:
        return (msgspec.convert(row, Record) for row in self._rows(schema.crawl_urls, *conditions))

    def save_records(self, records: Iterable[Record]) -> None:
        self._put(schema.crawl_urls, map(msgspec.to_builtins, records))

    def forget_records(self, urls: list[str]) -> None:
        self._drop(schema.crawl_pending, urls)
        self._drop(schema.crawl_links, urls)
        self._drop(schema.crawl_urls, urls)

    def pages_by_site(self) -> dict[str, int]:
        columns = schema.crawl_urls.c
        counts = select(columns.site, func.count()).where(columns.indexed).group_by(columns.site)
        with self._engine.connect() as connection:
            return {row[0]: row[1] for row in connection.execute(counts)}

    def links(self, url: str) -> Links:
        with self._engine.connect() as connection:
            packed = connection.scalar(_LINKS_OF, {"url": url})
        return msgspec.json.decode(zlib.decompress(packed), type=dict[str, str]) if packed else {}

    def save_links(self, links: Mapping[str, Links]) -> None:
        rows = ({"url": url, "links": _packed(found)} for url, found in links.items())
        self._put(schema.crawl_links, rows)

    def pending_urls(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(select(schema.crawl_pending.c.url)))

    def pending_page(self, url: str) -> Page | None:
        with self._engine.connect() as connection:
            packed = connection.scalar(_PENDING_PAGE, {"url": url})
        return msgspec.json.decode(zlib.decompress(packed), type=Page) if packed else None

    def save_pending(self, pages: Mapping[str, Page | None]) -> None:
        """None says that the URL has no pending page any more."""
        self._drop(schema.crawl_pending, (url for url, page in pages.items() if not page))
        rows = ({"url": url, "page": _packed(page)} for url, page in pages.items() if page)
        self._put(schema.crawl_pending, rows)

    def _rows(self, table: Table, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
        last = ""
        while True:
            step = select(table).where(table.c.url > last, *conditions).order_by(table.c.url)
            with self._engine.connect() as connection:
                rows = connection.execute(step.limit(10 * ROWS_PER_STEP)).all()
            if not rows:
                return
            names = [str(column.name) for column in table.c]
            yield from (dict(zip(names, row, strict=True)) for row in rows)
            last = rows[-1].url

    def _put(self, table: Table, rows: Iterable[dict[str, Any]]) -> None:
        for step in _steps(rows):
            with self._engine.begin() as connection:
                connection.execute(
                    delete(table).where(table.c.url.in_([row["url"] for row in step]))
                )
                connection.execute(insert(table), step)

    def _drop(self, table: Table, urls: Iterable[str]) -> None:
        for step in _steps(urls):
            with self._engine.begin() as connection:
                connection.execute(delete(table).where(table.c.url.in_(step)))


def _packed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


def _steps(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while step := list(islice(remaining, ROWS_PER_STEP)):
        yield step
