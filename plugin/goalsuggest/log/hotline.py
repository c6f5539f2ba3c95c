"""One kept connection, for the statements that a searcher waits for."""

import sqlite3
import threading
import time
from typing import Any

from goalstore.database import Database
from goalstore.threads import after_forks, before_forks
from goalsuggest.log.statements import Values
from goaltext import StorageError

PATIENCE_SECONDS = 0.5


class Hotline:
    """Each statement commits alone, so no lock is ever held while Python runs."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cursor: Any = None
        self._turn = threading.Lock()
        before_forks(self, Hotline.close)
        after_forks(self, Hotline._forget)

    def run(self, sql: str, values: Values = ()) -> list[Values]:
        """Run a statement as the driver takes it, and return its rows."""
        if not self._turn.acquire(timeout=PATIENCE_SECONDS):
            raise StorageError(f"{self._database} does not answer.")
        try:
            return self._run_when_free(sql, values)
        except Exception:
            self._hang_up()
            with self._database.translating():
                raise
        finally:
            self._turn.release()

    def close(self) -> None:
        if self._turn.acquire(timeout=2 * PATIENCE_SECONDS):
            self._hang_up()
            self._turn.release()

    def _forget(self) -> None:
        self._cursor, self._turn = None, threading.Lock()

    def _run_when_free(self, sql: str, values: Values) -> list[Values]:
        # SQLite's own handler sleeps for milliseconds, where a rival needs microseconds.
        cursor = self._cursor or self._connect()
        start = time.monotonic()
        while True:
            try:
                cursor.execute(sql, values)
                return cursor.fetchall() if cursor.description else []
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - start
                if (
                    not error.sqlite_errorname.startswith("SQLITE_BUSY")
                    or waited > PATIENCE_SECONDS
                ):
                    raise
                time.sleep(min(waited / 4, 0.001))

    def _connect(self) -> Any:
        self._database.prepare()
        pooled = self._database.engine.raw_connection()
        connection: Any = pooled.driver_connection
        pooled.detach()
        if self._database.file:
            connection.isolation_level = None
            connection.execute("PRAGMA busy_timeout = 0")
            connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `wal.checkpoint`
        else:
            connection.autocommit = True
        self._cursor = connection.cursor()
        return self._cursor

    def _hang_up(self) -> None:
        if self._cursor:
            cursor, self._cursor = self._cursor, None
            cursor.connection.close()
