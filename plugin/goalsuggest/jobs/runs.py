"""Starting runs one at a time, and their history."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from sqlalchemy import Connection, Row, Select, delete, func, select, update

from goalstore.database import Database, insert_row
from goalstore.schema import jobs, runs
from goalsuggest.jobs.faults import Faults
from goalsuggest.jobs.job import LIMIT_SECONDS, Job
from goalsuggest.jobs.lease import LEASE_SECONDS, Run
from goalsuggest.jobs.timetable import (
    CLOCK_SLACK_SECONDS,
    HEARTBEAT_SECONDS,
    RETRY_SECONDS,
    JobStatus,
    PastRun,
    Timetable,
    is_due,
    moment,
    status_of,
)
from goalsuggest.log.marks import read_mark
from goaltext import StorageError

KEPT_RUNS = 100
# How long the status names a scheduler's last error, and at most a clock that was put back.
ERROR_SECONDS = 60
CLOCK_FAULT_SECONDS = 3600
DIED = "The run's process died or stopped answering, and its lease expired."

logger = logging.getLogger("goalsuggest")


class Runs:
    inherited: ClassVar[dict[str, int]] = {}
    """In a scheduler's child: the run, by its job's name, whose lease the parent holds for it."""

    def __init__(
        self,
        database: Database,
        clock: Callable[[], float] = time.time,
        lease_seconds: float = LEASE_SECONDS,
    ) -> None:
        self._database = database
        self._clock = clock
        self._lease_seconds = lease_seconds
        self._faults = Faults(database.folder, clock)

    @contextmanager
    def leased(
        self, name: str, *, wait_seconds: float = 600, limit_seconds: float = LIMIT_SECONDS
    ) -> Iterator[Run]:
        """Run a job in this process, once its turn comes."""
        if name in self.inherited:
            yield self._run(self.inherited[name])
            return
        run = self._await_turn(name, wait_seconds)
        with run.held(limit_seconds):
            yield run

    def start_if_due(self, job: Job, scheduled_since: float) -> Run | None:
        """Take the lease if the job is due.

        A new scheduler waits neither for new events nor as long as earlier failures would have it.
        """
        with self._database.reading() as connection:
            stored = _timetable(connection, job.name)
            rows = _newest(connection, job.name, len(RETRY_SECONDS))
        now = self._clock()
        if (step := (stored.scheduled or now) - now) > CLOCK_SLACK_SECONDS:
            self._faults.note("clock", _put_back(step), min(step, CLOCK_FAULT_SECONDS))
        timetable = stored._replace(seconds=job.seconds, only_on_new_events=job.only_on_new_events)
        if timetable != stored:
            self._record(
                job.name,
                seconds=job.seconds,
                only_on_new_events=job.only_on_new_events,
                scheduled=now,
            )
        run = self._start_by(timetable, job.name, rows, scheduled_since)
        # The heartbeat comes last, so that a scheduler which cannot start runs is missed.
        if not run and abs(now - (stored.scheduled or 0)) >= HEARTBEAT_SECONDS:
            self._record(job.name, scheduled=now)
        return run

    def note_scheduler_error(self, name: str, error: str | None) -> None:
        """Tell this machine's status why its scheduler cannot start a job, or that it now can."""
        if error:
            self._faults.note(f"start-{name}", error, ERROR_SECONDS)
        else:
            self._faults.clear(f"start-{name}")

    def clock_problem(self) -> str | None:
        """A sentence, from when a scheduler finds the clock put back until it has caught up."""
        return self._faults.read("clock")

    def request(self, name: str) -> None:
        """Have a scheduler run the job as soon as it can."""
        self._record(name, requested=True)

    def status(self, name: str) -> JobStatus:
        with self._database.reading() as connection:
            timetable = _timetable(connection, name)
            rows = _newest(connection, name, KEPT_RUNS + 1)
            new_events = not rows or rows[0].mark not in (None, read_mark(connection))
        history = [self._past(row) for row in rows]
        error = self._faults.read(f"start-{name}")
        return status_of(name, timetable, history, new_events, self._clock(), error)

    def history(self, name: str) -> list[PastRun]:
        """The latest runs, newest first."""
        with self._database.reading() as connection:
            return [self._past(row) for row in _newest(connection, name, KEPT_RUNS)]

    def _start_by(
        self, timetable: Timetable, name: str, rows: list[Row[Any]], scheduled_since: float
    ) -> Run | None:
        now, last = self._clock(), next(iter(rows), None)
        first = last is None or last.started < scheduled_since
        history = [self._past(row) for row in (rows[:1] if first else rows)]
        # The mark is the dearest part to read, so first ask whether new events would make it due.
        if self._must_wait_for(last) or not is_due(timetable, history, True, now):
            return None
        with self._database.reading() as connection:
            mark = read_mark(connection)
        new_events = first or rows[0].mark != mark
        if not is_due(timetable, history, new_events, now):
            return None
        return self._start(name, last, mark)

    def _must_wait_for(self, row: Row[Any] | None) -> bool:
        """Whether that run holds its lease. One from before the clock went back is cut to size."""
        if row is None or not self._is_live(row):
            return False
        expires = self._clock() + self._lease_seconds
        if row.expires > expires + CLOCK_SLACK_SECONDS:
            with self._database.writing() as connection:
                unrenewed = update(runs).filter_by(id=row.id, expires=row.expires)
                connection.execute(unrenewed.values(expires=expires))
        return True

    def _await_turn(self, name: str, wait_seconds: float) -> Run:
        deadline = time.monotonic() + wait_seconds
        announcement = time.monotonic() + 2
        while True:
            with self._database.reading() as connection:
                last = _latest(connection, name)
            if not self._must_wait_for(last) and (run := self._start(name, last, mark=None)):
                return run
            if time.monotonic() > deadline:
                raise StorageError(f"Another {name} is running. Try again when it has finished.")
            if time.monotonic() > announcement:
                logger.warning("Waiting for another %s to finish.", name)
                announcement = deadline
            time.sleep(0.1)

    def _start(self, name: str, last: Row[Any] | None, mark: str | None) -> Run | None:
        """Take the lease, unless a rival has acted since `last` was read."""
        with self._database.writing(f"job {name}") as connection:
            if _latest(connection, name, lock=True) != last:
                return None
            died = update(runs).where(runs.c.job == name, runs.c.finished.is_(None))
            connection.execute(died.values(finished=runs.c.expires, error=DIED))
            now = self._clock()
            heartbeat = {} if mark is None else {"scheduled": now}  # runs by hand have no mark
            job = update(jobs).where(jobs.c.name == name)
            connection.execute(job.values(requested=False, **heartbeat))
            row = {"job": name, "started": now, "expires": now + self._lease_seconds, "mark": mark}
            number = insert_row(connection, runs, **row)
            _forget_old_runs(connection, name)
        return self._run(number)

    def _record(self, name: str, **values: Any) -> None:
        upsert = self._database.insert(jobs).values(name=name, **values)
        with self._database.writing() as connection:
            connection.execute(upsert.on_conflict_do_update(index_elements=["name"], set_=values))

    def _run(self, number: int) -> Run:
        return Run(self._database, self._clock, number, self._lease_seconds)

    def _is_live(self, row: Row[Any] | None) -> bool:
        return row is not None and row.finished is None and row.expires > self._clock()

    def _past(self, row: Row[Any]) -> PastRun:
        if self._is_live(row):
            return PastRun(moment(row.started), None, None, {}, None)
        finished, error = (row.expires, DIED) if row.finished is None else (row.finished, row.error)
        report = json.loads(row.report or "{}")
        duration = max(0, finished - row.started)
        return PastRun(moment(row.started), moment(finished), duration, report, error)


