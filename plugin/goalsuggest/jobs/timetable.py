"""When a job is due and what state it is in, from plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from operator import attrgetter
from typing import Literal, NamedTuple

from goalsuggest.jobs.job import Report

State = Literal["running", "idle", "failed", "overdue"]

QUIET_SECONDS = 3600
# How long to wait after one failure, after two in a row, and so on.
RETRY_SECONDS = (5, 15, 60, 300, 900)
# The wait stops growing at the job's interval, or at this many times what the failed run took.
RETRY_DURATIONS = 10
# Schedulers show that they are alive this often, and are missed after three times as long.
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


class Timetable(NamedTuple):
    """What the schedulers have recorded of a job."""

    seconds: float | None = None
    only_on_new_events: bool | None = None
    scheduled: float | None = None
    requested: bool | None = None


def next_run(
    timetable: Timetable, history: Sequence[PastRun], new_events: bool, now: float
) -> float | None:
    """The time from which the job is due, unless nobody has ever scheduled it."""
    if timetable.requested:
        return now
    if timetable.seconds is None:
        return None
    if not history:
        return now
    last = history[0]
    started, ended = last.started.timestamp(), (last.finished or last.started).timestamp()
    if max(started, ended) > now + CLOCK_SLACK_SECONDS:
        return now
    if failures := list(takewhile(attrgetter("error"), history[: len(RETRY_SECONDS)])):
        longest = max(timetable.seconds, RETRY_DURATIONS * (last.duration or 0))
        return ended + min(longest, RETRY_SECONDS[len(failures) - 1])
    if timetable.only_on_new_events and not new_events:
        return started + max(timetable.seconds, QUIET_SECONDS)
    return started + timetable.seconds


def is_due(timetable: Timetable, history: Sequence[PastRun], new_events: bool, now: float) -> bool:
    due = next_run(timetable, history, new_events, now)
    return due is not None and due <= now


def status_of(
    name: str,
    timetable: Timetable,
    history: Sequence[PastRun],
    new_events: bool,
    now: float,
    scheduler_error: str | None,
) -> JobStatus:
    last = next(iter(history), None)
    ended = [run for run in history if run.finished]
    success = next((run for run in ended if not run.error), None)
    due = next_run(timetable, history, new_events, now)
    scheduled = (
        timetable.scheduled is not None and abs(now - timetable.scheduled) < 3 * HEARTBEAT_SECONDS
    )
    neglected = is_due(timetable, history, new_events, now) and not scheduled
    return JobStatus(
        name,
        _state(last, neglected, scheduler_error),
        last_success=success.finished if success else None,
        next_run=None if due is None else moment(max(due, now) if scheduled else due),
        duration=success.duration if success else None,
        report=success.report if success else {},
        error=ended[0].error if ended else None,
        scheduled=scheduled,
        scheduler_error=scheduler_error,
    )


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _state(last: PastRun | None, neglected: bool, scheduler_error: str | None) -> State:
    if last and not last.finished:
        return "running"
    if scheduler_error or (last and last.error):
        return "failed"
    return "overdue" if neglected else "idle"
