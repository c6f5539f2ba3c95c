"""The URLs that a crawl has yet to visit, by host, and a reason for each that it will not.

A variant is a URL with a query, and its rank is the number of variants of its path before it.
Once variants hold half of a site's budget, further ones wait in order of rank, and when the
budget is used up the highest rank gives up its place. So facets cannot crowd out other paths.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from goalindex.crawl.fetch import MAX_REDIRECTS
from goalindex.crawl.reasons import NO_REASON, Code, Reason
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import CrawlSite, Sites
from goalindex.crawl.staging import Staging
from goalindex.crawl.state import UrlRecord, UrlState

_MAX_REFUSALS_KEPT = 100_000


class QueuedUrl(NamedTuple):
    url: str
    site: CrawlSite
    depth: int = 0
    source: str = ""
    hops: int = 0
    """Redirects and canonical links that were followed in a row to get here."""
    refetch: bool = False
    """Download it again, and ignore its canonical link."""
    loop: tuple[str, ...] = ()
    """The URLs that it redirects through, back to itself. One of them may set a cookie."""

    @classmethod
    def again(cls, record: UrlRecord, site: CrawlSite) -> "QueuedUrl":
        """A known URL, at the depth and from the source where it was last found."""
        return cls(record.url, site, record.depth, record.source)

    def record(self, earlier: UrlRecord | None) -> UrlRecord:
        """The URL's record, as met in this crawl."""
        return replace(
            earlier or UrlRecord(self.url, self.site.url),
            site=self.site.url,
            round=self.site.round,
            depth=self.depth,
            source=self.source,
            failure=NO_REASON,
        )


class Budget:
    """The URLs that count towards one site's crawl_max_pages."""

    def __init__(self, size: int) -> None:
        self._size, self._used = size, 0
        self._by_path = Counter[str]()
        self._variants: list[tuple[int, QueuedUrl]] = []  # a heap, with the highest rank first

    def add(self, queued: QueuedUrl) -> int:
        """Count the URL, and return its priority. The lowest is visited first."""
        rank = self._rank(queued)
        self._used += 1
        if "?" in queued.url:
            self._by_path[_path(queued)] += 1
        if rank:
            heappush(self._variants, (-rank, queued))
        return rank if self._is_crowded() else 0

    def is_full(self) -> bool:
        return self._used >= self._size

    def evict_for(self, queued: QueuedUrl) -> QueuedUrl | None:
        """The variant that gives up its place to `queued`, if one must."""
        if not self._is_crowded() or -self._variants[0][0] <= self._rank(queued):
            return None
        _, evicted = heappop(self._variants)
        self._used -= 1
        self._by_path[_path(evicted)] -= 1
        return evicted

    def _is_crowded(self) -> bool:
        return len(self._variants) > self._size / 2

    def _rank(self, queued: QueuedUrl) -> int:
        is_variant = "?" in queued.url and queued.url != queued.site.url
        return self._by_path[_path(queued)] if is_variant else 0


class Frontier:
    def __init__(
        self, due: Sequence[CrawlSite], sites: Sites, staging: Staging, settings: CrawlSettings
    ) -> None:
        self.waiting: dict[str, list[tuple[int, int, QueuedUrl]]] = {site.host: [] for site in due}
        """For each host, a heap by priority and then by arrival."""
        self._due = {site.url: site for site in due}
        self._sites, self._staging, self._settings = sites, staging, settings
        self._seen: set[str] = set()
        self._evicted: set[str] = set()
        self._arrivals = count()
        self._refused = Counter[str]()
        self._budgets = defaultdict[str, Budget](lambda: Budget(settings.crawl_max_pages))
        # Pages in the index are always visited again, so they come first in a site's budget.
        for record in staging.records.values():
            if record.indexed and (site := self._due.get(record.site)):
                self._budgets[site.url].add(QueuedUrl.again(record, site))

    def offer(
        self, url: str, linking_site: CrawlSite, depth: int, source: str, hops: int = 0
    ) -> None:
        """Queue a URL that was found, or record why it is not to be fetched."""
        if url in self._seen:
            return
        site = self._sites.of(url)
        queued = QueuedUrl(url, site or linking_site, depth, source, hops)
        if site is None:
            self._refuse(queued, Reason(Code.OUTSIDE))
        elif site.url not in self._due:
            self._seen.add(url)
        elif refusal := site.refusal(url):
            self._refuse(queued, refusal)
        elif url in self._staging.records and self._staging.records[url].indexed:
            self.enqueue(queued)
        elif limit := self._past_limit(queued):
            self._refuse(queued, limit)
        else:
            self.enqueue(queued, self._budgets[site.url].add(queued))

    def enqueue(self, queued: QueuedUrl, priority: int = 0) -> None:
        self._seen.add(queued.url)
        if queued.hops:  # the target of a redirect or a canonical link goes first
            priority = -1
        heappush(self.waiting[queued.site.host], (priority, next(self._arrivals), queued))

    def take(self, host: str) -> QueuedUrl | None:
        """The host's next URL, or None if that was evicted while it waited."""
        *_, queued = heappop(self.waiting[host])
        return None if queued.url in self._evicted else queued

    def __len__(self) -> int:
        return sum(map(len, self.waiting.values()))

    def _past_limit(self, queued: QueuedUrl) -> Reason | None:
        if queued.depth > self._settings.crawl_max_depth:
            return Reason(Code.DEPTH_LIMIT)
        if queued.hops > MAX_REDIRECTS:
            return Reason(Code.REDIRECT_LIMIT, str(MAX_REDIRECTS))
        has_room = queued.url == queued.site.url or self._make_room(queued)
        return None if has_room else Reason(Code.PAGE_LIMIT)

    def _make_room(self, queued: QueuedUrl) -> bool:
        budget = self._budgets[queued.site.url]
        if not budget.is_full():
            return True
        if evicted := budget.evict_for(queued):
            self._evicted.add(evicted.url)
            self._refuse(evicted, Reason(Code.PAGE_LIMIT))
        return evicted is not None

    def _refuse(self, queued: QueuedUrl, reason: Reason) -> None:
        earlier = self._staging.records.get(queued.url)
        indexed = bool(earlier and earlier.indexed)
        self._refused[queued.site.url] += 1
        # An endless site must not fill memory with the records of refused URLs.
        if self._refused[queued.site.url] > _MAX_REFUSALS_KEPT and not indexed:
            return
        if reason.code != Code.DEPTH_LIMIT:  # a shorter path to it may yet turn up
            self._seen.add(queued.url)
        state = UrlState.WITHDRAWN if indexed else UrlState.SKIPPED
        self._staging.put(replace(queued.record(None), state=state, reason=reason, indexed=indexed))


def _path(queued: QueuedUrl) -> str:
    return queued.url.partition("?")[0]
