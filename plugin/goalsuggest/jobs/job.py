"""A job, when its history makes it due, and its status. All of it works on plain values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from operator import attrgetter
from typing import Any, Literal, NamedTuple

Report = Mapping[str, Any]

LIMIT_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    task: Callable[..., Report]
    """A module-level function, which a child process imports by name."""
    arguments: Mapping[str, Any]
    """They travel as JSON, as does the task's report."""
    seconds: float | None
    """Without an interval, it runs only on request."""
    only_on_new_events: bool = False
    """Without new events, run only hourly."""
    limit_seconds: float = LIMIT_SECONDS
    """A run that takes longer is taken to hang, and is ended."""


State = Literal["running", "idle", "failed", "overdue"]

QUIET_SECONDS = 3600
# How long to wait after one failure, after two in a row, and so on.
RETRY_SECONDS = (5, 15, 60, 300, 900)
# The wait is capped by the longer of the job's interval and so many times the failed run's length.
RETRY_DURATIONS = 10
# Schedulers record a heartbeat this often, and count as gone after three missed ones.
HEARTBEAT_SECONDS = 10
# A stored time that lies further ahead than this means that the clock was put back.
CLOCK_SLACK_SECONDS = 30


class PastRun(NamedTuple):
    started: datetime
    finished: datetime | None
    duration: float | None
    report: Report
    error: str | None


@dataclass(frozen=True, slots=True)
class JobStatus:
    name: str
    state: State = "idle"
    last_success: datetime | None = None
    next_run: datetime | None = None
    duration: float | None = None
    """Of the last success, as is `report`."""
    report: Report = field(default_factory=dict)
    error: str | None = None
    """Why the last run to end failed, if it did. It stands while the next one is running."""
    scheduled: bool = False
    """Whether a scheduler is alive to run it."""
    scheduler_error: str | None = None
    """Why this machine's scheduler cannot start it, if it cannot."""


class Schedule(NamedTuple):
    """A job's row in the `jobs` table."""

    seconds: float | None = None
    only_on_new_events: bool | None = None
    scheduled: float | None = None
    """The time of a scheduler's last heartbeat."""
    requested: bool | None = None


def next_run(
    schedule: Schedule, history: Sequence[PastRun], new_events: bool, now: float
) -> float | None:
    """The time from which the job is due, unless it has no interval or was never scheduled."""
    if schedule.requested:
        return now
    if schedule.seconds is None:
        return None
    if not history:
        return now
    last = history[0]
    started, ended = last.started.timestamp(), (last.finished or last.started).timestamp()
    if max(started, ended) > now + CLOCK_SLACK_SECONDS:
        return now  # the clock was put back
    if failures := list(takewhile(attrgetter("error"), history[: len(RETRY_SECONDS)])):
        longest = max(schedule.seconds, RETRY_DURATIONS * (last.duration or 0))
        return ended + min(longest, RETRY_SECONDS[len(failures) - 1])
    if schedule.only_on_new_events and not new_events:
        return started + max(schedule.seconds, QUIET_SECONDS)
    return started + schedule.seconds


def status_of(
    name: str,
    schedule: Schedule,
    history: Sequence[PastRun],
    new_events: bool,
    now: float,
    scheduler_error: str | None,
) -> JobStatus:
    last = next(iter(history), None)
    ended = [run for run in history if run.finished]
    success = next((run for run in ended if not run.error), None)
    due = next_run(schedule, history, new_events, now)
    scheduled = (
        schedule.scheduled is not None and abs(now - schedule.scheduled) < 3 * HEARTBEAT_SECONDS
    )
    overdue = due is not None and due <= now and not scheduled
    return JobStatus(
        name,
        _state(last, overdue, scheduler_error),
        last_success=success.finished if success else None,
        next_run=None if due is None else utc_time(max(due, now) if scheduled else due),
        duration=success.duration if success else None,
        report=success.report if success else {},
        error=ended[0].error if ended else None,
        scheduled=scheduled,
        scheduler_error=scheduler_error,
    )


def utc_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _state(last: PastRun | None, overdue: bool, scheduler_error: str | None) -> State:
    if last and not last.finished:
        return "running"
    if scheduler_error or (last and last.error):
        return "failed"
    return "overdue" if overdue else "idle"
