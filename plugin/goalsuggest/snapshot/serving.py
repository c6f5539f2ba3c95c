"""The snapshot that a worker serves from, kept up to date without holding a request up."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Thread
from time import monotonic

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.snapshot.store import SnapshotStore
from goaltext import StorageError
from goaltext.arrays import Stamp, stamp

_POLL_SECONDS = 0.5
# How long a request waits for a new snapshot: the first time, and later.
_FIRST_WAIT_SECONDS = 3.0
_LATER_WAIT_SECONDS = 0.05


class ServingSnapshot:
    def __init__(
        self, store: SnapshotStore, empty: Callable[[], Snapshot], rebuild: Callable[[], None]
    ) -> None:
        self._store, self._empty, self._rebuild = store, cache(empty), rebuild
        self._snapshot: Snapshot | None = None
        self._name: str | None = None
        self._seen: Stamp = None
        self._loader = Thread()
        self._poll_at = 0.0
        self.problem: str | None = None

    def current(self) -> Snapshot:
        changed = stamp(self._store.path) != self._seen
        due = self._store.is_shared and monotonic() >= self._poll_at
        if (changed or due) and not self._loader.is_alive():
            first = not self._poll_at
            self._poll_at = monotonic() + _POLL_SECONDS
            self._loader = loader = Thread(target=self.refresh, name="snapshot", daemon=True)
            loader.start()
            loader.join(_FIRST_WAIT_SECONDS if first else _LATER_WAIT_SECONDS if changed else 0)
        return self._snapshot or self._empty()

    def refresh(self) -> None:
        self._load()
        if self._store.is_shared:
            # With the database down, the last snapshot serves, and the log's health says why.
            with suppress(StorageError, OSError):
                self._store.fetch_unless(self._name)
            self._load()

    def _load(self) -> None:
        found, last = stamp(self._store.path), self._seen
        if found == last:
            return
        if found and last and found[0] == last[0]:
            self._snapshot = None  # changed in place, under the arrays that map it
        try:
            self._name, self._snapshot = self._store.load()
            self.problem = None
        except StorageError as error:
            self._name, self.problem = None, f"{error} The next recompute replaces it."
            with suppress(StorageError):
                self._rebuild()
        finally:
            self._seen = found
