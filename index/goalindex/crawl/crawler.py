"""The crawler's interface: remember sites, crawl them, and say what became of each URL.

A crawl is a `Traversal` that gathers its changes in `Staging`. Then `review` decides, site by
site, whether those are applied to the index or held.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from goalindex import SearchIndex
from goalindex.crawl import review
from goalindex.crawl.fetch import MAX_REDIRECTS, FetchFailed, trusted_authorities
from goalindex.crawl.frontier import QueuedUrl
from goalindex.crawl.host import Host
from goalindex.crawl.reasons import Reason, SiteProblem
from goalindex.crawl.response import Visit
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.similarity import twin_urls
from goalindex.crawl.sites import CrawlSite, Sites, start_url
from goalindex.crawl.staging import Staging, text_digest
from goalindex.crawl.state import CrawlStore, UrlRecord, UrlState
from goalindex.crawl.traversal import Progress, Traversal
from goalstore.database import Database
from goaltext import InputError
from goaltext.urls import host_and_path


@dataclass(frozen=True)
class CrawlReport:
    sites: int
    pages: int
    """How many of their pages the index now holds."""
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
        database: Database,
        index: SearchIndex,
        settings: CrawlSettings,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = CrawlStore(database)
        self._index, self._settings, self._clock = index, settings, clock

    def sites(self) -> list[tuple[CrawlSite, int]]:
        """The remembered sites, each with its number of pages."""
        pages = self._store.pages_by_site()
        return [(site, pages.get(site.url, 0)) for site in self._store.sites()]

    def site(self, url: str) -> CrawlSite:
        site = self._known(start_url(url))
        if site is None:
            raise InputError(f"{url} is not a crawled site. `goalsearch crawl --list` shows those.")
        return site

    def is_inner_page(self, url: str) -> bool:
        """Whether `url` lies within a remembered site, and is neither its start nor its folder."""
        url = start_url(url)
        site, path = Sites(self._store.sites()).of(url), host_and_path(url)[1]
        if site is None or url == site.url:
            return False
        return "?" in url or f"{path.rstrip('/')}/" != site.folder

    def warnings(self) -> list[str]:
        """What the last crawl of each site found wrong."""
        return [str(problem) for site in self._store.sites() for problem in site.problems]

    def remember(
        self, url: str, include: Sequence[str] | None = None, exclude: Sequence[str] | None = None
    ) -> CrawlSite:
        """Add a site. For one that is known, replace the start page and the patterns given."""
        url = start_url(url)
        site = known = self._known(url) or CrawlSite(url)
        if known.url != url:
            self._store.save_records(replace(r, site=url) for r in self._store.records(known))
            site = replace(known, url=url, problems=())
        site.include = site.include if include is None else tuple(filter(None, include))
        site.exclude = site.exclude if exclude is None else tuple(filter(None, exclude))
        self._store.save_site(site)
        if known.url != url:
            self._store.forget_site(known)
        return site

    def forget(self, url: str) -> int:
        """Stop crawling a site, and take its pages out of the index. Say how many there were."""
        site = self.site(url)
        records = list(self._store.records(site))
        removed = self._index.remove(record.url for record in records if record.indexed)
        self._store.forget_records([record.url for record in records])
        self._store.forget_site(site)
        return removed

    def crawl(self, urls: Sequence[str] = (), progress: Progress = lambda *_: None) -> CrawlReport:
        """Crawl the sites at `urls`, remembering those that are new, or else all that are known."""
        named = {self.remember(url).url for url in urls}
        sites = self._store.sites()
        due = [site for site in sites if site.url in named or not named]
        self._store.forget_validators_if_relabelled(self._settings.url_labels)
        staging = self._staging()
        for site in due:
            # What was found before an interruption is kept, unless it would be held.
            resumed = site.interrupted and not review.hold(site, staging, earlier=None)
            if not resumed:
                site.round += 1
            site.interrupted = True
            self._store.save_site(site)
        traversal = Traversal(due, Sites(sites), staging, self._settings)
        try:
            traversal.run(progress)
        except KeyboardInterrupt:
            staging.save()
            raise
        staging.save()
        holds = {site.url: review.hold(site, staging, site.fault) for site in due}
        return self._finish(due, staging, holds, traversal.outages, traversal.downloaded)

    def refresh(self, url: str) -> UrlRecord:
        """Fetch one page now, and update or remove it. This needs no lease, and is never held.

        Redirects are followed within the sites, and the last URL's record is returned. If that
        has a `failure`, the index is as it was. A URL that no crawl would fetch is an InputError.
        """
        url, sites = start_url(url), Sites(self._store.sites())
        if refusal := sites.refusal(url):
            raise InputError(f"{url} cannot be refreshed: {refusal}.")
        trail: list[str] = []
        for _ in range(MAX_REDIRECTS + 1):
            site = sites.of(url)
            assert site  # as the URL was not refused
            record, loop = self._current_record(url, site), trail if url in trail else ()
            try:
                with closing(Host(site, self._settings, trusted_authorities())) as host:
                    visit = host.visit(url, None, record.indexed, loop)
            except FetchFailed as error:
                record = replace(record, failure=error.reason)
                self._store.save_records([record])
                break
            assert visit  # as the request was not conditional
            trail.append(url)
            record = self._apply_visit(record, visit, sites)
            if record.state != UrlState.REDIRECT or sites.refusal(record.target):
                break
            url = record.target
        return record

    def faults(self) -> dict[str, SiteProblem]:
        """By site: those that are dead, or whose last crawl is held."""
        return self._store.faults()

    def held_site(self, url: str) -> CrawlSite:
        site = self.site(url)
        if not (site.fault and site.fault.is_hold):
            raise InputError(f"No crawl of {site.url} is held, so there is nothing to accept.")
        if site.interrupted:
            raise InputError(f"A newer crawl of {site.url} has begun. Let it finish first.")
        return site

    def accept(self, url: str) -> CrawlReport:
        """Apply what the site's held crawl found. Nothing is fetched."""
        site = self.held_site(url)
        return self._finish([site], self._staging(), {site.url: None}, {}, 0)

    def why(self, url: str) -> str:
        """What became of a URL, as a clause."""
        url = start_url(url)
        if record := self._store.record(url):
            if record.indexed and self._index.title(url) is None:
                return "it was taken out of the index, and the next crawl will bring it back"
            source = f" (found by way of {record.source})" if record.source else ""
            return record.explanation + source
        refusal = Sites(self._store.sites()).refusal(url)
        return str(refusal or "no link or sitemap that the crawler may follow has led to it")

    def skipped(self, urls: Sequence[str] = ()) -> Iterator[UrlRecord]:
        """The URLs that gave no page or no text, or failed, on the sites at `urls` or on all."""
        for site in [self.site(url) for url in urls] or self._store.sites():
            records = self._store.records(site)
            yield from (r for r in records if r.state != UrlState.PAGE or r.failure or r.reason)

    def _current_record(self, url: str, site: CrawlSite) -> UrlRecord:
        """The page may have been added from a file, or removed by hand, since the last crawl."""
        known = self._store.record(url)
        queued = QueuedUrl.again(known, site) if known else QueuedUrl(url, site)
        return replace(queued.record(known), indexed=self._index.title(url) is not None)

    def _apply_visit(self, record: UrlRecord, visit: Visit, sites: Sites) -> UrlRecord:
        """Stage only the page and those that it may duplicate, as a crawl may be running."""
        urls = [visit.target, *twin_urls(record.url)]
        similar = [r for r in self._store.records_like(urls, text_digest(visit.page)) if r.indexed]
        staging = Staging(self._store, self._index, [*similar, record])
        if page := self._index.get(record.url):
            staging.keep_anchors(page)
        is_known = visit.target in staging.records
        staging.add_visit(
            record, visit, is_known and sites.trusts_canonical(record.url, visit.target)
        )
        staging.save()
        staging.apply([r for r in staging.records.values() if record.url in (r.url, r.target)])
        staging.save()
        return staging.records[record.url]

    def _staging(self) -> Staging:
        return Staging(self._store, self._index, self._store.records())

    def _finish(
        self,
        due: Sequence[CrawlSite],
        staging: Staging,
        holds: Mapping[str, SiteProblem | None],
        outages: Mapping[str, Reason],
        downloaded: int,
    ) -> CrawlReport:
        """Apply each site's changes. Of a held crawl, only the operator's exclusions apply."""
        staging.count_anchors()
        for site in due:
            records = staging.answered(site)
            if holds[site.url]:
                staging.forget_validators(records)
                records = [record for record in records if review.is_excluded(site, record)]
            staging.apply(records)
        faults = {**self.faults(), **holds}
        staging.update_anchors({url for url, fault in faults.items() if fault and fault.is_hold})
        staging.save()
        kept = [
            record
            for site in due
            for record in self._conclude(site, staging, holds[site.url], outages.get(site.host))
        ]
        pages = sum(record.indexed for record in kept)
        return CrawlReport(
            sites=len(due),
            pages=pages,
            downloaded=downloaded,
            added=staging.added,
            changed=staging.changed,
            removed=staging.removed,
            skipped=len(kept) - pages,
            warnings=self.warnings(),
        )

    def _conclude(
        self, site: CrawlSite, staging: Staging, hold: SiteProblem | None, outage: Reason | None
    ) -> list[UrlRecord]:
        """Save the site's problems, drop its stale records, and return those that are left."""
        records = [record for record in staging.records.values() if record.site == site.url]
        stale = {r.url for r in records if r.round != site.round and not (r.indexed or outage)}
        self._store.forget_records(list(stale))
        kept = [record for record in records if record.url not in stale]
        site.problems = tuple(review.problems(site, kept, hold, outage))
        if site.interrupted and not outage:
            site.crawled = int(self._clock())
        site.interrupted = False
        self._store.save_site(site)
        return kept

    def _known(self, start: str) -> CrawlSite | None:
        """The remembered site with the host and folder of this start page."""
        like = CrawlSite(start)
        same = (s for s in self._store.sites() if (s.host, s.folder) == (like.host, like.folder))
        return next(same, None)
