"""The embedded index, as its users see it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

from filelock import FileLock

from goalindex.embedded.reader import OpenCommit, Reader, translating
from goalindex.embedded.searcher import Searcher
from goalindex.embedded.upgrade import is_format_1, upgrade
from goalindex.embedded.whoosh_store import LostCommitError, WhooshStore
from goalindex.embedded.writer import Writer, due_for_merging, write_lock
from goalindex.index import REPAIR, SearchIndex
from goalindex.pages import Page, stored_url, tidy
from goalstore.scratch import scratch_folder
from goaltext import StorageError


class Index(SearchIndex):
    """A Whoosh index in a folder, which is made at the first write.

    Any number of threads and processes may use it. Writers build their segments side by side,
    so a small change need not wait for a large one. They take turns to commit, and give up after
    `wait_seconds`. Readers never wait for them, and see each commit at once.
    """

    def __init__(
        self, path: str | PathLike[str], language: str = "english", *, wait_seconds: float = 300
    ) -> None:
        super().__init__(language)
        self.folder = Path(path).absolute()
        self._wait_seconds = wait_seconds
        self._store = WhooshStore(self.folder)

    def add(self, pages: Iterable[Page]) -> int:
        added = self._draft_and_commit(map(tidy, pages), Writer.adopt)
        self._merge()
        return added

    def remove(self, urls: Iterable[str]) -> int:
        stored = [stored_url(url) for url in urls]
        if all(title is None for title in map(self._searcher().title, stored)):
            return 0
        with self._writing() as writer:
            removed = writer.remove(stored)
        self._merge()
        return removed

    def reindex(self) -> int:
        with self._locked() as reader:
            try:
                view = reader.fresh_view()
            except LostCommitError:
                self._salvage()
                return 0
            writer = Writer(self._store, self._analyzer, view.commit.segments, view.segments)
            lost = writer.rewrite([meta.name for meta in view.commit.segments])
            writer.commit()
            return lost

    def pages(self) -> Iterator[Page]:
        view = self._reader.fresh_view()
        self._check_complete(view)
        metas = view.commit.segments
        return (page for meta in metas for page in view.segments[meta.name].pages(meta.deleted))

    @cached_property
    def _reader(self) -> Reader:
        if is_format_1(self.folder):
            with translating(self.folder), write_lock(self.folder, self._wait_seconds):
                if is_format_1(self.folder):  # or else another worker was first
                    upgrade(self._store)
        return Reader(self._store, self._analyzer.language)

    def _searcher(self) -> Searcher:
        return self._reader.view().searcher

    def _trusted_searcher(self) -> Searcher:
        return self._reader.trusted_view().searcher

    def _check(self) -> None:
        view = self._reader.fresh_view()
        self._check_complete(view)
        with translating(self.folder):
            damaged = [meta for meta in view.commit.segments if not self._store.is_intact(meta)]
        if damaged and view is self._reader.fresh_view():  # or else a merge deleted them just now
            raise StorageError(
                f"{self._store.path(damaged[0])} is damaged or missing. "
                f"Searching goes on from its arrays. {REPAIR}"
            )

    def _check_complete(self, view: OpenCommit) -> None:
        if lost := [meta for meta in view.commit.segments if meta.name not in view.segments]:
            raise StorageError(
                f"{self._store.path(lost[0])} and its arrays are damaged or missing, "
                f"so {sum(meta.count for meta in lost):,} pages cannot be found. "
                f"{REPAIR} Then add or crawl those pages again."
            )

    @contextmanager
    def _locked(self) -> Iterator[Reader]:
        reader = self._reader  # an upgrade takes the lock itself
        with translating(self.folder), write_lock(self.folder, self._wait_seconds):
            try:
                yield reader
            finally:
                with suppress(StorageError):
                    self._store.sweep(self._store.latest())

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        with self._locked() as reader:
            commit, segments, searcher, *_ = reader.fresh_view()
            writer = Writer(self._store, searcher.analyzer, commit.segments, segments)
            if commit.generation < 0:
                writer.commit()
            yield writer
            writer.commit()

    def _draft_and_commit(
        self, pages: Iterable[Page], adopt: Callable[[Writer, Writer], None]
    ) -> int:
        """Build segments in a scratch folder without the lock, then `adopt` them under it."""
        with ExitStack() as cleanup, translating(self.folder):
            # Scratch folders come and go under the lock, so none is mistaken for abandoned.
            with self._locked() as reader:
                store = WhooshStore(cleanup.enter_context(scratch_folder(self.folder)))
                draft = Writer(store, reader.fresh_view().searcher.analyzer)
            added = draft.add(pages)
            with self._writing() as writer:
                adopt(writer, draft)
                cleanup.close()
        return added

    def _merge(self) -> None:
        """Merge what is due, unless another writer is at it or there is no room for it now."""
        with suppress(OSError, StorageError), FileLock(self.folder / "merge.lock", blocking=False):
            for _ in range(2):  # the second round is for what others wrote during the first
                commit, segments, *_ = self._reader.fresh_view()
                if not (due := due_for_merging(commit.segments, segments)):
                    return
                pages = (page for meta in due for page in segments[meta.name].pages(meta.deleted))
                names = [meta.name for meta in due]
                self._draft_and_commit(pages, partial(Writer.adopt_merged, names=names))

    def _salvage(self) -> None:
        """With no commit to go by, keep the newest page of each URL. Removed pages may return."""
        try:
            pages = [p for meta in self._store.salvage() for p in self._store.read_segment(meta)]
        except Exception as error:  # a damaged file may raise anything
            raise StorageError(
                f"The index at {self.folder} has lost its table of contents, and a segment too. "
                "Restore a backup, or delete the folder and add the pages again."
            ) from error
        writer = Writer(self._store, self._analyzer)
        writer.add(pages)
        writer.commit()
