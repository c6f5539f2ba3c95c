"""Starting runs one at a time, and their history."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, ClassVar

from sqlalchemy import Connection, Row, Select, delete, func, select, update

from goalstore.database import Database, insert_row
from goalstore.schema import jobs, runs
from goalsuggest.alerts import Alerts
from goalsuggest.jobs.job import (
    CLOCK_SLACK_SECONDS,
    HEARTBEAT_SECONDS,
    LIMIT_SECONDS,
    RETRY_SECONDS,
    Job,
    JobStatus,
    PastRun,
    Schedule,
    next_run,
    status_of,
    utc_time,
)
from goalsuggest.jobs.lease import LEASE_SECONDS, Failure, Run
from goalsuggest.log.cursor import Cursor
from goaltext import StorageError
from goaltext.units import counted

KEPT_RUNS = 100
# How long the status reports a scheduler's last error.
ERROR_SECONDS = 60
# The longest that it reports a clock that was put back.
CLOCK_FAULT_SECONDS = 3600
# The log's cursor is read every second, so it looks back for late commits only this far.
LOOKBACK_ROWS = 10_000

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
        self._alerts = Alerts(database.folder, clock)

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

    def next_start(self, job: Job, scheduled_since: float) -> float | None:
        """For a scheduler: when to try the job next, or None while it runs. Records a heartbeat.

        A new scheduler waits neither for new events nor for the backoff of earlier failures.
        """
        with self._database.reading() as connection:
            stored = _schedule(connection, job.name)
            rows = _recent_runs(connection, job.name, len(RETRY_SECONDS))
        now = self._clock()
        if (step := (stored.scheduled or now) - now) > CLOCK_SLACK_SECONDS:
            self._alerts.note("clock", str(step), min(step, CLOCK_FAULT_SECONDS))
        timing: Any = {"seconds": job.seconds, "only_on_new_events": job.only_on_new_events}
        schedule = stored._replace(**timing)
        start = self._start_time(schedule, rows, scheduled_since)
        # A due job gets its heartbeat only as it starts. If it cannot start, it shows as overdue.
        is_due = start is not None and start <= self._clock()
        is_stale = abs(now - (stored.scheduled or 0)) >= HEARTBEAT_SECONDS
        if schedule != stored or (is_stale and not is_due):
            self._record(job.name, **timing, scheduled=now)
        return start

    def start_if_due(self, job: Job, scheduled_since: float) -> Run | None:
        """Take the lease, unless the job is running or another worker has just run it."""
        with self._database.reading() as connection:
            last = _last_run(connection, job.name)
        start = self.next_start(job, scheduled_since)
        if start is None or start > self._clock():
            return None
        return self._start(job.name, last, self._cursor())

    def note_scheduler_error(self, name: str, error: str | None) -> None:
        """Tell this machine's status why its scheduler cannot start a job, or that it now can."""
        if error:
            self._alerts.note(f"start-{name}", error, ERROR_SECONDS)
        else:
            self._alerts.clear(f"start-{name}")

    def clock_problem(self) -> str | None:
        """A sentence, from when a scheduler finds the clock put back until it has caught up."""
        if step := self._alerts.read("clock"):
            return f"The clock was put back by about {counted(round(float(step) / 60), 'minute')}."
        return None

    def request(self, name: str) -> None:
        """Have a scheduler run the job as soon as it can."""
        self._record(name, requested=True)

    def withdraw_request(self, name: str) -> None:
        """For a run in progress that is about to do the requested work itself."""
        self._record(name, requested=False)

    def status(self, name: str) -> JobStatus:
        with self._database.reading() as connection:
            schedule = _schedule(connection, name)
            rows = _recent_runs(connection, name, KEPT_RUNS + 1)
        new_events = not rows or rows[0].cursor not in (None, self._cursor())
        history = [self._past(row) for row in rows]
        error = self._alerts.read(f"start-{name}")
        return status_of(name, schedule, history, new_events, self._clock(), error)

    def history(self, name: str) -> list[PastRun]:
        """The latest runs, newest first."""
        with self._database.reading() as connection:
            return [self._past(row) for row in _recent_runs(connection, name, KEPT_RUNS)]

    def _start_time(
        self, schedule: Schedule, rows: list[Row[Any]], scheduled_since: float
    ) -> float | None:
        if rows and self._must_wait_for(rows[0]):
            return None
        is_first = not rows or rows[0].started < scheduled_since
        history = [self._past(row) for row in (rows[:1] if is_first else rows)]
        now = self._clock()
        earliest = next_run(schedule, history, new_events=True, now=now)
        # The cursor is the costly part to read, so only read it if new events would matter.
        if is_first or not schedule.only_on_new_events or (earliest or now) > now:
            return earliest
        return next_run(schedule, history, rows[0].cursor != self._cursor(), now)

    def _cursor(self) -> str:
        with self._database.reading() as connection:
            return json.dumps(asdict(Cursor.at_end(connection, LOOKBACK_ROWS)))

    def _must_wait_for(self, row: Row[Any] | None) -> bool:
        """Whether that run holds its lease. If the clock was put back, the lease is shortened."""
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
                last = _last_run(connection, name)
            if not self._must_wait_for(last) and (run := self._start(name, last, cursor=None)):
                return run
            if time.monotonic() > deadline:
                raise StorageError(f"Another {name} is running. Try again when it has finished.")
            if time.monotonic() > announcement:
                logger.warning("Waiting for another %s to finish.", name)
                announcement = deadline
            time.sleep(0.1)

    def _start(self, name: str, last: Row[Any] | None, cursor: str | None) -> Run | None:
        """Take the lease, unless another process has changed the last run since it was read."""
        with self._database.writing(f"job {name}") as connection:
            if _last_run(connection, name, lock=True) != last:
                return None
            died = update(runs).where(runs.c.job == name, runs.c.finished.is_(None))
            connection.execute(
                died.values(finished=runs.c.expires, failure=Failure.LEASE_EXPIRED.value)
            )
            now = self._clock()
            heartbeat = {"scheduled": now} if cursor else {}  # a run by hand has no cursor
            job = update(jobs).where(jobs.c.name == name)
            connection.execute(job.values(requested=False, **heartbeat))
            lease = {"started": now, "expires": now + self._lease_seconds}
            number = insert_row(connection, runs, job=name, cursor=cursor, **lease)
            _forget_old_runs(connection, name)
        return self._run(number)

    def _record(self, name: str, **values: Any) -> None:
        upsert = self._database.insert(jobs).values(name=name, **values)
        with self._database.writing() as connection:
            connection.execute(upsert.on_conflict_do_update(index_elements=["name"], set_=values))

    def _run(self, number: int) -> Run:
        return Run(self._database, self._clock, number, self._lease_seconds)

    def _is_live(self, row: Row[Any]) -> bool:
        return row.finished is None and row.expires > self._clock()

    def _past(self, row: Row[Any]) -> PastRun:
        if self._is_live(row):
            return PastRun(utc_time(row.started), None, None, {}, None)
        finished, failure = row.finished, row.failure
        if finished is None:
            finished, failure = row.expires, Failure.LEASE_EXPIRED
        error = Failure(failure).message(row.detail) if failure else None
        report = json.loads(row.report or "{}")
        duration = max(0, finished - row.started)
        return PastRun(utc_time(row.started), utc_time(finished), duration, report, error)


def _schedule(connection: Connection, name: str) -> Schedule:
    row = connection.execute(select(*jobs.c[Schedule._fields]).where(jobs.c.name == name)).first()
    return Schedule(*row or ())


def _newest_first(name: str) -> Select[Any]:
    return select(runs).where(runs.c.job == name).order_by(runs.c.id.desc())


def _recent_runs(connection: Connection, name: str, count: int) -> list[Row[Any]]:
    return list(connection.execute(_newest_first(name).limit(count)))


def _last_run(connection: Connection, name: str, lock: bool = False) -> Row[Any] | None:
    latest = _newest_first(name).limit(1)
    return connection.execute(latest.with_for_update() if lock else latest).first()


def _forget_old_runs(connection: Connection, name: str) -> None:
    """Keep the latest runs, and the last success however long ago it was."""
    ids = select(runs.c.id).where(runs.c.job == name)
    successes = ids.where(runs.c.finished.is_not(None), runs.c.failure.is_(None))
    last_success = connection.scalar(successes.with_only_columns(func.max(runs.c.id)))
    old = connection.scalars(ids.order_by(runs.c.id.desc()).offset(KEPT_RUNS))
    connection.execute(delete(runs).where(runs.c.id.in_(set(old) - {last_success})))
