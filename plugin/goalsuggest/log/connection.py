"""The connection that live events are written on, and SQLite's checkpoints, which it leaves out.

A checkpoint must not follow one that has caught up. A writer may then restart the write-ahead log
under it, and SQLite up to 3.51.2 can lose that writer's pages: "the WAL-reset bug" in its docs.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from goalstore.database import Database
from goalstore.threads import after_forks, before_forks
from goaltext import StorageError

TIMEOUT_SECONDS = 0.5

# The write-ahead log only restarts once a checkpoint has caught up with the writers. So copy the
# bulk without blocking them, and then block them for the little that they have added meanwhile.
_CHECKPOINT_MODES = ("PASSIVE",) * 2 + ("FULL",) * 5
_DATA_VERSION = "PRAGMA data_version"


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int


class KeptConnection:
    """One connection in autocommit mode, so that no database lock is held while Python runs."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._reset()
        before_forks(self, KeptConnection.close)
        after_forks(self, KeptConnection._reset)

    def execute(self, sql: str, values: Mapping[str, Any] | None = None) -> Result:
        """Raises StorageError if the database stays locked, or another thread's call hangs."""
        if not self._lock.acquire(timeout=TIMEOUT_SECONDS):
            raise StorageError(f"{self._database} does not answer.")
        try:
            return self._execute_when_free(sql, values)
        except Exception:
            self._disconnect()
            with self._database.translating():
                raise
        finally:
            self._lock.release()

    def close(self) -> None:
        if self._lock.acquire(timeout=2 * TIMEOUT_SECONDS):
            self._disconnect()
            self._lock.release()

    def _reset(self) -> None:
        self._connection: Connection | None = None
        self._driver: Any = None
        self._lock = threading.Lock()

    def _execute_when_free(self, sql: str, values: Mapping[str, Any] | None) -> Result:
        # SQLite's own busy handler sleeps for milliseconds, where a rival needs microseconds.
        connection = self._connection or self._connect()
        start = time.monotonic()
        while True:
            try:
                result = connection.exec_driver_sql(sql, values)
                return Result(result.all() if result.returns_rows else (), result.rowcount)
            except OperationalError as error:
                is_busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                waited = time.monotonic() - start
                if not is_busy or waited > TIMEOUT_SECONDS:
                    raise
                time.sleep(min(waited / 4, 0.001))

    def _connect(self) -> Connection:
        self._database.prepare()
        self._connection = connection = self._database.engine.connect()
        connection.detach()  # these settings must not go back to the pool
        self._driver = connection.connection.dbapi_connection
        connection.dialect.set_isolation_level(self._driver, "AUTOCOMMIT")
        if self._database.file:
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
            connection.exec_driver_sql("PRAGMA wal_autocheckpoint = 0")  # see `checkpoint`
        return connection

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.invalidate()  # unlike `close`, it needs no answer from the server
            self._driver.close()  # SQLAlchemy leaves a detached connection open


def checkpoint(database: Database) -> None:
    """Copy SQLite's write-ahead log into its file, which is too slow for a searcher to wait for."""
    with closing(KeptConnection(database)) as connection:
        for mode in _CHECKPOINT_MODES:
            version = connection.execute(_DATA_VERSION).rows
            [(busy, frames, copied)] = connection.execute(f"PRAGMA wal_checkpoint({mode})").rows
            if frames < 0 or (mode == "FULL" and not busy):  # -1: another checkpoint is at work
                return
            # `frames` leaves out what was committed during the checkpoint.
            if copied == frames and connection.execute(_DATA_VERSION).rows == version:
                return


def empty_write_ahead_log(database: Database) -> None:
    """Deleted rows linger there. Readers get ten seconds to leave it, and no writer waits."""
    with closing(KeptConnection(database)) as connection:
        for _ in range(100):
            with database.writing() as writer:
                # Rewrites one page unchanged, so that the checkpoint has something left to copy.
                writer.exec_driver_sql("PRAGMA user_version = 0")
            [(busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").rows
            if not busy:
                return
            time.sleep(0.1)
