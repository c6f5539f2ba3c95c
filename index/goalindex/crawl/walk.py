"""Following links from the start pages: hosts side by side, one request at a time to each.

An interrupted crawl keeps no list of what was waiting. It starts again from the top, and passes
through the stored links of the pages that it has already visited.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

import httpx

from goalindex.crawl.fetching import Failure, Fetcher, Outage
from goalindex.crawl.frontier import Frontier, Lead
from goalindex.crawl.hosts import Host
from goalindex.crawl.ledger import Ledger
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import CrawlSite, Sites
from goalindex.crawl.visits import Visit
from goaltext.urls import host_and_path

MAX_HOSTS_AT_ONCE = 32
FULL_CRAWL_EVERY = 7
"""A page that goes back to an older text is not "modified since", so now and then we do not ask."""

Progress = Callable[[int, int], object]
"""Told how many URLs have been visited, and how many are known to be waiting."""


class Walk:
    def __init__(
        self, due: Sequence[CrawlSite], sites: Sites, ledger: Ledger, settings: CrawlSettings
    ) -> None:
        self.outages: dict[str, str] = {}
        """For each host that was given up, why."""
        self.visited = self.downloaded = 0
        self._due, self._sites, self._ledger = due, sites, ledger
        self._frontier = Frontier(due, sites, ledger, settings)
        tls = httpx.create_ssl_context()
        starts = {site.host: site.url for site in due}
        self._hosts = {
            host: Host(start, Fetcher(settings, tls), settings) for host, start in starts.items()
        }
        self._unmapped = list(due)
        self._pool = ThreadPoolExecutor(MAX_HOSTS_AT_ONCE, "crawl")
        self._busy: dict[Future[Any], tuple[str, Callable[[Future[Any]], None]]] = {}

    def run(self, progress: Progress) -> None:
        try:
            for site in self._due:
                self._frontier.offer(site.url, site, 0, "")
            self._drain(progress)
            self._offer_unlinked_pages()
            self._drain(progress)
            self._offer_lone_duplicates()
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
                except Outage as error:
                    self.outages[host] = str(error)
            progress(self.visited, len(self._frontier) + len(self._busy))
            self._ledger.save_if_due()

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
            host for host, leads in self._frontier.waiting.items() if leads and host not in taken
        ]

    def _start_next(self, host: str) -> None:
        if site := next((site for site in self._unmapped if site.host == host), None):
            self._unmapped.remove(site)
            mapping = self._pool.submit(self._hosts[host].sitemaps, site.url)
            self._busy[mapping] = host, partial(self._take_sitemaps, site)
            return
        if not (lead := self._frontier.take(host)):
            return
        known = self._ledger.records.get(lead.url)
        intact = known if known and not lead.afresh and self._ledger.is_intact(known) else None
        if intact and _visited_in(intact, lead.site):
            self._go_on(lead, intact)
        else:
            trusted = intact and self._trusted(intact, lead.site)
            visiting = self._pool.submit(self._hosts[host].visit, lead.url, trusted)
            self._busy[visiting] = host, partial(self._take_visit, lead)

    def _trusted(self, record: Record, site: CrawlSite) -> Record | None:
        """The record with the validators to send back. Those of a bad or held answer never are."""
        gave_page = record.outcome in (Outcome.PAGE, Outcome.DUPLICATE)
        if not (gave_page and self._ledger.is_settled(record)):
            return None
        return record if site.round % FULL_CRAWL_EVERY else replace(record, modified="")

    def _take_sitemaps(self, site: CrawlSite, result: Future[Any]) -> None:
        urls, problems = result.result()
        for url in urls:
            self._frontier.offer(url, site, 1, "a sitemap")
        for url, problem in problems.items():
            if url not in self._ledger.records or not self._ledger.records[url].indexed:
                self._ledger.put(
                    Record(url, site.url, site.round, reason=f"as a sitemap, {problem}")
                )

    def _take_visit(self, lead: Lead, result: Future[Visit | None]) -> None:
        record = lead.record(self._ledger.records.get(lead.url))
        try:
            visit = result.result()
        except Failure as error:
            self._ledger.put(record := replace(record, failure=str(error)))
            if isinstance(error, Outage):
                raise
        else:
            if visit:
                self.downloaded += visit.page is not None
                record = self._ledger.enter(record, self._vetted(lead, visit))
            else:
                self._ledger.put(record)
        self._go_on(lead, record)

    def _vetted(self, lead: Lead, visit: Visit) -> Visit:
        """`visit`, less a canonical link that leads nowhere new or cannot be believed."""
        if not (visit.page and visit.target):
            return visit
        site, path = self._sites.of(visit.target), host_and_path(visit.target)[1]
        # A common mistake in templates names the home page on every page.
        to_home = site and path == site.folder and path != host_and_path(lead.url)[1]
        believed = site and visit.target != lead.url and not (to_home or lead.afresh)
        return visit if believed else replace(visit, target="")

    def _go_on(self, lead: Lead, record: Record) -> None:
        self.visited += 1
        if record.target:
            self._frontier.offer(record.target, lead.site, lead.depth, lead.url, lead.hops + 1)
        if record.outcome != Outcome.SKIPPED:
            for url in self._ledger.follow(lead.url):
                self._frontier.offer(url, lead.site, lead.depth + 1, lead.url)

    def _offer_unlinked_pages(self) -> None:
        """A page that nothing links to any more stays for as long as it answers."""
        due = {site.url: site for site in self._due}
        for record in list(self._ledger.records.values()):
            if record.indexed and record.site in due:
                self._frontier.offer(record.url, due[record.site], record.depth, record.source)

    def _offer_lone_duplicates(self) -> None:
        """A duplicate whose original is no page, or has changed, is looked at afresh."""
        due = {site.url: site for site in self._due}
        for url, record in self._ledger.records.items():
            site = due.get(record.site)
            if site and record.outcome == Outcome.DUPLICATE and record.round == site.round:
                original = self._ledger.records.get(self._ledger.original(url))
                if not (original and original.stands_for(record)):
                    lead = Lead(url, site, record.depth, record.source, afresh=True)
                    self._frontier.enqueue(lead)


def _visited_in(record: Record, site: CrawlSite) -> bool:
    """Whether this very crawl had visited the URL before it was interrupted."""
    current = (record.site, record.round) == (site.url, site.round)
    return current and record.outcome != Outcome.SKIPPED and not record.failure
