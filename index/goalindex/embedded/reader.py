"""Keeps a searcher on the latest commit, whichever process made it."""

import threading
from time import monotonic
from typing import NamedTuple

from goalindex.analysis import analyzer_for
from goalindex.embedded.commit import FILE_NAME, Commit
from goalindex.embedded.searcher import Searcher
from goalindex.embedded.segment import Segment
from goalindex.embedded.store import Stamp, Store, stamp

_FILE_CHECK_SECONDS = 1.0


class Opened(NamedTuple):
    segment: Segment | None
    """None if both its files are lost."""
    stamp: Stamp


class View(NamedTuple):
    commit: Commit
    stamp: Stamp
    opened: dict[str, Opened]
    searcher: Searcher


class Reader:
    def __init__(self, store: Store, language: str) -> None:
        self._store, self._language = store, language
        self._commit_path = str(store.folder / FILE_NAME)
        self._view: View | None = None
        self._next_file_check = 0.0
        self._opening = threading.Lock()

    def view(self) -> View:
        view = self._view
        if view is None or view.stamp != stamp(self._commit_path):
            return self.fresh_view()
        for segment, _ in view.opened.values():
            if segment is not None and segment.is_cut_short():
                return self.fresh_view()
        return view if monotonic() < self._next_file_check else self.fresh_view()

    def fresh_view(self) -> View:
        """The view, once every file behind it has been found unchanged or opened again."""
        with self._opening:
            while self._view is None or self._is_stale(self._view):
                self._view = self._open(self._view.opened if self._view else {})
            self._next_file_check = monotonic() + _FILE_CHECK_SECONDS
            return self._view

    def _is_stale(self, view: View) -> bool:
        unchanged = all(self._is_unchanged(name, opened) for name, opened in view.opened.items())
        return not unchanged or view.stamp != stamp(self._commit_path)

    def _is_unchanged(self, name: str, opened: Opened) -> bool:
        return opened.stamp == stamp(self._store.arrays_path(name))

    def _open(self, known: dict[str, Opened]) -> View:
        commit_stamp = stamp(self._commit_path)
        commit = self._store.latest(self._language)
        analyzer = analyzer_for(commit.language if commit.entries else self._language)
        opened, segments = {}, []
        for entry in commit.entries:
            if entry.name in known and self._is_unchanged(entry.name, known[entry.name]):
                opened[entry.name] = known[entry.name]
            else:
                segment = self._store.open(entry, analyzer)
                opened[entry.name] = Opened(segment, stamp(self._store.arrays_path(entry.name)))
            if segment := opened[entry.name].segment:
                segments.append((segment, entry.removed))
        return View(commit, commit_stamp, opened, Searcher(segments, analyzer))
