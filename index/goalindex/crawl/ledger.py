"""A crawl's findings, gathered in memory and saved to the index and the store now and then."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b

from goalindex.crawl.links import Anchors
from goalindex.crawl.records import Links, Outcome, Record
from goalindex.crawl.store import Store
from goalindex.crawl.visits import Visit
from goalindex.model import Page, SearchIndex

# Each save is a commit to the index. An interrupted crawl repeats at most this much work.
SAVE_SECONDS = 15
SAVE_CHARACTERS = 20_000_000


class Ledger:
    def __init__(self, store: Store, index: SearchIndex) -> None:
        self.records = {record.url: record for record in store.records()}
        self.added = self.changed = self.removed = 0
        self._store, self._index = store, index
        self._owners = {r.digest: r.url for r in self.records.values() if r.outcome == Outcome.PAGE}
        self._anchors = Anchors()
        self._followed: set[str] = set()
        self._unsaved: set[str] = set()
        self._links: dict[str, Links] = {}
        self._pages: dict[str, Page] = {}
        self._characters = 0
        self._saved_at = time.monotonic()

    def put(self, record: Record) -> None:
        self.records[record.url] = record
        self._unsaved.add(record.url)

    def is_intact(self, record: Record) -> bool:
        """Whether the index holds what the record says. If not, the page must be downloaded."""
        return record.outcome != Outcome.PAGE or self._index.title(record.url) is not None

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
        if self._pages:
            self._store.save_records(_unvouched(self.records[url]) for url in self._pages)
            self._index.add(map(self._with_anchors, self._pages.values()))
        self._store.save_links(self._links)
        self._store.save_records(self.records[url] for url in self._unsaved)
        self._pages, self._links, self._unsaved = {}, {}, set()
        self._characters, self._saved_at = 0, time.monotonic()

    def update_anchors(self) -> None:
        """Now that all links are known, index again the pages whose anchor texts have changed."""
        for record in list(self.records.values()):
            if record.outcome != Outcome.SKIPPED and record.url not in self._followed:
                self.follow(record.url)
        for record in self.records.values():
            if record.target and (url := self.original(record.url)) != record.url:
                self._anchors.move(record.url, url)
        for page in self._with_stale_anchors():
            self._queue(page)
            if self._characters > SAVE_CHARACTERS:
                self.save()

    def remove(self, records: list[Record]) -> None:
        if records:
            self.removed += self._index.remove(record.url for record in records)
        for record in records:
            self.put(replace(record, indexed=False))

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
        if not (unchanged and self.is_intact(earlier)):
            self._queue(page)
            self.added += not earlier.indexed
            self.changed += earlier.indexed
        return replace(record, indexed=True)

    def _queue(self, page: Page) -> None:
        self._pages[page.url] = page
        self._characters += len(page.body)

    def _with_anchors(self, page: Page) -> Page:
        anchors = self._anchors.of(page.url)
        self.put(replace(self.records[page.url], anchors=_digest(anchors)))
        return replace(page, anchors=anchors)

    def _with_stale_anchors(self) -> Iterator[Page]:
        for url, record in list(self.records.items()):
            if record.outcome == Outcome.PAGE and url not in self._pages:
                stale = record.anchors != _digest(self._anchors.of(url))
                if stale and (page := self._index.get(url)):
                    yield page


def _unvouched(record: Record) -> Record:
    reason = "a crawl stopped while it was being indexed"
    return Record(record.url, record.site, depth=record.depth, reason=reason, indexed=True)


def _digest(texts: Iterable[str]) -> str:
    return blake2b("\0".join(texts).encode(errors="replace"), digest_size=12).hexdigest()
