"""A crawl's findings, gathered in memory and saved to the index and the store now and then.

Only a site's first crawl puts pages straight into the index. After that, records tell what the site
answered last, new and changed pages are pending in the store, and `apply` changes the index.
"""

import time
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b

from goalindex import Page, SearchIndex
from goalindex.crawl.links import Anchors
from goalindex.crawl.records import Links, Outcome, Record
from goalindex.crawl.sites import CrawlSite
from goalindex.crawl.store import Store
from goalindex.crawl.visits import Visit
from goalindex.pages import tidy

# Each save is a commit to the index. An interrupted crawl repeats at most this much work.
SAVE_SECONDS = 15
SAVE_CHARACTERS = 20_000_000


class Ledger:
    def __init__(self, store: Store, index: SearchIndex) -> None:
        self.records = {record.url: record for record in store.records()}
        self.added = self.changed = self.removed = 0
        self._store, self._index = store, index
        self._owners = {r.digest: r.url for r in self.records.values() if r.outcome == Outcome.PAGE}
        self._new_sites = {site.url for site in store.sites() if site.crawled is None}
        self._pending = store.pending_urls()
        self._anchors = Anchors()
        self._followed: set[str] = set()
        self._unsaved: set[str] = set()
        self._links: dict[str, Links] = {}
        self._pages: dict[str, Page] = {}
        self._unsaved_pending: dict[str, Page | None] = {}
        self._characters = 0
        self._saved_at = time.monotonic()

    def put(self, record: Record) -> None:
        self.records[record.url] = record
        self._unsaved.add(record.url)
        if record.outcome != Outcome.PAGE:
            self._drop_pending(record.url)

    def is_settled(self, record: Record) -> bool:
        """Whether the index has been told what the record says."""
        return (
            record.indexed == (record.outcome == Outcome.PAGE) and record.url not in self._pending
        )

    def is_intact(self, record: Record) -> bool:
        """Whether we still have the record's page. If not, it must be downloaded."""
        if record.outcome != Outcome.PAGE or record.url in self._pending:
            return True
        return self._index.title(record.url) is not None

    def answered(self, site: CrawlSite) -> list[Record]:
        """The records that the site's latest crawl brought up to date."""
        current = (r for r in self.records.values() if (r.site, r.round) == (site.url, site.round))
        return [record for record in current if not record.failure]

    def indexed_page(self, url: str) -> Page | None:
        return self._index.get(url)

    def latest_page(self, url: str) -> Page | None:
        """As of the last save."""
        return self._store.pending_page(url) or self._index.get(url)

    def enter(self, earlier: Record, visit: Visit) -> Record:
        """Take in a visit. A page that is known by another URL is a duplicate."""
        record = replace(
            earlier,
            outcome=visit.outcome,
            reason=visit.reason,
            target=visit.target,
            etag=visit.etag,
            modified=visit.modified,
            digest=_digest([visit.page.title, visit.page.body]) if visit.page else "",
        )
        if visit.page:
            record = self._as_page(record, visit.page, earlier)
        self._links[record.url] = visit.links
        self.put(record)
        return record

    def follow(self, url: str) -> Links:
        """The links on a page, whose texts are counted the first time."""
        links = self._links[url] if url in self._links else self._store.links(url)
        if url not in self._followed:
            self._followed.add(url)
            self._anchors.add(links)
        return links

    def original(self, url: str) -> str:
        """Where redirects and duplicates lead from `url`. A circle ends at its first URL."""
        trail = [url]
        while (record := self.records.get(trail[-1])) and record.target:
            if record.target in trail:
                return min(trail[trail.index(record.target) :])
            trail.append(record.target)
        return trail[-1]

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SAVE_SECONDS or self._characters > SAVE_CHARACTERS:
            self.save()

    def save(self) -> None:
        """In an order that a kill cannot spoil: no record vouches for what is not yet there."""
        touched = {*self._pages, *self._unsaved_pending, *self._links}
        self._store.save_records(_unvouched(self.records[url]) for url in touched)
        if self._pages:
            self._index.add(map(self._with_anchors, self._pages.values()))
        self._store.save_pending(self._unsaved_pending)
        self._store.save_links(self._links)
        self._store.save_records(self.records[url] for url in self._unsaved | touched)
        self._pages, self._unsaved_pending, self._links, self._unsaved = {}, {}, {}, set()
        self._characters, self._saved_at = 0, time.monotonic()

    def count_anchors(self) -> None:
        """Add the links of the pages that this crawl did not pass through."""
        for record in list(self.records.values()):
            if record.outcome != Outcome.SKIPPED and record.url not in self._followed:
                self.follow(record.url)
        for record in self.records.values():
            if record.target and (url := self.original(record.url)) != record.url:
                self._anchors.move(record.url, url)

    def apply(self, records: list[Record]) -> None:
        """Index the records' pending pages, and remove the pages that they say are lost."""
        for record in records:
            if record.url in self._pending and (page := self._store.pending_page(record.url)):
                # Were this text to give way to an older one, its date would hide the change.
                modified = "" if record.indexed else record.modified
                self.put(replace(record, indexed=True, modified=modified))
                self._count(record)
                self._drop_pending(record.url)
                self._queue(page)
                self._save_if_full()
        self.save()
        lost = [
            r for r in records if r.indexed and r.outcome not in (Outcome.PAGE, Outcome.SKIPPED)
        ]
        if lost:
            self.removed += self._index.remove(record.url for record in lost)
        for record in lost:
            self.put(replace(record, indexed=False, etag="", modified=""))

    def distrust(self, records: list[Record]) -> None:
        """Have the next crawl download again whatever gave no page."""
        for record in records:
            if record.outcome != Outcome.PAGE:
                self.put(replace(record, etag="", modified=""))

    def update_anchors(self, held: Container[str]) -> None:
        """Index again the pages whose anchor texts have changed, except on `held` sites."""
        for page in self._with_stale_anchors(held):
            self._queue(page)
            self._save_if_full()

    def _as_page(self, record: Record, page: Page, earlier: Record) -> Record:
        if record.target:
            reason = f"it names {record.target} as its canonical URL"
            return replace(record, outcome=Outcome.DUPLICATE, reason=reason, digest="")
        owner = self._owners.get(record.digest, record.url)
        if owner != record.url and self.records[owner].stands_for(record):
            reason = f"it has the same text as {owner}"
            return replace(record, outcome=Outcome.DUPLICATE, reason=reason, target=owner)
        self._owners[record.digest] = record.url
        unchanged = (earlier.outcome, earlier.digest) == (Outcome.PAGE, record.digest)
        unchanged = unchanged and self.is_settled(earlier) and self.is_intact(earlier)
        if unchanged or (earlier.indexed and self._is_in_index(page)):
            self._drop_pending(page.url)
            return replace(record, indexed=True)
        if record.site in self._new_sites and not earlier.indexed:
            self._count(earlier)
            self._queue(page)
            return replace(record, indexed=True)
        self._pending.add(page.url)
        self._unsaved_pending[page.url] = page
        self._characters += len(page.body)
        return record

    def _is_in_index(self, page: Page) -> bool:
        indexed = self._index.get(page.url)
        return indexed is not None and replace(indexed, anchors=()) == tidy(page)

    def _drop_pending(self, url: str) -> None:
        if url in self._pending:
            self._pending.remove(url)
            self._unsaved_pending[url] = None

    def _count(self, earlier: Record) -> None:
        self.added += not earlier.indexed
        self.changed += earlier.indexed

    def _save_if_full(self) -> None:
        if self._characters > SAVE_CHARACTERS:
            self.save()

    def _queue(self, page: Page) -> None:
        self._pages[page.url] = page
        self._characters += len(page.body)

    def _with_anchors(self, page: Page) -> Page:
        anchors = self._anchors.of(page.url)
        self.put(replace(self.records[page.url], anchors=_digest(anchors)))
        return replace(page, anchors=anchors)

    def _with_stale_anchors(self, held: Container[str]) -> Iterator[Page]:
        for url, record in list(self.records.items()):
            if record.indexed and self.is_settled(record) and record.site not in held:
                stale = record.anchors != _digest(self._anchors.of(url))
                if stale and (page := self._index.get(url)):
                    yield page


def _unvouched(record: Record) -> Record:
    reason = "a crawl stopped while it was being indexed"
    return Record(
        record.url, record.site, depth=record.depth, reason=reason, indexed=record.indexed
    )


def _digest(texts: Iterable[str]) -> str:
    return blake2b("\0".join(texts).encode(errors="replace"), digest_size=12).hexdigest()
