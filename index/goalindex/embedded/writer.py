"""Changes to the index. Segments are written beside the live ones, and then Whoosh commits."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from filelock import FileLock, Timeout

from goalindex.analysis import Analyzer
from goalindex.embedded.reader import TRUSTED_SECONDS
from goalindex.embedded.segment import ARRAYS_VERSION, Segment, analyse, bulk_of
from goalindex.embedded.whoosh_store import INDEX_NAME, SegmentMeta, WhooshStore
from goalindex.pages import Page
from goalstore.arrays import read_arrays, write_arrays
from goaltext import StorageError

MAX_BULK = 50_000_000
"""Bounds the memory that writing a segment takes, which is about 14 bytes for each."""

_MAX_MERGED_BULK = 40_000_000  # a merge may run inside a crawl, which needs memory too
_GROWTH = 4


class Writer:
    """For use under the write lock, or on a folder of its own. Nothing shows until `commit`."""

    def __init__(
        self,
        store: WhooshStore,
        analyzer: Analyzer,
        metas: Iterable[SegmentMeta] = (),
        segments: Mapping[str, Segment] | None = None,
    ) -> None:
        self._store, self._analyzer = store, analyzer
        self._metas = {meta.name: deepcopy(meta) for meta in metas}
        self._segments = dict(segments or {})

    def add(self, pages: Iterable[Page]) -> int:
        """Add or replace tidy `pages`, and say how many URLs they have."""
        added: set[str] = set()
        for batch in _batches(pages):
            urls = [page.url for page in batch]
            self.remove(urls)
            self._write(batch)
            added.update(urls)
            batch.clear()  # before the next is read
        return len(added)

    def remove(self, urls: Sequence[str]) -> int:
        removed = 0
        for name, segment in self._segments.items():
            meta = self._metas[name]
            before = meta.count
            for page in map(segment.urls.find, urls):
                if page is not None:
                    meta.record.delete_document(segment.documents.item(page))
            removed += before - meta.count
        return removed

    def rewrite(self, names: Sequence[str]) -> int:
        """Put new segments in the place of these, and say how many of their pages were lost."""
        old = [(self._metas.pop(name), self._segments.pop(name, None)) for name in names]
        kept = self.add(
            page for meta, segment in old if segment for page in segment.pages(meta.deleted)
        )
        return sum(meta.count for meta, _ in old) - kept

    def commit(self) -> None:
        in_use = [meta for meta in self._metas.values() if meta.count]
        self._store.commit(in_use, self._analyzer.language)
        time.sleep(TRUSTED_SECONDS)  # by then, no reader trusts the commit before

    def adopt(self, draft: "Writer") -> None:
        """Move in the segments that `draft` wrote. Its pages replace ours."""
        for name, meta in draft._metas.items():
            segment = draft._segments[name]
            if draft._analyzer.language != self._analyzer.language:  # a reindex came between
                self.add(segment.pages(meta.deleted))
                continue
            self.remove(draft._urls([name]))
            for suffix in (".seg", ".arrays"):
                draft._store.path(meta, suffix).rename(self._store.path(meta, suffix))
            self._metas[name], self._segments[name] = meta, segment

    def adopt_merged(self, draft: "Writer", names: Sequence[str]) -> None:
        """Put `draft` in the place of the segments that it copies, less what they lost since."""
        draft.remove(list(set(draft._urls(draft._segments)).difference(self._urls(names))))
        for name in self._segments.keys() & names:
            del self._metas[name], self._segments[name]
        self.adopt(draft)

    def _urls(self, names: Iterable[str]) -> list[str]:
        """Of the live pages in those of these segments that still exist."""
        return [
            self._segments[name].urls.texts[page]
            for name in self._segments.keys() & names
            for page in self._segments[name].alive(self._metas[name].deleted).nonzero()[0].tolist()
        ]

    def _write(self, batch: Sequence[Page]) -> None:
        # Whoosh gets the pages in their sorted order.
        analysed = analyse(batch, self._analyzer)._replace(documents=range(len(batch)))
        meta = self._store.write_segment(analysed)
        path = self._store.path(meta, ".arrays")
        write_arrays(path, ARRAYS_VERSION, *Segment.pack(analysed))
        self._metas[meta.name] = meta
        self._segments[meta.name] = Segment(*read_arrays(path, ARRAYS_VERSION))


def due_for_merging(
    metas: Sequence[SegmentMeta], segments: Mapping[str, Segment]
) -> list[SegmentMeta]:
    """A logarithmic merge policy, since every search visits every segment.

    Each segment must be several times the size of all the smaller ones together. One that
    has lost a third of its pages is rewritten too.
    """
    shares = {m: m.count / segments[m.name].size for m in metas if m.name in segments}
    bulks = {meta: segments[meta.name].bulk * share for meta, share in shares.items() if share}
    by_size = sorted(bulks, key=bulks.__getitem__)
    chosen, smaller = 0, 0.0
    for number, meta in enumerate(by_size, 1):
        if bulks[meta] < _GROWTH * smaller and smaller + bulks[meta] < _MAX_MERGED_BULK:
            chosen = number
        smaller += bulks[meta]
    return by_size[:chosen] or [meta for meta in bulks if shares[meta] < 2 / 3]


@contextmanager
def write_lock(folder: Path, wait_seconds: float) -> Iterator[None]:
    """One writer at a time, Whoosh's own included. The lock goes when its holder dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock, note = FileLock(folder / f"{INDEX_NAME}_WRITELOCK"), folder / "write.holder"
    try:
        lock.acquire(timeout=wait_seconds, poll_interval=0.01)
    except Timeout as error:
        holder = note.read_text(errors="replace") if note.exists() else "another process"
        raise StorageError(
            f"The index at {folder} is being written by {holder}, which did not finish "
            f"within {wait_seconds:g} seconds. Try again when it has."
        ) from error
    try:
        with suppress(OSError):
            note.write_text(f"process {os.getpid()} ({Path(sys.argv[0]).name})", errors="replace")
        yield
    finally:
        lock.release()


def _batches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """`pages` in batches that each make a segment, with the last page of each URL."""
    remaining = iter(pages)
    while True:
        batch: dict[str, Page] = {}
        bulk = 0
        for page in remaining:
            batch[page.url] = page
            if (bulk := bulk + bulk_of(page)) >= MAX_BULK:
                break
        if not batch:
            return
        yield [batch.pop(url) for url in list(batch)]
