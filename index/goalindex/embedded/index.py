"""The embedded index, as its users see it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from goalindex.analysis import analyzer_for
from goalindex.answering import Answering
from goalindex.embedded.lock import write_lock
from goalindex.embedded.reader import Reader, View
from goalindex.embedded.searcher import Searcher
from goalindex.embedded.store import LostCommitError, Store
from goalindex.embedded.writer import Writer, salvage
from goalindex.model import Page
from goalindex.pages import stored_url, tidy
from goalindex.problems import REPAIR, other_language
from goaltext import StorageError


class Index(Answering):
    """A `SearchIndex` in a folder, which is made at the first write.

    Any number of threads and processes may use it. Writers take turns, and give up after
    `wait_seconds`. Readers never wait for them, and see each commit at once.
    """

    def __init__(
        self, path: str | PathLike[str], language: str = "english", *, wait_seconds: float = 300
    ) -> None:
        self.folder = Path(path).absolute()
        self._analyzer = analyzer_for(language)
        self._wait_seconds = wait_seconds
        self._store = Store(self.folder)
        self._reader = Reader(self._store, self._analyzer.language)

    def add(self, pages: Iterable[Page]) -> int:
        with self._locked(), self._writer() as writer:
            return writer.add(map(tidy, pages))

    def remove(self, urls: Iterable[str]) -> int:
        stored = [stored_url(url) for url in urls]
        if not any(map(self._searcher().find, stored)):
            return 0
        with self._locked(), self._writer() as writer:
            return writer.remove(stored)

    def reindex(self) -> int:
        with self._locked():
            try:
                view = self._reader.fresh_view()
            except LostCommitError:
                salvage(self._store, self._analyzer)
                return 0
            writer = Writer(self._store, view.commit, view.segments, self._analyzer)
            lost = writer.rewrite(view.commit.entries)
            writer.commit()
            return lost

    def pages(self) -> Iterator[Page]:
        view = self._reader.fresh_view()
        if lost := self._lost_pages(view):
            raise StorageError(lost)
        segments, entries = view.segments, view.commit.entries
        return (page for entry in entries for page in segments[entry.name].pages(entry.removed))

    def problem(self) -> str | None:
        try:
            view = self._reader.fresh_view()
            damage = self._lost_pages(view) or self._damaged_whoosh_file(view)
            if damage and view is not self._reader.fresh_view():
                return self.problem()  # a merge deleted files while we were looking
        except StorageError as error:
            return str(error)
        return damage or other_language(view.searcher.analyzer.language, self._analyzer.language)

    def _searcher(self) -> Searcher:
        return self._reader.view().searcher

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._store.translating(), write_lock(self.folder, self._wait_seconds):
            try:
                yield
            finally:
                with suppress(StorageError):
                    self._store.sweep(self._store.latest(self._analyzer.language))

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        view = self._reader.fresh_view()
        writer = Writer(self._store, view.commit, view.segments, view.searcher.analyzer)
        if not view.commit.generation:
            writer.commit()
        yield writer
        # The change is searchable before any merge starts.
        writer.commit()
        writer.merge()

    def _lost_pages(self, view: View) -> str | None:
        lost = [entry for entry in view.commit.entries if entry.name not in view.segments]
        if not lost:
            return None
        return (
            f"{self._store.whoosh_path(lost[0].name)} and its arrays are damaged or missing, "
            f"so {sum(entry.count for entry in lost):,} pages cannot be found. "
            f"{REPAIR} Then add or crawl those pages again."
        )

    def _damaged_whoosh_file(self, view: View) -> str | None:
        for entry in view.commit.entries:
            if not self._store.has_sound_whoosh_file(entry):
                path = self._store.whoosh_path(entry.name)
                return f"{path} is damaged or missing. Searching goes on from its arrays. {REPAIR}"
        return None