def _put_back(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"The clock was put back by about {minutes:,} minute{'' if minutes == 1 else 's'}."


def _timetable(connection: Connection, name: str) -> Timetable:
    row = connection.execute(select(*jobs.c[Timetable._fields]).where(jobs.c.name == name)).first()
    return Timetable(*row or ())


def _newest_first(name: str) -> Select[Any]:
    return select(runs).where(runs.c.job == name).order_by(runs.c.id.desc())


def _newest(connection: Connection, name: str, count: int) -> list[Row[Any]]:
    return list(connection.execute(_newest_first(name).limit(count)))


def _latest(connection: Connection, name: str, lock: bool = False) -> Row[Any] | None:
    latest = _newest_first(name).limit(1)
    return connection.execute(latest.with_for_update() if lock else latest).first()


def _forget_old_runs(connection: Connection, name: str) -> None:
    """Keep the latest runs, and the last success however long ago it was."""
    ids = select(runs.c.id).where(runs.c.job == name)
    successes = ids.where(runs.c.finished.is_not(None), runs.c.error.is_(None))
    last_success = connection.scalar(successes.with_only_columns(func.max(runs.c.id)))
    old = connection.scalars(ids.order_by(runs.c.id.desc()).offset(KEPT_RUNS))
    connection.execute(delete(runs).where(runs.c.id.in_(set(old) - {last_success})))
