"""Keeps a searcher on the latest commit, whichever process made it."""

import math
import threading
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from goalindex.analysis import analyzer_for
from goalindex.embedded.commit import FILE_NAME, Commit
from goalindex.embedded.searcher import Searcher
from goalindex.embedded.segment import Segment
from goalindex.embedded.store import Store
from goaltext import StorageError
from goaltext.arrays import Stamp, stamp

_FILE_CHECK_SECONDS = 1.0


class View(NamedTuple):
    commit: Commit
    commit_stamp: Stamp
    segments: dict[str, Segment]
    """By name. One whose two files are both lost is absent."""
    stamps: dict[str, Stamp]
    """Of each segment's arrays."""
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
        if view is None or view.commit_stamp != stamp(self._commit_path):
            return self.fresh_view()
        for segment in view.segments.values():
            if segment.is_cut_short():
                return self.fresh_view()
        return view if monotonic() < self._next_file_check else self._checked(view)

    def fresh_view(self) -> View:
        """The view, once every file behind it has been found unchanged or opened again."""
        with self._opening:
            while self._view is None or self._is_stale(self._view):
                self._view = self._open(self._view)
            self._next_file_check = monotonic() + _FILE_CHECK_SECONDS
            return self._view

    def _checked(self, view: View) -> View:
        if self._changed_stamps(view) != {None}:
            return self.fresh_view()
        # A deleted file stays mapped, so searching can go on while it is made anew.
        self._next_file_check = math.inf
        threading.Thread(target=self._refresh, name="goalindex-rebuild").start()
        return view

    def _refresh(self) -> None:
        try:
            with suppress(StorageError):  # `Index.problem` tells of it
                self.fresh_view()
        finally:
            self._next_file_check = monotonic() + _FILE_CHECK_SECONDS

    def _is_stale(self, view: View) -> bool:
        return bool(self._changed_stamps(view)) or stamp(self._commit_path) != view.commit_stamp

    def _changed_stamps(self, view: View) -> set[Stamp]:
        return {new for name, old in view.stamps.items() if (new := self._stamp(name)) != old}

    def _open(self, old: View | None) -> View:
        commit_stamp = stamp(self._commit_path)
        commit = self._store.latest(self._language)
        analyzer = analyzer_for(commit.language if commit.entries else self._language)
        segments, stamps = {}, {}
        for entry in commit.entries:
            name = entry.name
            if old and name in old.segments and old.stamps[name] == self._stamp(name):
                segments[name] = old.segments[name]
            elif segment := self._store.open(entry, analyzer):
                segments[name] = segment
            stamps[name] = self._stamp(name)
        usable = [(segments[e.name], e.removed) for e in commit.entries if e.name in segments]
        return View(commit, commit_stamp, segments, stamps, Searcher(usable, analyzer))

    def _stamp(self, name: str) -> Stamp:
        return stamp(self._store.arrays_path(name))
