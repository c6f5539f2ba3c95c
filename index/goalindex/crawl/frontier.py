"""The URLs that a crawl has yet to visit, by host, and a reason for each that it will not."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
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


class Frontier:
    def __init__(
        self, due: Sequence[CrawlSite], sites: Sites, ledger: Ledger, settings: CrawlSettings
    ) -> None:
        self.waiting: dict[str, deque[Lead]] = {site.host: deque() for site in due}
        self._due = {site.url for site in due}
        self._sites, self._ledger, self._settings = sites, ledger, settings
        self._settled: set[str] = set()
        # Pages in the index are always visited again, so they come first in a site's allowance.
        self._admitted = Counter(r.site for r in ledger.records.values() if r.indexed)
        self._refused = Counter[str]()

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
            self._admit(lead)
        elif excess := self._excess(lead):
            self._refuse(lead, excess)
        else:
            self._admitted[site.url] += 1
            self._admit(lead)

    def __len__(self) -> int:
        return sum(map(len, self.waiting.values()))

    def _excess(self, lead: Lead) -> str | None:
        if lead.depth > self._settings.crawl_max_depth:
            return TOO_DEEP
        if lead.hops > MAX_REDIRECTS:
            return f"it is more than {MAX_REDIRECTS} redirects away"
        full = self._admitted[lead.site.url] >= self._settings.crawl_max_pages
        return TOO_MANY if full and lead.url != lead.site.url else None

    def _admit(self, lead: Lead) -> None:
        self._settled.add(lead.url)
        queue = self.waiting[lead.site.host]
        (queue.appendleft if lead.hops else queue.append)(lead)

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
