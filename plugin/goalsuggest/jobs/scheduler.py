"""APScheduler fires each job at its interval, in every worker. The lease picks one to run it.

APScheduler knows only its own process and trusts the wall clock. So a thread brings a firing
forward when the shared history calls for one: a retry, a request, or a clock that was put back.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from goalstore.database import Database
from goalstore.threads import at_exit, no_forks
from goalsuggest.jobs.child import run_in_child
from goalsuggest.jobs.job import Job
from goalsuggest.jobs.lease import LEASE_SECONDS, Run, RunError
from goalsuggest.jobs.runs import Runs
from goaltext import GoalsearchError, StorageError
from goaltext.units import DAY

POLL_SECONDS = 1

logger = logging.getLogger("goalsuggest")


class Scheduler:
    """`upkeep` is called every second, in every worker. It must be brief."""

    def __init__(
        self,
        database: Database,
        jobs: Iterable[Job],
        clock: Callable[[], float] = time.time,
        lease_seconds: float = LEASE_SECONDS,
        upkeep: Callable[[], object] = tuple,
    ) -> None:
        self._runs = Runs(database, clock, lease_seconds)
        self._jobs = list(jobs)
        self._clock = clock
        self._upkeep = upkeep
        self._errors: dict[str, str | None] = {}
        """By job: why its last firing failed, or None if it worked."""
        self._process: int | None = None

    def start(self) -> None:
        """Start, unless this process has. Threads do not survive a fork, so call it after one."""
        if self._process == os.getpid():
            return
        with no_forks:
            if self._process != os.getpid():
                self._since = self._clock()
                self._stopped = threading.Event()
                self._supervisors: dict[str, threading.Thread] = {}
                self._timer = self._start_timer()
                self._poller = _start_thread(self._poll)
                self._exit_hook = at_exit(self.stop)
                self._process = os.getpid()

    def stop(self) -> None:
        """Stop, and leave any run in progress for the next scheduler to do again."""
        if self._process != os.getpid():
            return
        self._process = None
        self._exit_hook.cancel()
        self._stopped.set()
        self._poller.join()
        self._timer.shutdown()
        for supervisor in self._supervisors.values():
            supervisor.join()

    def _start_timer(self) -> Any:
        # APScheduler is slow to import, and most commands schedule nothing.
        from apscheduler.executors.debug import DebugExecutor
        from apscheduler.schedulers.background import BackgroundScheduler

        # A firing is brief, so it runs in APScheduler's own thread and gets no log line.
        logging.getLogger("apscheduler.executors.goalsuggest").setLevel(logging.WARNING)
        timer = BackgroundScheduler(timezone=UTC, executors={"goalsuggest": DebugExecutor()})
        for job in self._jobs:
            timer.add_job(
                self._fire,
                "interval",
                [job],
                id=job.name,
                seconds=job.seconds or DAY,  # without an interval, only a request makes it due
                next_run_time=datetime.now(UTC),
                executor="goalsuggest",
                coalesce=True,
                misfire_grace_time=None,
            )
        timer.start()
        return timer

    def _poll(self) -> None:
        while True:
            try:
                self._upkeep()
            except Exception:
                logger.exception("The scheduler's upkeep failed.")
            if self._stopped.wait(POLL_SECONDS):
                return
            self._since = min(self._since, self._clock())  # the clock may have been put back
            for job in self._jobs:
                self._bring_forward(job)

    def _bring_forward(self, job: Job) -> None:
        wait, now = self._seconds_until_start(job), datetime.now(UTC)
        if wait is not None:
            firing, start = self._timer.get_job(job.name), now + timedelta(seconds=wait)
            # Also at no wait, to wake APScheduler if the clock has jumped ahead during its sleep.
            if not wait or start < firing.next_run_time:
                firing.modify(next_run_time=start)

    def _seconds_until_start(self, job: Job) -> float | None:
        """None while the job is running. 0 after an error, so that `_fire` retries and reports."""
        with suppress(Exception):
            if not self._errors.get(job.name):
                start = self._runs.next_start(job, self._since)
                return None if start is None else max(0, start - self._clock())
        return 0

    def _fire(self, job: Job) -> None:
        """Start the job if it is due. Whatever prevents that shows in the job's status."""
        problem, previous = None, self._errors.get(job.name, "")
        try:
            if run := self._runs.start_if_due(job, self._since):
                self._supervisors[job.name] = _start_thread(self._supervise, job, run)
        except Exception as error:
            problem = str(RunError.of(error)).partition("\n")[0]
            if problem != previous and not isinstance(error, StorageError):
                logger.exception("The scheduler cannot start the %s run.", job.name)
        if problem or previous is not None:  # the first firing clears an earlier server's error
            self._runs.note_scheduler_error(job.name, problem)
        self._errors[job.name] = problem

    def _supervise(self, job: Job, run: Run) -> None:
        try:
            with run.held(job.limit_seconds):
                run.report = run_in_child(job, run, stopping=self._stopped.is_set)
        except (GoalsearchError, OSError) as error:
            if not self._stopped.is_set():
                logger.warning("The %s run failed. %s", job.name, error)
                return
            with suppress(StorageError):
                run.withdraw()
                self._runs.request(job.name)


def _start_thread(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread
