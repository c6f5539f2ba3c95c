"""Keeps a searcher on the latest commit, whichever process made it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from filelock import FileLock

from goalindex.analysis import Analyzer, analyzer_for
from goalindex.embedded.searcher import Searcher
from goalindex.embedded.segment import ARRAYS_VERSION, Segment, analyse
from goalindex.embedded.whoosh_store import Commit, SegmentMeta, WhooshStore
from goalstore.arrays import Stamp, read_arrays, stamp, write_arrays
from goaltext import StorageError

TRUSTED_SECONDS = 0.002
"""How long a view that was found current is trusted unchecked. A writer waits that out."""
_FILE_CHECK_SECONDS = 1.0


class OpenCommit(NamedTuple):
    commit: Commit
    segments: dict[str, Segment]
    """By name. One that is lost is absent."""
    searcher: Searcher
    toc: str
    toc_stamp: Stamp
    stamps: dict[Path, Stamp]
    """Of each segment's arrays."""


class Reader:
    def __init__(self, store: WhooshStore, language: str) -> None:
        self._store, self._language = store, language
        self._view: OpenCommit | None = None
        self._next_file_check = self._trusted_until = 0.0
        self._opening = threading.Lock()

    def view(self) -> OpenCommit:
        """Cheap enough for every search: a commit deletes the table of contents before it."""
        view, now = self._view, monotonic()
        if not (view and view.toc_stamp and view.toc_stamp == stamp(view.toc)):
            return self.fresh_view()
        for segment in view.segments.values():
            if segment.is_cut_short():
                return self.fresh_view()
        if now > self._next_file_check:
            self._next_file_check = now + _FILE_CHECK_SECONDS
            if self._is_stale(view, tolerate_deleted=True):
                return self.fresh_view()
        self._trusted_until = now + TRUSTED_SECONDS
        return view

    def trusted_view(self) -> OpenCommit:
        """For the dozen look-ups that advice makes after a search."""
        return self._view if self._view and monotonic() < self._trusted_until else self.view()

    def fresh_view(self) -> OpenCommit:
        """The view, once every file behind it has been found unchanged or opened again."""
        with self._opening, translating(self._store.folder):
            while self._view is None or self._is_stale(self._view):
                self._view = self._open(self._view)
            return self._view

    def _is_stale(self, view: OpenCommit, tolerate_deleted: bool = False) -> bool:
        """Deleted arrays stay mapped, so a search need not wait for them to be rebuilt."""
        changed = {new for path, old in view.stamps.items() if (new := stamp(path)) != old}
        return (
            bool(changed - {None} if tolerate_deleted else changed)
            or self._store.generation() != view.commit.generation
            or stamp(view.toc) != view.toc_stamp
        )

    def _open(self, old: OpenCommit | None) -> OpenCommit:
        commit = self._store.latest()
        toc = str(self._store.toc_path(commit.generation))
        toc_stamp, analyzer = stamp(toc), analyzer_for(commit.language or self._language)
        segments, stamps = {}, {}
        for meta in commit.segments:
            path = self._store.path(meta, ".arrays")
            if old and meta.name in old.segments and old.stamps[path] == stamp(path):
                segments[meta.name] = old.segments[meta.name]
            elif segment := _cached(path) or self._rebuilt(meta, path, analyzer):
                segments[meta.name] = segment
            stamps[path] = stamp(path)
        usable = [(segments[m.name], m.deleted) for m in commit.segments if m.name in segments]
        return OpenCommit(commit, segments, Searcher(usable, analyzer), toc, toc_stamp, stamps)

    def _rebuilt(self, meta: SegmentMeta, path: Path, analyzer: Analyzer) -> Segment | None:
        """The one repair: arrays are made anew from their Whoosh segment, unless that is gone."""
        # Of several workers, one does the work and the rest find it done.
        with FileLock(self._store.folder / "rebuild.lock"), suppress(FileNotFoundError):
            if (segment := _cached(path)) or not self._store.is_intact(meta):
                return segment
            facts, arrays = Segment.pack(analyse(self._store.read_segment(meta), analyzer))
            with suppress(OSError):  # on a full disk, search from memory
                write_arrays(path, ARRAYS_VERSION, facts, arrays)
            return _cached(path) or Segment(facts, arrays)
        return None  # a writer has merged it away meanwhile


@contextmanager
def translating(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise StorageError(f"The index at {folder} cannot be used: {cause}.") from error


def _cached(path: Path) -> Segment | None:
    try:
        return Segment(*read_arrays(path, ARRAYS_VERSION))
    except StorageError:
        return None
