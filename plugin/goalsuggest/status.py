"""How the installation is doing, and what the operator should do about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import TYPE_CHECKING

from sqlalchemy import select

from goalstore.database import Database
from goalstore.schema import LIVE, searches
from goalsuggest.jobs import JobStatus
from goalsuggest.log import LogHealth
from goalsuggest.log.cursor import last_key
from goaltext import StorageError

if TYPE_CHECKING:
    from goalsuggest.suggester import Suggester

__all__ = ["Status", "status"]

OWN_JOBS = ("recompute", "reports")
RECENT_SEARCHES = 200
FEW_SEARCHES = 10
ONE_VISITOR_SHARE = 0.9


@dataclass(frozen=True)
class Status:
    jobs: Mapping[str, JobStatus]
    """Empty while the database cannot be read, or a database server is failing."""
    log: LogHealth
    faults: Sequence[str]
    """What is not working now."""
    cautions: Sequence[str]
    """What deserves a look although everything works."""

    @property
    def warnings(self) -> list[str]:
        return [*self.faults, *self.cautions]

    @property
    def healthy(self) -> bool:
        return not self.faults


def status(
    suggester: "Suggester",
    jobs: Sequence[str] = (),
    problems: Iterable[str] = (),
    checks: Callable[[], Iterable[str]] = tuple,
    notes: Iterable[str] = (),
) -> Status:
    """`jobs`, `problems` and `notes` are the host's. `checks` reads its faults from the database.

    Answers even while the database is down.
    """
    log = suggester.log.health()
    faults = [*_outage(log), *problems, *filter(None, [suggester.snapshot_problem()])]
    faults += _clock_fault(suggester.runs.clock_problem())
    faults += suggester.alerts.faults()
    cautions = [*_losses(log), *suggester.alerts.cautions(), *notes]
    if log.problem and not suggester.database.file:
        # Each further query could hang too, until a load balancer's health check timed out.
        return Status({}, log, faults, cautions)
    try:
        statuses = {name: suggester.runs.status(name) for name in (*OWN_JOBS, *jobs)}
        cautions += _lone_visitor(suggester.database)
        faults += checks()
    except StorageError as error:
        return Status({}, log, faults if log.problem else [str(error), *faults], cautions)
    faults += _job_faults(statuses.values(), log)
    cautions += [text for job in statuses.values() for text in job.report.get("warnings", ())]
    return Status(statuses, log, faults, [text for text in cautions if text not in faults])


def _outage(log: LogHealth) -> Iterator[str]:
    if log.problem:
        yield (
            f"The log is failing. {log.problem} Searching goes on, and events wait "
            f"({log.waiting:,} so far). Check the database and its disk. If the disk is full, "
            "free some space before you restart the search server."
        )


def _losses(log: LogHealth) -> Iterator[str]:
    if log.dropped:
        yield (
            f"Events dropped in the last week, while the log was failing: {log.dropped:,}. "
            "Reports are short by that many. Watch /healthz to catch the next outage sooner."
        )


def _clock_fault(problem: str | None) -> Iterator[str]:
    if problem:
        yield (
            f"{problem} Jobs go on, but events that were logged before count only once the clock "
            "has caught up with them. Check the time on this machine, and on any other node."
        )


def _job_faults(jobs: Iterable[JobStatus], log: LogHealth) -> Iterator[str]:
    for job in jobs:
        if job.error:
            yield (
                f"The last {job.name} run failed: {job.error.rstrip('.')}. What it made "
                "before is still in use. Mend the cause, then run it again."
            )
        if job.scheduler_error and not log.problem:
            yield (
                f"The scheduler cannot start the {job.name} run: "
                f"{job.scheduler_error.rstrip('.')}. It keeps trying. Look for more in the "
                "server's output."
            )
        if job.state == "overdue":
            yield (
                f"The {job.name} run is overdue. Check that the server, which holds the "
                "scheduler, is running, and look for errors in its output."
            )


def _lone_visitor(database: Database) -> Iterator[str]:
    with database.reading() as connection:
        before = last_key(connection, searches) - RECENT_SEARCHES
        recent = (searches.c.seq > before) & (searches.c.batch == LIVE)
        visitors = connection.scalars(select(searches.c.visitor).where(recent)).all()
    if len(visitors) < FEW_SEARCHES:
        return
    if (most := visitors.count(mode(visitors))) >= ONE_VISITOR_SHARE * len(visitors):
        yield (
            f"{most} of the last {len(visitors)} searches came from one address. They count as "
            "one visitor, so no suggestion is learned from them. If a proxy or load balancer "
            "stands in front of the search, set trusted_proxies."
        )
