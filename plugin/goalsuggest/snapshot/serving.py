"""The snapshot that a worker serves from, kept up to date without holding a request up."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.snapshot.store import SnapshotStore
from goaltext import StorageError
from goaltext.arrays import Stamp, stamp
from goaltext.refreshing import Refresher

# How long a worker trusts its copy of a snapshot that is kept in the database.
TRUSTED_SECONDS = 0.5
# How long a request waits for a worker's first snapshot, for the database, and for a new file.
FIRST_PATIENCE_SECONDS = 3.0
PATIENCE_SECONDS = 0.25
FILE_PATIENCE_SECONDS = 0.05


class ServingSnapshot:
    def __init__(
        self, store: SnapshotStore, empty: Callable[[], Snapshot], rebuild: Callable[[], None]
    ) -> None:
        self._store, self._empty, self._rebuild = store, cache(empty), rebuild
        self._snapshot: Snapshot | None = None
        self._name: str | None = None
        self._seen: Stamp = None
        self._refresher = Refresher(self._refresh)
        self.problem: str | None = None

    def current(self) -> Snapshot:
        refresher = self._refresher
        patience = 0 if refresher.has_run else FIRST_PATIENCE_SECONDS
        if self._store.is_shared:
            refresher.require(TRUSTED_SECONDS, patience or PATIENCE_SECONDS)
        if stamp(self._store.path) != self._seen:
            refresher.require(0, patience or FILE_PATIENCE_SECONDS)
        return self._snapshot or self._empty()

    def refresh(self) -> None:
        """With the database down, the last snapshot stays, and the log's health says why."""
        self._refresher.run()

    def _refresh(self) -> None:
        self._load()
        if self._store.is_shared:
            with suppress(OSError):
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
