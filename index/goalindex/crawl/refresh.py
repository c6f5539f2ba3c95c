"""Fetching one page between crawls, or during one. It touches only that page's own records."""

from contextlib import closing
from dataclasses import replace

from goalindex import SearchIndex
from goalindex.crawl.fetch import MAX_REDIRECTS, FetchFailed, trusted_authorities
from goalindex.crawl.frontier import QueuedUrl
from goalindex.crawl.likeness import twin_urls
from goalindex.crawl.response import Visit
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import CrawlSite, Sites
from goalindex.crawl.staging import Staging, text_digest
from goalindex.crawl.state import CrawlStore, UrlRecord, UrlState
from goalindex.crawl.visit import Host


def refresh(
    url: str, sites: Sites, store: CrawlStore, index: SearchIndex, settings: CrawlSettings
) -> UrlRecord:
    """`url` is one that `sites` do not refuse."""
    trail: list[str] = []
    for _ in range(MAX_REDIRECTS + 1):
        site = sites.of(url)
        assert site
        record = _record_of(url, site, store, index)
        try:
            with closing(Host(site, settings, trusted_authorities())) as host:
                visit = host.visit(url, None, record.indexed, trail if url in trail else ())
        except FetchFailed as error:
            store.save_records([record := replace(record, failure=error.reason)])
            break
        assert visit  # as the request was not conditional
        trail.append(url)
        record = _apply(record, visit, sites, store, index)
        if record.state != UrlState.REDIRECT or sites.refusal(url := record.target):
            break
    return record


def _record_of(url: str, site: CrawlSite, store: CrawlStore, index: SearchIndex) -> UrlRecord:
    """The page may have been added from a file, or removed by hand, since the last crawl."""
    known = store.record(url)
    queued = QueuedUrl(url, site, known.depth, known.source) if known else QueuedUrl(url, site)
    return replace(queued.record(known), indexed=index.title(url) is not None)


def _apply(
    record: UrlRecord, visit: Visit, sites: Sites, store: CrawlStore, index: SearchIndex
) -> UrlRecord:
    similar = store.records_like([visit.target, *twin_urls(record.url)], text_digest(visit.page))
    staging = Staging(store, index, [record for record in similar if record.indexed] + [record])
    if page := index.get(record.url):
        staging.keep_anchors(page)
    believed = visit.target in staging.records and sites.believe(record.url, visit.target)
    staging.add_visit(record, visit, believed)
    staging.save()
    staging.apply([r for r in staging.records.values() if record.url in (r.url, r.target)])
    staging.save()
    return staging.records[record.url]
