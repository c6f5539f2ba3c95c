"""Following links from the start pages: hosts side by side, one request at a time to each.

An interrupted crawl keeps no list of what was waiting. It starts again from the top, and passes
through the stored links of the pages that it has already visited.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

from goalindex.crawl.fetch import FetchFailed, HostDown, trusted_authorities
from goalindex.crawl.frontier import Frontier, QueuedUrl
from goalindex.crawl.host import Host
from goalindex.crawl.reasons import Reason
from goalindex.crawl.response import Visit
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import CrawlSite, Sites
from goalindex.crawl.staging import Staging
from goalindex.crawl.state import UrlRecord, UrlState

MAX_HOSTS_AT_ONCE = 32
FULL_CRAWL_EVERY = 7
"""Every nth crawl sends no If-Modified-Since, as that misses a page that was rolled back."""

Progress = Callable[[int, int], object]
"""Told how many URLs have been visited, and how many are known to be waiting."""


class Traversal:
    def __init__(
        self, due: Sequence[CrawlSite], sites: Sites, staging: Staging, settings: CrawlSettings
    ) -> None:
        self.outages: dict[str, Reason] = {}
        """For each host that was given up, why."""
        self.visited = self.downloaded = 0
        self._due = {site.url: site for site in due}
        self._sites, self._staging = sites, staging
        self._frontier = Frontier(due, sites, staging, settings)
        tls = trusted_authorities()
        by_host = {site.host: site for site in due}
        self._hosts = {host: Host(site, settings, tls) for host, site in by_host.items()}
        self._sitemaps_unread = list(due)
        self._pool = ThreadPoolExecutor(MAX_HOSTS_AT_ONCE, "crawl")
        self._busy: dict[Future[Any], tuple[str, Callable[[Future[Any]], None]]] = {}
        """For each request under way, its host and the method that takes its result."""

    def run(self, progress: Progress) -> None:
        try:
            for site in self._due.values():
                self._frontier.offer(site.url, site, 0, "")
            self._drain(progress)
            self._offer_unlinked_pages()
            self._drain(progress)
            self._refetch_orphan_duplicates()
            self._drain(progress)
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
            for host in self._hosts.values():
                host.close()

    def _drain(self, progress: Progress) -> None:
        while self._dispatch():
            for future in wait(self._busy, return_when=FIRST_COMPLETED).done:
                host, take = self._busy.pop(future)
                try:
                    take(future)
                except FetchFailed as error:  # a HostDown, or a site's own robots.txt failed
                    self.outages[host] = error.reason
            progress(self.visited, len(self._frontier) + len(self._busy))
            self._staging.save_if_due()

    def _dispatch(self) -> bool:
        """Give every idle host something to do. Say whether any is busy."""
        while idle := self._idle_with_work():
            for host in idle:
                self._start_next(host)
        return bool(self._busy)

    def _idle_with_work(self) -> list[str]:
        for host in self.outages:
            self._frontier.waiting[host].clear()
        taken = {host for host, _ in self._busy.values()}
        return [
            host for host, queue in self._frontier.waiting.items() if queue and host not in taken
        ]

    def _start_next(self, host: str) -> None:
        if site := next((site for site in self._sitemaps_unread if site.host == host), None):
            self._sitemaps_unread.remove(site)
            reading = self._pool.submit(self._hosts[host].sitemap_urls, site.url)
            self._busy[reading] = host, partial(self._take_sitemaps, site)
            return
        if not (queued := self._frontier.take(host)):
            return
        known = self._staging.records.get(queued.url)
        anew = queued.refetch or queued.loop
        usable = known if known and not anew and self._staging.has_page(known) else None
        if usable and _visited_in(usable, queued.site):
            self._follow_links(queued, usable)
        else:
            earlier = usable and self._with_validators(usable, queued.site)
            visit, indexed = self._hosts[host].visit, bool(known and known.indexed)
            visiting = self._pool.submit(visit, queued.url, earlier, indexed, queued.loop)
            self._busy[visiting] = host, partial(self._take_visit, queued)

    def _with_validators(self, record: UrlRecord, site: CrawlSite) -> UrlRecord | None:
        """The record for a conditional request. An error or a held page must be fetched whole."""
        gave_page = record.state in (UrlState.PAGE, UrlState.DUPLICATE)
        if not (gave_page and self._staging.is_applied(record)):
            return None
        return record if site.round % FULL_CRAWL_EVERY else replace(record, modified="")

    def _take_sitemaps(self, site: CrawlSite, result: Future[Any]) -> None:
        urls, problems = result.result()
        for url in urls:
            self._frontier.offer(url, site, 1, "a sitemap")
        for url, problem in problems.items():
            if url not in self._staging.records or not self._staging.records[url].indexed:
                self._staging.put(UrlRecord(url, site.url, site.round, reason=problem))

    def _take_visit(self, queued: QueuedUrl, result: Future[Visit | None]) -> None:
        record = queued.record(self._staging.records.get(queued.url))
        try:
            visit = result.result()
        except FetchFailed as error:
            record = replace(record, failure=error.reason)
            self._staging.put(record)
            if isinstance(error, HostDown):
                raise
        else:
            if visit:
                self.downloaded += visit.page is not None
                trusted = not queued.refetch and self._sites.trusts_canonical(
                    queued.url, visit.target
                )
                record = self._staging.add_visit(record, visit, trusted)
            else:
                self._staging.put(record)
        if not queued.loop:
            self._retry_redirect_loop(queued)
        self._follow_links(queued, record)

    def _retry_redirect_loop(self, queued: QueuedUrl) -> None:
        """The loop may only want a cookie, and those last for one visit. So follow it in one."""
        loop = self._staging.redirect_loop(queued.url)
        if all(self._may_fetch(url, queued.site) for url in loop):
            for url in loop:
                again = QueuedUrl.again(self._staging.records[url], queued.site)
                self._frontier.enqueue(again._replace(loop=loop))

    def _may_fetch(self, url: str, site: CrawlSite) -> bool:
        return self._sites.of(url) is site and not site.refusal(url)

    def _follow_links(self, queued: QueuedUrl, record: UrlRecord) -> None:
        self.visited += 1
        if record.target:
            self._frontier.offer(
                record.target, queued.site, queued.depth, queued.url, queued.hops + 1
            )
        if record.state != UrlState.SKIPPED:
            for url in self._staging.follow(queued.url):
                self._frontier.offer(url, queued.site, queued.depth + 1, queued.url)

    def _offer_unlinked_pages(self) -> None:
        """A page that nothing links to any more stays for as long as it answers."""
        for record in list(self._staging.records.values()):
            if record.indexed and (site := self._due.get(record.site)):
                self._frontier.offer(record.url, site, record.depth, record.source)

    def _refetch_orphan_duplicates(self) -> None:
        """A duplicate whose original is no page, or has changed, is downloaded again."""
        for url, record in self._staging.records.items():
            site = self._due.get(record.site)
            if site and record.state == UrlState.DUPLICATE and record.round == site.round:
                original = self._staging.records.get(self._staging.original(url))
                if not (original and original.is_original_of(record)):
                    self._frontier.enqueue(QueuedUrl.again(record, site)._replace(refetch=True))


def _visited_in(record: UrlRecord, site: CrawlSite) -> bool:
    """Whether this very crawl had visited the URL before it was interrupted."""
    current = (record.site, record.round) == (site.url, site.round)
    return current and record.state != UrlState.SKIPPED and not record.failure
