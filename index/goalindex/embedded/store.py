"""The files of an index. Each page is in two of them, so either can be made from the other.

Whoosh and the packing are imported only where they are used, since a search needs neither.
"""

import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from goalindex.analysis import Analyzer
from goalindex.embedded.commit import Commit, Entry, flush, read_commit, write_commit
from goalindex.embedded.merging import bulk_of
from goalindex.embedded.segment import ARRAYS_VERSION, Segment
from goalindex.model import Page
from goalindex.problems import REPAIR
from goaltext import StorageError
from goaltext.arrays import Stamp, checksum_of, read_arrays, stamp, write_arrays


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def latest(self, language: str) -> Commit:
        """The latest commit. A new folder has an empty one."""
        with self.translating():
            # A writer commits before it makes a first segment, so look in this order.
            has_segments = any(self.folder.glob("MAIN_*"))
            commit = read_commit(self.folder)
        if commit is None and has_segments:
            raise LostCommitError(f"The index at {self.folder} has lost commit.json. {REPAIR}")
        return commit or Commit(language)

    def publish(self, commit: Commit) -> None:
        from goalindex.embedded import whoosh_files

        whoosh_files.write_contents(self.folder, commit)
        write_commit(self.folder, commit)

    def write(self, pages: Sequence[Page], analyzer: Analyzer) -> Entry:
        """Make a segment of `pages`, which are tidy and in order of place."""
        from goalindex.embedded import packing, whoosh_files

        name = f"MAIN_{secrets.token_hex(8)}"
        facts, arrays, inversion = packing.pack_pages(pages, analyzer)
        whoosh_files.write_segment(self.folder, name, pages, inversion)
        write_arrays(self.arrays_path(name), ARRAYS_VERSION, facts, arrays)
        flush(path := self.whoosh_path(name))
        checksum = _checksum(path, stamp(path))
        return Entry(name, len(pages), sum(map(bulk_of, pages)), facts["lengths"], checksum)

    def read(self, name: str) -> Segment:
        return Segment(*read_arrays(self.arrays_path(name), ARRAYS_VERSION))

    def open(self, entry: Entry, analyzer: Analyzer) -> Segment | None:
        """The segment, with its arrays made anew if need be. None if its files are gone."""
        with suppress(StorageError):
            return self.read(entry.name)
        if not self._is_committed(entry) or not self.has_sound_whoosh_file(entry):
            return None
        # Of several workers, one does the work and the rest find it done.
        with self.translating(), FileLock(self.folder / "rebuild.lock"):
            with suppress(StorageError):
                return self.read(entry.name)
            return self._rebuild(entry, analyzer)

    def has_sound_whoosh_file(self, entry: Entry) -> bool:
        path = self.whoosh_path(entry.name)
        with self.translating(), suppress(FileNotFoundError):
            return _checksum(path, stamp(path)) == entry.checksum
        return False

    def sweep(self, commit: Commit) -> None:
        """Delete what `commit` has no use for: merged segments, and what a failed writer left."""
        segments = {entry.name for entry in commit.entries}
        shutil.rmtree(self.folder / "MAIN.tmp", ignore_errors=True)
        for path in (*self.folder.glob("MAIN_*"), *self.folder.glob("_MAIN_*")):
            in_use = path.name.partition(".")[0] in segments
            if not in_use and path.name != f"_MAIN_{commit.generation}.toc":
                with suppress(OSError):  # Windows keeps a file that a reader has mapped
                    path.unlink()

    def arrays_path(self, name: str) -> Path:
        return self.folder / f"{name}.arrays"

    def whoosh_path(self, name: str) -> Path:
        return self.folder / f"{name}.seg"

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise StorageError(f"The index at {self.folder} cannot be used: {cause}.") from error

    def _is_committed(self, entry: Entry) -> bool:
        """A writer may have merged the segment away since we read the commit."""
        commit = read_commit(self.folder)
        return commit is not None and any(entry.name == other.name for other in commit.entries)

    def _rebuild(self, entry: Entry, analyzer: Analyzer) -> Segment:
        from goalindex.embedded import packing, whoosh_files

        pages = list(whoosh_files.read_pages(self.folder, entry))
        facts, arrays, _ = packing.pack_pages(pages, analyzer)
        try:
            write_arrays(self.arrays_path(entry.name), ARRAYS_VERSION, facts, arrays)
        except OSError:
            return Segment(facts, arrays)  # on a full disk, search from memory
        return self.read(entry.name)


class LostCommitError(StorageError):
    """There are segments, but nothing says which of them, and which of their pages, are live."""


@lru_cache(maxsize=256)
def _checksum(path: Path, _: Stamp) -> int:
    with path.open("rb") as file:
        return checksum_of(file, path.stat().st_size)
