"""What the console asks of the crawler. Orders wait in the database until the crawl job runs.

So no request waits for a crawl or its lease, and an order outlasts a restart.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import delete, insert, select

from goalstore.database import Database
from goalstore.schema import crawl_orders
from goaltext import InputError

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler

CHECK_SECONDS = 1

Action = Literal["crawl", "accept", "forget"]
Patterns = Mapping[str, Sequence[str]]


class Order(NamedTuple):
    id: int
    action: Action
    url: str
    patterns: Patterns | None
    """The `include` and `exclude` that a site is to be crawled with from now on."""


class _NewOrders(KeyboardInterrupt):
    """Pauses a crawl as Ctrl-C does: it saves its work, and the next one resumes it."""


class Orders:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_check = 0.0

    def place(self, action: Action, url: str, patterns: Patterns | None = None) -> None:
        order = insert(crawl_orders).values(action=action, url=url, patterns=patterns)
        with self._database.writing() as connection:
            connection.execute(order)

    def waiting(self) -> list[Order]:
        with self._database.reading() as connection:
            rows = connection.execute(select(crawl_orders).order_by(crawl_orders.c.id))
            return [Order._make(row) for row in rows]

    def run(
        self, crawler: "Crawler", stale_before: float, before_batch: Callable[[], object]
    ) -> dict[str, Any]:
        """Carry out the orders or, if there are none, crawl every site. Returns a report.

        This run takes the place of the next scheduled one, so it also crawls the sites that were
        last crawled before `stale_before`. `before_batch` is called before each batch of orders.
        """
        due = set() if self.waiting() else {site.url for site, _ in crawler.sites()}
        while True:
            before_batch()
            due |= self._carry_out(crawler)
            sites = [site for site, _ in crawler.sites()]
            due |= {s.url for s in sites if s.interrupted or (s.crawled or 0) < stale_before}
            urls = [site.url for site in sites if site.url in due]
            if sites and not urls:
                return {"warnings": crawler.warnings()}
            with suppress(_NewOrders):
                return asdict(crawler.crawl(urls, self._pause_for_orders))

    def _carry_out(self, crawler: "Crawler") -> set[str]:
        """Do what the orders ask, except to crawl. Returns the sites that are to be crawled."""
        due = set()
        for order in self.waiting():
            with suppress(InputError):  # an earlier order has made this one needless
                if order.action == "crawl":
                    due.add(crawler.remember(order.url, **order.patterns or {}).url)
                elif order.action == "accept":
                    crawler.accept(order.url)
                else:
                    crawler.forget(order.url)
            with self._database.writing() as connection:
                connection.execute(delete(crawl_orders).filter_by(id=order.id))
        return due

    def _pause_for_orders(self, *_: int) -> None:
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + CHECK_SECONDS
            if self.waiting():
                raise _NewOrders
