"""Where snapshots are kept: in one file on this machine and, for other nodes, in the database."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from secrets import token_hex
from time import time

from sqlalchemy import Connection, delete, insert, select

from goalsuggest.log import Database
from goalsuggest.log.schema import snapshot_parts
from goalsuggest.snapshot.bundles import assemble, flatten
from goalsuggest.snapshot.snapshot import Snapshot
from goaltext.arrays import read_arrays, write_arrays

FORMAT = 3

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

    def tidy(self) -> None:
        """Make the folder, and delete the drafts that killed processes left in it."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for draft in self.path.parent.glob("*.draft"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time() - _ABANDONED_SECONDS:
                    draft.unlink()

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        self.tidy()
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
