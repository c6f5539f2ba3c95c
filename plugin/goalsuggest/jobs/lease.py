"""A run, and the lease that makes it its job's only one."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, delete, update

from goalstore.database import Database
from goalstore.schema import runs
from goalsuggest.jobs.job import Report
from goaltext import GoalsearchError, StorageError

LEASE_SECONDS = 15


class Run:
    """It holds the lease until it finishes, or until the lease expires and another run takes it."""

    def __init__(
        self, database: Database, clock: Callable[[], float], number: int, lease_seconds: float
    ) -> None:
        self.number = number
        self.report: Report = {}
        self.lost = False
        """Whether a renewal has found the lease taken."""
        self._database = database
        self._clock = clock
        self._lease_seconds = lease_seconds

    @contextmanager
    def publishing(self) -> Iterator[Connection]:
        """A transaction during which the lease is certain to be ours. Publish results inside it."""
        with self._database.writing() as connection:
            if not self._database.file:
                # A node that vanished in here would otherwise block its successor for hours.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
            if not self._update(connection, expires=self._clock() + self._lease_seconds):
                self.lost = True
                raise StorageError("The run lost its lease to another, and published nothing.")
            yield connection

    @contextmanager
    def held(self, limit_seconds: float) -> Iterator[None]:
        """Renew the lease while the block runs, for `limit_seconds` at most. Record how it ends."""
        ended = threading.Event()
        threading.Thread(target=self._renew, args=(ended, limit_seconds), daemon=True).start()
        try:
            yield
        except BaseException as error:
            with suppress(StorageError):  # then the lease expires
                self._finish(describe(error))
            raise
        else:
            self._finish(None)
        finally:
            ended.set()

    def withdraw(self) -> None:
        """Give the lease up as if the run had never begun."""
        with self._database.writing() as connection:
            connection.execute(delete(runs).where(runs.c.id == self.number))

    def _renew(self, ended: threading.Event, limit_seconds: float) -> None:
        deadline = time.monotonic() + limit_seconds
        while not (ended.wait(self._lease_seconds / 5) or self.lost or time.monotonic() > deadline):
            with suppress(StorageError), self.publishing():
                pass

    def _finish(self, error: str | None) -> None:
        report = json.dumps(self.report)
        with self._database.writing() as connection:
            self._update(connection, finished=self._clock(), report=report, error=error)

    def _update(self, connection: Connection, **values: Any) -> bool:
        ours = update(runs).where(runs.c.id == self.number, runs.c.finished.is_(None))
        return bool(connection.execute(ours.values(values)).rowcount)


def describe(error: BaseException) -> str:
    if isinstance(error, GoalsearchError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "The run was interrupted."
    return f"{type(error).__name__}: {error}"
