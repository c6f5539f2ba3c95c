"""How the installation is doing, and what the operator should do about it."""

import re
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

_HARMLESS_CAUSE = re.compile(r"database is locked|disk is full|killed by signal \d+")

Notices = dict[str, str]
"""Each text for the operator, with a public wording that names no file or host and quotes no error.

The host's faults have an empty one: only the host knows what in them is private.
"""


@dataclass(frozen=True)
class Status:
    jobs: Mapping[str, JobStatus]
    """Empty while the database cannot be read, or a database server is failing."""
    log: LogHealth
    faults: Notices
    """What is not working now."""
    cautions: Notices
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
    database = "The log's database" if suggester.database.file else "PostgreSQL"
    faults = _outage(log, database) | dict.fromkeys(problems, "") | _node_faults(suggester)
    cautions = _as_public([*_losses(log), *suggester.alerts.cautions(), *notes])
    if log.problem and not suggester.database.file:
        # Each further query could hang too, until a load balancer's health check timed out.
        return Status({}, log, faults, cautions)
    try:
        statuses = {name: suggester.runs.status(name) for name in (*OWN_JOBS, *jobs)}
        cautions |= _as_public(_lone_visitor(suggester.database))
        faults |= dict.fromkeys(checks(), "")
    except StorageError as error:
        unreadable = {} if log.problem else {str(error): f"{database} cannot be read."}
        return Status({}, log, unreadable | faults, cautions)
    for job in statuses.values():
        faults |= _job_faults(job, log)
        public = f"The last {job.name} run has warnings. The console shows them."
        cautions |= {text: public for text in job.report.get("warnings", ()) if text not in faults}
    return Status(statuses, log, faults, cautions)


def _as_public(texts: Iterable[str]) -> Notices:
    return {text: text for text in texts}


def _public_cause(error: str) -> str:
    return f" ({known[0]})" if (known := _HARMLESS_CAUSE.search(error)) else ""


def _outage(log: LogHealth, database: str) -> Notices:
    if not log.problem:
        return {}
    text = (
        f"The log is failing. {log.problem} Searching goes on, and events wait "
        f"({log.waiting:,} so far). Check the database and its disk. If the disk is full, "
        "free some space before you restart the search server."
    )
    cause = _public_cause(log.problem)
    return {text: f"{database} cannot be written{cause}. Events waiting: {log.waiting:,}."}


def _losses(log: LogHealth) -> Iterator[str]:
    if log.dropped:
        yield (
            f"Events dropped in the last week, while the log was failing: {log.dropped:,}. "
            "Reports are short by that many. Watch /healthz to catch the next outage sooner."
        )


def _node_faults(suggester: "Suggester") -> Notices:
    """Those that can be told without the database."""
    faults = {}
    if snapshot := suggester.snapshot_problem():
        faults[snapshot] = "The snapshot of suggestions cannot be loaded."
    if clock := suggester.runs.clock_problem():
        advice = (
            "Jobs go on, but events that were logged before count only once the clock "
            "has caught up with them. Check the time on this machine, and on any other node."
        )
        faults[f"{clock} {advice}"] = clock
    return faults | _as_public(suggester.alerts.faults())


def _job_faults(job: JobStatus, log: LogHealth) -> Notices:
    faults = {}
    if error := job.error:
        what = f"The last {job.name} run failed"
        advice = "What it made before is still in use. Mend the cause, then run it again."
        faults[f"{what}: {error.rstrip('.')}. {advice}"] = f"{what}{_public_cause(error)}."
    if (error := job.scheduler_error) and not log.problem:
        what = f"The scheduler cannot start the {job.name} run"
        advice = "It keeps trying. Look for more in the server's output."
        faults[f"{what}: {error.rstrip('.')}. {advice}"] = f"{what}{_public_cause(error)}."
    if job.state == "overdue":
        what = f"The {job.name} run is overdue."
        advice = (
            "Check that the server, which holds the scheduler, is running, and look for errors "
            "in its output."
        )
        faults[f"{what} {advice}"] = what
    return faults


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
