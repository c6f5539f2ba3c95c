"""Events that wait for the database: one private file each, in a folder that all workers share.

On a full disk an event stays in its worker's memory. An empty file can still be created there, so
other workers can count the event as waiting, or as lost if that worker dies.
"""

import os
import re
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import IO

import msgspec
from filelock import BaseFileLock, FileLock

from goalsuggest.log.events import Click, Search
from goaltext.units import DAY

MAX_WAITING = 50_000
REMEMBER_SECONDS = 7 * DAY

_EVENT_FILE = re.compile(r"\d+\.\w+\.(search|click)")
_WORKER_FILE = re.compile(r"\w+\.(dropped|lock)")
_KINDS: dict[str, type[Search | Click]] = {"search": Search, "click": Click}


class Spool:
    """One worker's view of the folder. An event's file is named TIME.WORKER.KIND."""

    def __init__(self, folder: Path, limit: int = MAX_WAITING) -> None:
        self._folder, self._limit = folder, limit
        self._worker = token_hex(4)
        self._running = self._lock_of(self._worker)
        self._lock = threading.RLock()
        self._unsaved: dict[str, bytes] = {}
        self._length = self._last_time = self._unsaved_drops = 0

    def add(self, event: Search | Click) -> None:
        """Keep an event, or count it as dropped if too many are waiting."""
        content = msgspec.json.encode(event)
        with self._lock:
            if self._length >= self._limit:
                self.count_drop()
                return
            self._length += 1
            self._last_time = max(time.time_ns(), self._last_time + 1)
            name = f"{self._last_time:020}.{self._worker}.{type(event).__name__.lower()}"
            if not self._save(name, content):
                self._unsaved[name] = content

    def names(self) -> list[str]:
        """The events that wait on this machine, oldest first."""
        with self._lock:  # so that `_length` misses no event that is added meanwhile
            names = sorted({*self._files(_EVENT_FILE), *self._unsaved})
            self._length = len(names)
        return names

    def read(self, name: str) -> Search | Click | None:
        """None if the event is in another worker's memory, or is gone."""
        _, worker, kind = name.split(".")
        with self._lock:
            if event := self._decode(name, kind):
                return event
            if worker != self._worker and self._is_running(worker):
                return None
            # Its worker may have finished writing it just before it ended.
            if not (event := self._decode(name, kind)):
                self.drop(name)
            return event

    def remove(self, name: str) -> bool:
        """Whether the event was still there. Another worker may have been first."""
        with self._lock:
            was_unsaved = self._unsaved.pop(name, None) is not None
            with suppress(OSError):
                (self._folder / name).unlink()
                return True
            return was_unsaved

    def drop(self, name: str) -> None:
        if self.remove(name):
            self.count_drop()

    def count_drop(self) -> None:
        # The count is the length of a sparse file, which needs no free space.
        with self._lock:
            self._unsaved_drops += 1
            with suppress(OSError), self._open(f"{self._worker}.dropped", "ab") as file:
                file.truncate(file.tell() + self._unsaved_drops)
                self._unsaved_drops = 0

    def dropped(self) -> int:
        """How many events this machine has lost in the last week."""
        total = self._unsaved_drops
        for name in self._files(_WORKER_FILE):
            with suppress(OSError):
                path = self._folder / name
                facts = path.stat()
                if time.time() - facts.st_mtime < REMEMBER_SECONDS:
                    total += facts.st_size if path.suffix == ".dropped" else 0
                elif path.suffix == ".dropped" or not self._is_running(path.stem):
                    path.unlink()
        return total

    def is_in_memory(self, name: str) -> bool:
        """Whether the disk had no room for the event."""
        with self._lock, suppress(OSError):
            return name in self._unsaved or not (self._folder / name).stat().st_size
        return False

    def save_unsaved(self) -> None:
        """Move events from memory to the disk, as far as it has room."""
        for name in list(self._unsaved):
            with self._lock:
                if name in self._unsaved and not self._save(name, self._unsaved[name]):
                    return
                self._unsaved.pop(name, None)

    def close(self) -> None:
        """Leave the files to other workers. What is only in memory is lost."""
        self.save_unsaved()
        with self._lock:
            for name in list(self._unsaved):
                self.drop(name)
            self._running.release()

    def _save(self, name: str, content: bytes) -> bool:
        with suppress(OSError):
            if not self._running.is_locked:
                self._make_folder()
                self._running.acquire(timeout=1)
            with self._open(name, "wb") as file:
                file.write(content)
            return True
        return False

    def _decode(self, name: str, kind: str) -> Search | Click | None:
        with suppress(FileNotFoundError, ValueError):
            content = self._unsaved.get(name) or (self._folder / name).read_bytes()
            return msgspec.json.decode(content, type=_KINDS[kind])
        return None

    def _open(self, name: str, mode: str) -> IO[bytes]:
        self._make_folder()
        return open(self._folder / name, mode, opener=partial(os.open, mode=0o600))

    def _make_folder(self) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def _files(self, pattern: re.Pattern[str]) -> list[str]:
        with suppress(OSError), os.scandir(self._folder) as entries:
            return [entry.name for entry in entries if pattern.fullmatch(entry.name)]
        return []

    def _lock_of(self, worker: str) -> BaseFileLock:
        """A worker holds it from its first event on, and the system frees it if the worker dies."""
        return FileLock(self._folder / f"{worker}.lock", mode=0o600, thread_local=False)

    def _is_running(self, worker: str) -> bool:
        with suppress(OSError), self._lock_of(worker).acquire(blocking=False):
            return False
        return True
