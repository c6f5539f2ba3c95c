"""Changes to the index. Segments are written beside the live ones, and then one rename commits."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from goalindex.analysis import Analyzer
from goalindex.embedded.commit import Commit, Entry
from goalindex.embedded.merging import batches, to_merge
from goalindex.embedded.segment import Segment
from goalindex.embedded.store import Store
from goalindex.model import Page
from goaltext import StorageError


class Writer:
    """For use under the write lock. Nothing shows until `commit`."""

    def __init__(
        self, store: Store, commit: Commit, segments: Mapping[str, Segment], analyzer: Analyzer
    ) -> None:
        self._store, self._analyzer = store, analyzer
        self._generation = commit.generation
        self._entries = {entry.name: entry for entry in commit.entries}
        self._segments = dict(segments)

    def add(self, pages: Iterable[Page]) -> int:
        """Add or replace tidy `pages`, and say how many URLs they have."""
        added: set[str] = set()
        for batch in batches(pages):
            urls = [page.url for page in batch]
            self.remove(urls)
            entry = self._store.write(batch, self._analyzer)
            self._entries[entry.name] = entry
            self._segments[entry.name] = self._store.read(entry.name)
            added.update(urls)
            batch.clear()  # before the next is read
        return len(added)

    def remove(self, urls: Sequence[str]) -> int:
        count = 0
        for name, segment in self._segments.items():
            entry = self._entries[name]
            found = {page for page in map(segment.urls.find, urls) if page is not None}
            self._entries[name] = replace(entry, removed=tuple(sorted(found.union(entry.removed))))
            count += entry.count - self._entries[name].count
        return count

    def rewrite(self, entries: Sequence[Entry]) -> int:
        """Put new segments in the place of these, and say how many of their pages were lost."""
        sources = [(self._entries.pop(e.name), self._segments.pop(e.name, None)) for e in entries]
        kept = self.add(
            page for entry, segment in sources if segment for page in segment.pages(entry.removed)
        )
        return sum(entry.count for entry in entries) - kept

    def commit(self) -> None:
        self._generation += 1
        entries = tuple(entry for entry in self._entries.values() if entry.count)
        self._store.publish(Commit(self._analyzer.language, entries, self._generation))

    def merge(self) -> None:
        """Merge what is due. That can wait for a later writer if there is no room for it now."""
        usable = [self._entries[name] for name in self._segments if self._entries[name].count]
        if due := to_merge(usable):
            with suppress(OSError, StorageError):
                self.rewrite(due)
                self.commit()


def salvage(store: Store, analyzer: Analyzer) -> None:
    """With no commit to go by, keep the newest page of each URL. Removed pages may return."""
    files = [*store.folder.glob("MAIN_*.seg"), *store.folder.glob("MAIN_*.arrays")]
    names = dict.fromkeys(
        path.stem for path in sorted(files, key=lambda path: path.stat().st_mtime)
    )
    try:
        segments = [store.read(name) for name in names]
    except StorageError as error:
        raise StorageError(
            f"{error} With commit.json lost as well, the index is past repair. "
            f"Restore a backup, or delete {store.folder} and add the pages again."
        ) from error
    writer = Writer(store, Commit(analyzer.language), {}, analyzer)
    writer.add(page for segment in segments for page in segment.pages())
    writer.commit()
