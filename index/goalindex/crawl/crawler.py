"""The crawler's face: remember sites, crawl them, and say what became of each URL."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Engine

from goalindex import SearchIndex
from goalindex.crawl import review
from goalindex.crawl.ledger import Ledger
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import OUTSIDE, CrawlSite, Fault, Sites, start_url
from goalindex.crawl.store import Store
from goalindex.crawl.walk import Progress, Walk
from goalstore import schema
from goaltext import InputError


@dataclass(frozen=True)
class CrawlReport:
    sites: int
    pages: int
    """In the index from these sites, now."""
    downloaded: int
    added: int
    changed: int
    removed: int
    skipped: int
    """URLs that were met and are not in the index."""
    warnings: list[str]
    """About every remembered site, crawled this time or not."""


class Crawler:
    """Only one crawl may run at a time. The app sees to that with a lease."""

    def __init__(
        self,
        engine: Engine,
        index: SearchIndex,
        settings: CrawlSettings,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = Store(engine)
        self._index, self._settings, self._clock = index, settings, clock

    def sites(self) -> list[tuple[CrawlSite, int]]:
        """The remembered sites, each with its number of pages."""
        pages = self._store.pages_by_site()
        return [(site, pages.get(site.url, 0)) for site in self._store.sites()]

    def site(self, url: str) -> CrawlSite:
        site = self._known(CrawlSite(start_url(url)))
        if site is None:
            raise InputError(f"{url} is not a crawled site. `goalsearch crawl --list` shows those.")
        return site

    def warnings(self) -> list[str]:
        """What the last crawl of each site found amiss."""
        return [warning for site in self._store.sites() for warning in site.warnings]

    def remember(
        self, url: str, include: Sequence[str] | None = None, exclude: Sequence[str] | None = None
    ) -> CrawlSite:
        """Add a site. For one that is known, replace the start page and the patterns given."""
        site = CrawlSite(start_url(url))
        if known := self._known(site):
            if known.url != site.url:
                self._store.save_records(replace(r, site=site.url) for r in self._records(known))
            site = replace(known, url=site.url)
        site.include = site.include if include is None else tuple(filter(None, include))
        site.exclude = site.exclude if exclude is None else tuple(filter(None, exclude))
        self._store.save_site(site)
        if known and known.url != site.url:
            self._store.forget_site(known)
        return site

    def forget(self, url: str) -> int:
        """Stop crawling a site, and take its pages out of the index. Say how many there were."""
        site = self.site(url)
        records = list(self._records(site))
        removed = self._index.remove(record.url for record in records if record.indexed)
        self._store.forget_records([record.url for record in records])
        self._store.forget_site(site)
        return removed

    def crawl(self, urls: Sequence[str] = (), progress: Progress = lambda *_: None) -> CrawlReport:
        """Crawl the sites at `urls`, remembering those that are new, or else all that are known."""
        named = {self.remember(url).url for url in urls}
        sites = self._store.sites()
        due = [site for site in sites if site.url in named or not named]
        ledger = Ledger(self._store, self._index)
        for site in due:
            # What was found before an interruption is kept, unless it would be held.
            resumed = site.interrupted and not review.hold(site, ledger)
            site.round, site.interrupted = site.round + (not resumed), True
            self._store.save_site(site)
        walk = Walk(due, Sites(sites), ledger, self._settings)
        try:
            walk.run(progress)
        except KeyboardInterrupt:
            ledger.save()
            raise
        ledger.save()
        faults = self._store.faults()
        holds = {site.url: review.hold(site, ledger, faults.get(site.url)) for site in due}
        return self._finish(due, ledger, holds, walk.outages, walk.downloaded)

    def faults(self) -> dict[str, Fault]:
        """By site: those that are dead, or whose last crawl is held."""
        return self._store.faults()

    def held_site(self, url: str) -> CrawlSite:
        site = self.site(url)
        if not ((fault := self.faults().get(site.url)) and fault.is_hold):
            raise InputError(f"No crawl of {site.url} is held, so there is nothing to accept.")
        if site.interrupted:
            raise InputError(f"A newer crawl of {site.url} has begun. Let it finish first.")
        return site

    def accept(self, url: str) -> CrawlReport:
        """Apply what the site's held crawl found. Nothing is fetched."""
        site = self.held_site(url)
        return self._finish([site], Ledger(self._store, self._index), {site.url: None}, {}, 0)

    def why(self, url: str) -> str:
        """What became of a URL, as a clause."""
        url = start_url(url)
        if record := next(self._store.records(schema.crawl_urls.c.url == url), None):
            if record.indexed and self._index.title(url) is None:
                return "it was taken out of the index, and the next crawl will bring it back"
            return record.explanation + (
                f" (found by way of {record.source})" if record.source else ""
            )
        site = Sites(self._store.sites()).of(url)
        if site is None:
            return OUTSIDE
        return site.refusal(url) or "no link or sitemap that the crawler may follow has led to it"

    def skipped(self, urls: Sequence[str] = ()) -> Iterator[Record]:
        """The URLs that gave no page or failed, on the sites at `urls` or on all."""
        for site in [self.site(url) for url in urls] or self._store.sites():
            yield from (r for r in self._records(site) if r.outcome != Outcome.PAGE or r.failure)

    def _finish(
        self,
        due: Sequence[CrawlSite],
        ledger: Ledger,
        holds: Mapping[str, Fault | None],
        outages: Mapping[str, str],
        downloaded: int,
    ) -> CrawlReport:
        ledger.count_anchors()
        for site in due:
            records = ledger.answered(site)
            if holds[site.url]:
                ledger.distrust(records)
                records = [record for record in records if review.is_excluded(site, record)]
            ledger.apply(records)
        faults = {**self.faults(), **holds}
        ledger.update_anchors({url for url, fault in faults.items() if fault and fault.is_hold})
        ledger.save()
        kept = [
            record
            for site in due
            for record in self._conclude(site, ledger, holds[site.url], outages.get(site.host))
        ]
        pages = sum(record.indexed for record in kept)
        changes = ledger.added, ledger.changed, ledger.removed
        return CrawlReport(
            len(due), pages, downloaded, *changes, len(kept) - pages, self.warnings()
        )

    def _conclude(
        self, site: CrawlSite, ledger: Ledger, hold: Fault | None, outage: str | None
    ) -> list[Record]:
        """Note how the site stands, drop its stale records, and return those that are left."""
        records = [record for record in ledger.records.values() if record.site == site.url]
        stale = {r.url for r in records if r.round != site.round and not (r.indexed or outage)}
        self._store.forget_records(list(stale))
        kept = [record for record in records if record.url not in stale]
        fault = hold or review.failure(site, kept, outage)
        site.warnings = tuple(review.warnings(site, kept, fault))
        if site.interrupted and not outage:
            site.crawled = int(self._clock())
        site.interrupted = False
        self._store.save_fault(site, fault)
        self._store.save_site(site)
        return kept

    def _records(self, site: CrawlSite) -> Iterator[Record]:
        return self._store.records(schema.crawl_urls.c.site == site.url)

    def _known(self, like: CrawlSite) -> CrawlSite | None:
        same = (s for s in self._store.sites() if (s.host, s.folder) == (like.host, like.folder))
        return next(same, None)
