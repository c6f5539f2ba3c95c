"""Every worker looks for due jobs. The lease decides which of them runs each."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from goalsuggest.jobs.child import run_in_child
from goalsuggest.jobs.job import Job
from goalsuggest.jobs.lease import LEASE_SECONDS, Run
from goalsuggest.jobs.runs import Runs
from goalsuggest.log.database import Database
from goalsuggest.log.forks import at_exit, no_forks
from goaltext import GoalsearchError, StorageError

logger = logging.getLogger("goalsuggest")


class Scheduler:
    def __init__(
        self,
        database: Database,
        jobs: Iterable[Job],
        clock: Callable[[], float] = time.time,
        lease_seconds: float = LEASE_SECONDS,
    ) -> None:
        self._runs = Runs(database, clock, lease_seconds)
        self._jobs = list(jobs)
        self._clock = clock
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
        from apscheduler.executors.debug import DebugExecutor
        from apscheduler.schedulers.background import BackgroundScheduler

        # A look is brief, so it runs in the timer's own thread, and is not worth a log line.
        logging.getLogger("apscheduler.executors.goalsuggest").setLevel(logging.WARNING)
        timer = BackgroundScheduler(
            timezone=UTC,
            executors={"goalsuggest": DebugExecutor()},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        for job in self._jobs:
            timer.add_job(
                self._look,
                "interval",
                [job],
                name=job.name,
                executor="goalsuggest",
                seconds=min(1, job.seconds / 4),
                next_run_time=datetime.now(UTC),
            )
        timer.start()
        return timer

    def _look(self, job: Job) -> None:
        with suppress(StorageError):  # the log's health tells of it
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
