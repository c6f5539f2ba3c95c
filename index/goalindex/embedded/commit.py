"""The small file that says which segments make up the index. Replacing it is the commit."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from goalindex.problems import future_format

FORMAT = 1
FILE_NAME = "commit.json"
_COPIES = (FILE_NAME, "commit.spare.json")


class Entry(msgspec.Struct, frozen=True):
    """One segment in a commit."""

    name: str
    size: int
    """How many pages it was written with."""
    bulk: int
    """See `merging.bulk_of`."""
    lengths: tuple[int, int]
    """How many tokens its titles and its texts have."""
    checksum: int
    """Of its Whoosh file."""
    removed: tuple[int, ...] = ()

    @property
    def count(self) -> int:
        return self.size - len(self.removed)


class Commit(msgspec.Struct, frozen=True):
    language: str
    entries: tuple[Entry, ...] = ()
    generation: int = 0
    format: int = FORMAT


class _Versioned(msgspec.Struct):
    format: int


def read_commit(folder: Path) -> Commit | None:
    """The latest commit, or None if both copies of it are missing or damaged."""
    for name in _COPIES:
        with suppress(FileNotFoundError, ValueError):
            content = (folder / name).read_bytes()
            if (found := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
                raise future_format(str(folder), found, FORMAT)
            return msgspec.json.decode(content, type=Commit)
    return None


def write_commit(folder: Path, commit: Commit) -> None:
    # Both drafts come first, so that a full disk stops the commit before it has happened.
    drafts = [folder / f"{name}.draft" for name in _COPIES]
    for draft in drafts:
        draft.write_bytes(msgspec.json.encode(commit))
        flush(draft)
    for draft in drafts:
        draft.replace(draft.with_suffix(""))
    with suppress(OSError):  # not every system can flush a folder
        flush(folder, os.O_RDONLY)


def flush(path: Path, flags: int = os.O_RDWR) -> None:
    """Have `path` outlast a power cut."""
    handle = os.open(path, flags)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
