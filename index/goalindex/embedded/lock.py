"""One writer at a time, across threads and processes. The lock goes when its holder dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from goaltext import StorageError


@contextmanager
def write_lock(folder: Path, wait_seconds: float) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock, note = FileLock(folder / "write.lock"), folder / "write.holder"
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
