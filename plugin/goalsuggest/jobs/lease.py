"""One run of a job: the lease that keeps other runs out, and the ways in which it can fail."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, delete, update

from goalstore.database import Database
from goalstore.schema import runs
from goalsuggest.jobs.job import Report
from goaltext import GoalsearchError, StorageError

LEASE_SECONDS = 15


class Failure(StrEnum):
    ERROR = "error"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"
    TIME_LIMIT = "time_limit"
    KILLED = "killed"
    NO_RESULT = "no_result"
    LEASE_EXPIRED = "lease_expired"

    def message(self, detail: str | None = None) -> str:
        return _MESSAGES[self].format(detail)


_MESSAGES = {
    Failure.ERROR: "{}",
    Failure.INTERRUPTED: "The run was interrupted.",
    Failure.STOPPED: "The run was stopped.",
    Failure.TIME_LIMIT: "The run was ended at its limit of {} seconds.",
    Failure.KILLED: "The run's process was killed by signal {}.",
    Failure.NO_RESULT: "The run's process ended without a result.",
    Failure.LEASE_EXPIRED: "The run's process died or stopped answering, and its lease expired.",
}


class RunError(GoalsearchError):
    def __init__(self, failure: Failure, detail: str | None = None) -> None:
        super().__init__(failure.message(detail))
        self.failure, self.detail = failure, detail

    @classmethod
    def of(cls, error: BaseException) -> "RunError":
        if isinstance(error, RunError):
            return error
        if isinstance(error, KeyboardInterrupt):
            return cls(Failure.INTERRUPTED)
        if isinstance(error, GoalsearchError):
            return cls(Failure.ERROR, str(error))
        return cls(Failure.ERROR, f"{type(error).__name__}: {error}")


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
            failed = RunError.of(error)
            with suppress(StorageError):  # then the lease expires
                self._finish(failure=failed.failure.value, detail=failed.detail)
            raise
        else:
            self._finish()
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
                pass  # entering it renews the lease

    def _finish(self, **failure: str | None) -> None:
        report = json.dumps(self.report)
        with self._database.writing() as connection:
            self._update(connection, finished=self._clock(), report=report, **failure)

    def _update(self, connection: Connection, **values: Any) -> bool:
        ours = update(runs).where(runs.c.id == self.number, runs.c.finished.is_(None))
        return bool(connection.execute(ours.values(values)).rowcount)
