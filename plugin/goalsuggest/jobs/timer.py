"""APScheduler, made to carry on when the system's clock is put back."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler

LONGEST_SLEEP_SECONDS = 1.0


class Timer(BackgroundScheduler):  # type: ignore[misc]
    """Its calls are brief, so they run in its own thread, and are not worth a log line."""

    def __init__(self) -> None:
        logging.getLogger("apscheduler.executors.goalsuggest").setLevel(logging.WARNING)
        super().__init__(
            timezone=UTC,
            executors={"goalsuggest": DebugExecutor()},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )

    def repeat(self, name: str, call: Callable[[], None], seconds: float) -> None:
        """Call at once, and then at every interval."""
        self.add_job(
            call,
            "interval",
            name=name,
            executor="goalsuggest",
            seconds=seconds,
            next_run_time=datetime.now(UTC),
        )

    def _process_jobs(self) -> float:
        """The step that APScheduler leaves subclasses to pace. It returns how long to sleep."""
        now = datetime.now(UTC)
        for job in self.get_jobs():
            if job.next_run_time > now + job.trigger.interval:
                with suppress(JobLookupError):  # shut down meanwhile
                    job.modify(next_run_time=now)
        sleep: float | None = super()._process_jobs()
        return LONGEST_SLEEP_SECONDS if sleep is None else min(sleep, LONGEST_SLEEP_SECONDS)
