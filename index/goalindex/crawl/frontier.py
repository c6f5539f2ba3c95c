"""The URLs that a crawl has yet to visit, by host, and a reason for each that it will not.

A variant is a URL with a query, and its rank is the number of variants of its path before it.
Once variants hold half of a site's allowance, further ones wait in order of rank, and when the
allowance is used up the highest rank gives up its place. So facets cannot crowd out other paths.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from goalindex.crawl.hosts import MAX_REDIRECTS
from goalindex.crawl.ledger import Ledger
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import OUTSIDE, CrawlSite, Sites

TOO_DEEP = "it is more links away than crawl_max_depth allows"
TOO_MANY = "its site has reached crawl_max_pages"

_MAX_REASONS = 100_000


class Lead(NamedTuple):
    url: str
    site: CrawlSite
    depth: int = 0
    source: str = ""
    hops: int = 0
    """Redirects and canonical links that were followed in a row to get here."""
    afresh: bool = False
    """Download it again, and ignore its canonical link."""

    def record(self, earlier: Record | None) -> Record:
        """The URL's record, as met in this crawl."""
        return replace(
            earlier or Record(self.url, self.site.url),
            site=self.site.url,
            round=self.site.round,
            depth=self.depth,
            source=self.source,
            failure="",
        )


class Allowance:
    """The URLs that count towards one site's crawl_max_pages."""

    def __init__(self, size: int) -> None:
        self._size, self._used = size, 0
        self._by_path = Counter[str]()
        self._variants: list[tuple[int, Lead]] = []  # a heap, with the highest rank first

    def add(self, lead: Lead) -> int:
        """Count the URL, and return its priority. The lowest is visited first."""
        rank = self._rank(lead)
        self._used += 1
        if "?" in lead.url:
            self._by_path[_path(lead)] += 1
        if rank:
            heappush(self._variants, (-rank, lead))
        return rank if self._is_crowded() else 0

    def is_full(self) -> bool:
        return self._used >= self._size

    def evict_for(self, lead: Lead) -> Lead | None:
        """The variant that gives up its place to `lead`, if one must."""
        if not self._is_crowded() or -self._variants[0][0] <= self._rank(lead):
            return None
        _, evicted = heappop(self._variants)
        self._used -= 1
        self._by_path[_path(evicted)] -= 1
        return evicted

    def _is_crowded(self) -> bool:
        return len(self._variants) > self._size / 2

    def _rank(self, lead: Lead) -> int:
        return self._by_path[_path(lead)] if "?" in lead.url and lead.url != lead.site.url else 0


class Frontier:
    def __init__(
        self, due: Sequence[CrawlSite], sites: Sites, ledger: Ledger, settings: CrawlSettings
    ) -> None:
        self.waiting: dict[str, list[tuple[int, int, Lead]]] = {site.host: [] for site in due}
        """For each host, a heap by priority and then by arrival."""
        self._due = {site.url: site for site in due}
        self._sites, self._ledger, self._settings = sites, ledger, settings
        self._settled: set[str] = set()
        self._evicted: set[str] = set()
        self._arrivals = count()
        self._refused = Counter[str]()
        self._allowances = defaultdict[str, Allowance](lambda: Allowance(settings.crawl_max_pages))
        # Pages in the index are always visited again, so they come first in a site's allowance.
        for record in ledger.records.values():
            if record.indexed and (site := self._due.get(record.site)):
                self._allowances[site.url].add(Lead(record.url, site, record.depth, record.source))

    def offer(self, url: str, finder: CrawlSite, depth: int, source: str, hops: int = 0) -> None:
        if url in self._settled:
            return
        site = self._sites.of(url)
        lead = Lead(url, site or finder, depth, source, hops)
        if site is None:
            self._refuse(lead, OUTSIDE)
        elif site.url not in self._due:
            self._settled.add(url)
        elif refusal := site.refusal(url):
            self._refuse(lead, refusal)
        elif url in self._ledger.records and self._ledger.records[url].indexed:
            self.enqueue(lead)
        elif excess := self._excess(lead):
            self._refuse(lead, excess)
        else:
            self.enqueue(lead, self._allowances[site.url].add(lead))

    def enqueue(self, lead: Lead, priority: int = 0) -> None:
        self._settled.add(lead.url)
        entry = -1 if lead.hops else priority, next(self._arrivals), lead
        heappush(self.waiting[lead.site.host], entry)

    def take(self, host: str) -> Lead | None:
        """The host's next URL, unless that has lost its place while it waited."""
        *_, lead = heappop(self.waiting[host])
        return None if lead.url in self._evicted else lead

    def __len__(self) -> int:
        return sum(map(len, self.waiting.values()))

    def _excess(self, lead: Lead) -> str | None:
        if lead.depth > self._settings.crawl_max_depth:
            return TOO_DEEP
        if lead.hops > MAX_REDIRECTS:
            return f"it is more than {MAX_REDIRECTS} redirects away"
        return None if lead.url == lead.site.url or self._make_room(lead) else TOO_MANY

    def _make_room(self, lead: Lead) -> bool:
        allowance = self._allowances[lead.site.url]
        if not allowance.is_full():
            return True
        if evicted := allowance.evict_for(lead):
            self._evicted.add(evicted.url)
            self._refuse(evicted, TOO_MANY)
        return evicted is not None

    def _refuse(self, lead: Lead, reason: str) -> None:
        earlier = self._ledger.records.get(lead.url)
        indexed = bool(earlier and earlier.indexed)
        self._refused[lead.site.url] += 1
        # An endless site must not fill memory with reasons either.
        if self._refused[lead.site.url] > _MAX_REASONS and not indexed:
            return
        if reason != TOO_DEEP:  # a shorter way to it may yet turn up
            self._settled.add(lead.url)
        outcome = Outcome.WITHDRAWN if indexed else Outcome.SKIPPED
        self._ledger.put(
            replace(lead.record(None), outcome=outcome, reason=reason, indexed=indexed)
        )


def _path(lead: Lead) -> str:
    return lead.url.partition("?")[0]
