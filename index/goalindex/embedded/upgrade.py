"""Upgrading an index of format 1, whose commit was a JSON file beside Whoosh's."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from whoosh.columns import VarBytesColumn

from goalindex.analysis import analyzer_for
from goalindex.embedded.whoosh_store import FORMAT, INDEX_NAME, SegmentMeta, WhooshStore, new_record
from goalindex.embedded.writer import Writer
from goalindex.pages import Page
from goaltext import StorageError

# The commit and its spare. The spare is deleted first, so a kill never leaves it alone.
_COMMIT_FILES = ("commit.json", "commit.spare.json")

logger = logging.getLogger("goalindex")


class _Segment(msgspec.Struct):
    name: str
    size: int
    checksum: int
    removed: set[int]


class _Commit(msgspec.Struct):
    language: str
    entries: list[_Segment]


def is_format_1(folder: Path) -> bool:
    return any((folder / name).exists() for name in _COMMIT_FILES)


def upgrade(store: WhooshStore) -> None:
    """Under the write lock. The old files stay until the new commit stands, so a kill is safe."""
    with suppress(StorageError):
        if (done := store.latest()).language:  # killed just after its commit
            _finish(store)
            store.sweep(done)
            return
    old = _read_commit(store.folder)
    count = sum(segment.size - len(segment.removed) for segment in old.entries)
    logger.warning("Upgrading the index to format %s: %s pages.", FORMAT, f"{count:,}")
    writer = Writer(store, analyzer_for(old.language))
    writer.add(page for segment in old.entries for page in _pages(store, segment))
    writer.commit()
    _finish(store)


def _finish(store: WhooshStore) -> None:
    for name in ("write.lock", *reversed(_COMMIT_FILES)):
        (store.folder / name).unlink(missing_ok=True)


def _read_commit(folder: Path) -> _Commit:
    for name in _COMMIT_FILES:
        with suppress(FileNotFoundError, ValueError):
            return msgspec.json.decode((folder / name).read_bytes(), type=_Commit)
    raise _damaged(folder / _COMMIT_FILES[0])


def _pages(store: WhooshStore, segment: _Segment) -> Iterator[Page]:
    record = new_record(segment.name.removeprefix(f"{INDEX_NAME}_"), segment.size, compound=True)
    record.goalsearch = {"checksum": segment.checksum}
    if not store.is_intact(meta := SegmentMeta(record)):
        raise _damaged(store.path(meta))
    files = record.open_compound_file(store.storage)
    with closing(files), closing(record.codec().per_document_reader(files, record)) as reader:
        for number, stored in enumerate(reader.column_reader("page", VarBytesColumn())):
            if number not in segment.removed:
                content = stored if stored.startswith(b"{") else zlib.decompress(stored)
                yield msgspec.json.decode(content, type=Page)


def _damaged(path: Path) -> StorageError:
    return StorageError(
        f"{path} is damaged or missing, so the index cannot be upgraded. Nothing was changed. "
        "Run `goalsearch reindex` with release 0.1.0 first, or restore a backup."
    )
