"""Every worker looks for due jobs. The lease decides which of them runs each."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from goalstore.database import Database
from goalstore.threads import at_exit, no_forks
from goalsuggest.jobs.child import run_in_child
from goalsuggest.jobs.job import Job
from goalsuggest.jobs.lease import LEASE_SECONDS, Run, describe
from goalsuggest.jobs.runs import Runs
from goaltext import GoalsearchError, StorageError

TICK_SECONDS = 1

logger = logging.getLogger("goalsuggest")


class Scheduler:
    """`upkeep` is called at every tick, in every worker. It must be brief."""

    def __init__(
        self,
        database: Database,
        jobs: Iterable[Job],
        clock: Callable[[], float] = time.time,
        lease_seconds: float = LEASE_SECONDS,
        upkeep: Callable[[], None] | None = None,
    ) -> None:
        self._runs = Runs(database, clock, lease_seconds)
        self._jobs = list(jobs)
        self._clock = clock
        self._upkeep = upkeep
        self._errors: dict[str, str | None] = {}
        self._process: int | None = None
        self._since = 0.0
        self._timer: Any = None
        self._supervisors: dict[str, threading.Thread] = {}

    def start(self) -> None:
        """Start, unless this process has. Threads do not survive a fork, so call it after one."""
        if self._process == os.getpid():
            return
        with no_forks:
            if self._process != os.getpid():
                self._process, self._since, self._supervisors = os.getpid(), self._clock(), {}
                self._timer = self._start_timer()
                self._stopping = at_exit(self.stop)

    def stop(self) -> None:
        """Stop, and leave any run in progress for the next scheduler to do again."""
        if self._process != os.getpid():
            return
        self._process = None
        self._stopping.cancel()
        self._timer.shutdown()
        for supervisor in self._supervisors.values():
            supervisor.join()

    def _start_timer(self) -> Any:
        from goalsuggest.jobs.timer import Timer  # APScheduler is slow to import

        timer = Timer()
        for job in self._jobs:
            timer.repeat(job.name, partial(self._tick, job), min(TICK_SECONDS, job.seconds / 4))
        if self._upkeep:
            timer.repeat("upkeep", self._upkeep, TICK_SECONDS)
        timer.start()
        return timer

    def _tick(self, job: Job) -> None:
        """Start the job if it is due. Whatever prevents that shows in the job's status."""
        problem, previous = None, self._errors.get(job.name, "")
        try:
            self._start_if_due(job)
        except Exception as error:
            problem = describe(error).partition("\n")[0]
            if problem != previous and not isinstance(error, StorageError):
                logger.exception("The scheduler cannot start the %s run.", job.name)
        if problem or previous is not None:
            self._runs.note_scheduler_error(job.name, problem)
        self._errors[job.name] = problem

    def _start_if_due(self, job: Job) -> None:
        self._since = min(self._since, self._clock())  # the clock may have been put back
        if run := self._runs.start_if_due(job, self._since):
            supervisor = threading.Thread(target=self._supervise, args=(job, run), daemon=True)
            supervisor.start()
            self._supervisors[job.name] = supervisor

    def _supervise(self, job: Job, run: Run) -> None:
        try:
            with run.held(job.limit_seconds):
                run.report = run_in_child(job, run, stopping=lambda: self._process is None)
        except (GoalsearchError, OSError) as error:
            if self._process is not None:
                logger.warning("The %s run failed. %s", job.name, error)
                return
            with suppress(StorageError):
                run.withdraw()
                self._runs.request(job.name)
