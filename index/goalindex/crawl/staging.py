"""A crawl's changes, gathered in memory and saved to the index and the store now and then.

Only a site's first crawl puts pages straight into the index. In later ones, new and changed pages
are pending in the store, and lost pages stay, until the crawl has been reviewed and `apply` runs.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b

from goalindex import Page, SearchIndex
from goalindex.crawl.reasons import Code, Reason
from goalindex.crawl.response import Visit
from goalindex.crawl.similarity import is_near_duplicate, twin_urls
from goalindex.crawl.sites import CrawlSite
from goalindex.crawl.state import CrawlStore, Links, UrlRecord, UrlState
from goalindex.pages import tidy

MAX_ANCHORS = 100
# Each save is a commit to the index. An interrupted crawl repeats at most this much work.
SAVE_SECONDS = 15
SAVE_CHARACTERS = 20_000_000


class Anchors:
    """The anchor texts of the links to each URL."""

    def __init__(self) -> None:
        self._texts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, links: Links) -> None:
        for target, text in links.items():
            if text:
                self._texts[target][text] += 1

    def move(self, alias: str, url: str) -> None:
        if alias in self._texts:
            self._texts[url].update(self._texts.pop(alias))

    def of(self, url: str) -> tuple[str, ...]:
        """The commonest texts, in an order that does not depend on the crawl's."""
        texts = self._texts.get(url, Counter())
        return tuple(sorted(sorted(texts, key=lambda text: (-texts[text], text))[:MAX_ANCHORS]))


class Staging:
    def __init__(self, store: CrawlStore, index: SearchIndex, records: Iterable[UrlRecord]) -> None:
        self.records = {record.url: record for record in records}
        self.added = self.changed = self.removed = 0
        self._store, self._index = store, index
        self._url_by_digest = {
            r.digest: r.url for r in self.records.values() if r.state == UrlState.PAGE
        }
        self._new_sites = {site.url for site in store.sites() if site.crawled is None}
        self._pending = store.pending_urls()
        self._anchors = Anchors()
        self._followed: set[str] = set()
        self._unsaved_records: set[str] = set()
        self._unsaved_links: dict[str, Links] = {}
        self._unsaved_pages: dict[str, Page] = {}
        self._unsaved_pending: dict[str, Page | None] = {}
        self._unsaved_characters = 0
        self._saved_at = time.monotonic()

    def put(self, record: UrlRecord) -> None:
        self.records[record.url] = record
        self._unsaved_records.add(record.url)
        if record.state != UrlState.PAGE:
            self._drop_pending(record.url)

    def is_applied(self, record: UrlRecord) -> bool:
        """Whether the index agrees with the record."""
        return record.indexed == (record.state == UrlState.PAGE) and record.url not in self._pending

    def has_page(self, record: UrlRecord) -> bool:
        """False if the record's page is neither pending nor in the index, so must be downloaded."""
        if record.state != UrlState.PAGE or record.url in self._pending:
            return True
        return self._index.title(record.url) is not None

    def answered(self, site: CrawlSite) -> list[UrlRecord]:
        """The records that the site's latest crawl brought up to date."""
        current = (r for r in self.records.values() if (r.site, r.round) == (site.url, site.round))
        return [record for record in current if not record.failure]

    def indexed_page(self, url: str) -> Page | None:
        return self._index.get(url)

    def latest_page(self, url: str) -> Page | None:
        unsaved = self._unsaved_pages.get(url) or self._unsaved_pending.get(url)
        return unsaved or self._store.pending_page(url) or self._index.get(url)

    def add_visit(self, earlier: UrlRecord, visit: Visit, trust_canonical: bool) -> UrlRecord:
        """Update the URL's record. A page that is known by another URL becomes a duplicate."""
        record = replace(
            earlier,
            state=visit.state,
            reason=visit.reason,
            target=visit.target if trust_canonical or not visit.page else "",
            etag=visit.etag,
            modified=visit.modified,
            digest=text_digest(visit.page),
        )
        if visit.page:
            record = self._as_page(record, visit.page, earlier)
        self._unsaved_links[record.url] = visit.links
        self.put(record)
        return record

    def follow(self, url: str) -> Links:
        """The links on a page, whose texts are counted the first time."""
        links = self._unsaved_links[url] if url in self._unsaved_links else self._store.links(url)
        if url not in self._followed:
            self._followed.add(url)
            self._anchors.add(links)
        return links

    def original(self, url: str) -> str:
        """Where redirects and duplicates lead from `url`. Of a loop, its URL that sorts first."""
        trail = [url]
        while (record := self.records.get(trail[-1])) and record.target:
            if record.target in trail:
                return min(trail[trail.index(record.target) :])
            trail.append(record.target)
        return trail[-1]

    def redirect_loop(self, url: str) -> tuple[str, ...]:
        """The URLs that redirect from `url` back to it, if they do."""
        trail = [url]
        while (record := self.records.get(trail[-1])) and record.state == UrlState.REDIRECT:
            if record.target in trail:
                return tuple(trail) if record.target == url else ()
            trail.append(record.target)
        return ()

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()
        self._save_if_full()

    def save(self) -> None:
        """Records are blanked first and written last, so a kill only causes another download."""
        touched = {*self._unsaved_pages, *self._unsaved_pending, *self._unsaved_links}
        self._store.save_records(_half_saved(self.records[url]) for url in touched)
        if self._unsaved_pages:
            self._index.add(map(self._with_anchors, self._unsaved_pages.values()))
        self._store.save_pending(self._unsaved_pending)
        self._store.save_links(self._unsaved_links)
        self._store.save_records(self.records[url] for url in self._unsaved_records | touched)
        self._unsaved_pages, self._unsaved_pending = {}, {}
        self._unsaved_links, self._unsaved_records = {}, set()
        self._unsaved_characters, self._saved_at = 0, time.monotonic()

    def keep_anchors(self, page: Page) -> None:
        """In place of `count_anchors`, for a page that is fetched by itself."""
        for text in page.anchors:
            self._anchors.add({page.url: text})

    def count_anchors(self) -> None:
        """Add the links of the pages that this crawl did not pass through."""
        for record in list(self.records.values()):
            if record.state != UrlState.SKIPPED and record.url not in self._followed:
                self.follow(record.url)
        for record in self.records.values():
            if record.target and (url := self.original(record.url)) != record.url:
                self._anchors.move(record.url, url)

    def apply(self, records: list[UrlRecord]) -> None:
        """Index the records' pending pages, and remove the pages that they say are lost."""
        for record in records:
            if record.url in self._pending and (page := self._store.pending_page(record.url)):
                # Keep no Last-Modified for a changed page: a rollback would get a 304.
                modified = "" if record.indexed else record.modified
                self.put(replace(record, indexed=True, modified=modified))
                self._count_change(record)
                self._drop_pending(record.url)
                self._queue_for_index(page)
                self._save_if_full()
        self.save()
        lost = [
            r for r in records if r.indexed and r.state not in (UrlState.PAGE, UrlState.SKIPPED)
        ]
        if lost:
            self._store.save_moves({r.url: self.original(r.url) for r in lost if r.target})
            self.removed += self._index.remove(record.url for record in lost)
        for record in lost:
            self.put(replace(record, indexed=False, etag="", modified=""))

    def forget_validators(self, records: list[UrlRecord]) -> None:
        """Have the next crawl download again whatever gave no page."""
        for record in records:
            if record.state != UrlState.PAGE:
                self.put(replace(record, etag="", modified=""))

    def update_anchors(self, held: Container[str]) -> None:
        """Index again the pages whose anchor texts have changed, except on `held` sites."""
        for page in self._pages_with_stale_anchors(held):
            self._queue_for_index(page)
            self._save_if_full()

    def _as_page(self, record: UrlRecord, page: Page, earlier: UrlRecord) -> UrlRecord:
        """Settle whether the page is a duplicate, unchanged, indexed at once, or pending."""
        if record.target:
            reason = Reason(Code.CANONICAL, record.target)
            return replace(record, state=UrlState.DUPLICATE, reason=reason, digest="")
        if twin := self._preferred_twin(record, page):
            return _as_twin_of(twin, record)
        original = self._url_by_digest.get(record.digest, record.url)
        if original != record.url and self.records[original].is_original_of(record):
            reason = Reason(Code.SAME_TEXT, original)
            return replace(record, state=UrlState.DUPLICATE, reason=reason, target=original)
        self._url_by_digest[record.digest] = record.url
        if earlier.indexed and self._is_in_index(page):
            self._drop_pending(page.url)
            return replace(record, indexed=True)
        if record.site in self._new_sites and not earlier.indexed:
            self._count_change(earlier)
            self._queue_for_index(page)
            return replace(record, indexed=True)
        self._pending.add(page.url)
        self._unsaved_pending[page.url] = page
        self._unsaved_characters += len(page.body)
        return record

    def _preferred_twin(self, record: UrlRecord, page: Page) -> str | None:
        """Of twins, the one on https stays, or else the one that was found first."""
        for twin in filter(None, map(self.records.get, twin_urls(page.url))):
            other = self.latest_page(twin.url) if twin.state == UrlState.PAGE else None
            if not (other and is_near_duplicate(page, other)):
                continue
            secure, twin_secure = page.url.startswith("https:"), twin.url.startswith("https:")
            twin_is_first = twin.round == record.round or not record.indexed
            if secure and not twin_secure:
                self.put(_as_twin_of(page.url, twin))
            elif (twin_secure and not secure) or twin_is_first:
                return twin.url
        return None

    def _is_in_index(self, page: Page) -> bool:
        """Many sites date every page anew at each build, so another date alone is no change."""
        if not (indexed := self._index.get(page.url)):
            return False
        return indexed == replace(
            tidy(page), anchors=indexed.anchors, date=indexed.date or page.date
        )

    def _drop_pending(self, url: str) -> None:
        if url in self._pending:
            self._pending.remove(url)
            self._unsaved_pending[url] = None

    def _count_change(self, earlier: UrlRecord) -> None:
        self.added += not earlier.indexed
        self.changed += earlier.indexed

    def _save_if_full(self) -> None:
        if self._unsaved_characters > SAVE_CHARACTERS:
            self.save()

    def _queue_for_index(self, page: Page) -> None:
        self._unsaved_pages[page.url] = page
        self._unsaved_characters += len(page.body)

    def _with_anchors(self, page: Page) -> Page:
        anchors = self._anchors.of(page.url)
        self.put(replace(self.records[page.url], anchors=_digest(anchors)))
        return replace(page, anchors=anchors)

    def _pages_with_stale_anchors(self, held: Container[str]) -> Iterator[Page]:
        for url, record in list(self.records.items()):
            if record.indexed and self.is_applied(record) and record.site not in held:
                stale = record.anchors != _digest(self._anchors.of(url))
                if stale and (page := self._index.get(url)):
                    yield page


def _as_twin_of(url: str, record: UrlRecord) -> UrlRecord:
    reason = Reason(Code.SAME_TEXT, url)
    return replace(record, state=UrlState.DUPLICATE, reason=reason, target=url, digest="")


def _half_saved(record: UrlRecord) -> UrlRecord:
    reason = Reason(Code.HALF_SAVED)
    return UrlRecord(
        record.url, record.site, depth=record.depth, reason=reason, indexed=record.indexed
    )


def text_digest(page: Page | None) -> str:
    return _digest([page.title, page.body]) if page else ""


def _digest(texts: Iterable[str]) -> str:
    return blake2b("\0".join(texts).encode(errors="replace"), digest_size=12).hexdigest()
