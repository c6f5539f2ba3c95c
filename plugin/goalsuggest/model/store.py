"""Where snapshots are kept, and how each worker stays on the latest."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from secrets import token_hex
from time import time

from sqlalchemy import Connection, delete, insert, select

from goalstore.arrays import Stamp, assemble, flatten, read_arrays, stamp, write_arrays
from goalstore.refreshing import Refresher
from goalstore.schema import snapshot_parts
from goalsuggest.log import Database
from goalsuggest.model.snapshot import Snapshot
from goaltext import StorageError

FORMAT = 5

_PART_BYTES = 8 * 2**20
_ABANDONED_SECONDS = 600

Transaction = Callable[[], AbstractContextManager[Connection]]


class SnapshotStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.path = database.folder / "snapshot.arrays"
        self.is_shared = database.file is None

    def publish(self, snapshot: Snapshot, transaction: Transaction) -> None:
        """Replace the serving snapshot in one step, which is taken within `transaction`."""
        name = token_hex(8)
        with self._draft() as draft:
            write_arrays(draft, FORMAT, name, flatten(snapshot))
            with transaction() as connection:
                if self.is_shared:
                    _upload(connection, name, draft)
                draft.replace(self.path)

    def load(self) -> tuple[str, Snapshot]:
        """This machine's snapshot, and its name."""
        name, arrays = read_arrays(self.path, FORMAT)
        return name, assemble(Snapshot, arrays)

    def fetch_unless(self, name: str | None) -> None:
        """Copy the database's snapshot to this machine, unless it has this name."""
        with self._database.reading() as connection:
            if connection.scalar(select(snapshot_parts.c.snapshot).limit(1)) in (name, None):
                return
            with self._draft() as draft:
                _download(connection, draft)
                draft.replace(self.path)

    def prepare(self) -> None:
        """Make the folder, and delete the drafts that killed processes left in it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for draft in self.path.parent.glob("*.draft"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time() - _ABANDONED_SECONDS:
                    draft.unlink()

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        self.prepare()
        draft = self.path.with_suffix(f".{token_hex(8)}.draft")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _upload(connection: Connection, name: str, path: Path) -> None:
    connection.execute(delete(snapshot_parts))
    with path.open("rb") as file:
        for part, content in enumerate(iter(partial(file.read, _PART_BYTES), b"")):
            connection.execute(
                insert(snapshot_parts).values(snapshot=name, part=part, content=content)
            )


def _download(connection: Connection, path: Path) -> None:
    with path.open("wb") as file:
        for part in count():
            content = connection.scalar(select(snapshot_parts.c.content).filter_by(part=part))
            if content is None:
                return
            file.write(content)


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
