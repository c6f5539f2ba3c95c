"""The plugin without Flask: a log, its recompute, and advice from the latest snapshot."""

import time
from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import datetime
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from goalsuggest import imports, reports
from goalsuggest.alerts import Alerts
from goalsuggest.experiment import Experiments
from goalsuggest.jobs import Job, Runs
from goalsuggest.log import Database, EventLog, Keys
from goalsuggest.model import recompute
from goalsuggest.model.snapshot import empty_snapshot, hot_queries, trend
from goalsuggest.model.store import ServingSnapshot, SnapshotStore
from goalsuggest.rules import Rule, RuleBook
from goalsuggest.settings import Settings
from goalsuggest.suggest.advise import advise
from goalsuggest.suggest.complete import complete, popular, trending
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.explain import explain
from goalsuggest.suggest.pins import obstacle
from goalsuggest.types import (
    STRATEGIES,
    Advice,
    Catalog,
    Explanation,
    Intent,
    Recomputed,
    Strategy,
    Trend,
)
from goaltext import InputError, Query, parse

_REPORTS_SECONDS = 120


class Suggester:
    """Without a `catalog` it works from the log alone. `folder` holds what it derives.

    Without `site_refinements`, `site:` is suggested only to a caller that gives hits per site.
    """

    def __init__(
        self,
        database_url: str,
        *,
        catalog: Catalog | None = None,
        settings: Settings | None = None,
        folder: Path | None = None,
        clock: Callable[[], float] = time.time,
        site_refinements: bool = True,
    ) -> None:
        self.catalog, self.settings, self.clock = catalog, settings or Settings(), clock
        self.site_refinements = site_refinements
        self.database = Database(database_url, folder)
        self.log = EventLog(self.database, clock)
        self.keys = Keys(self.database, clock)
        self.runs = Runs(self.database, clock)
        self.alerts = Alerts(self.database.folder, clock)
        self.rules = RuleBook(self.database, clock)
        self.experiments = Experiments(self.database, clock)
        self._serving = ServingSnapshot(
            SnapshotStore(self.database),
            empty=partial(empty_snapshot, self.settings),
            rebuild=partial(self.runs.request, recompute.JOB),
        )

    def suggest(
        self,
        query: str | Query,
        strategy: Strategy | None = None,
        *,
        sites: Mapping[str, int] | None = None,
    ) -> Advice:
        """Advice for a searcher. Passing the query's hits per site saves asking the catalog."""
        return advise(self._context(query, sites), self._strategy(strategy))

    def explain(self, query: str | Query, strategy: Strategy | None = None) -> Explanation:
        return explain(self._context(query, None), self._strategy(strategy))

    def obstacle(self, pin: Rule) -> str | None:
        """Why those who search for a pin's query do not see it, if they do not."""
        if not pin.holds_at(self.clock()):
            return "it has ended"
        return obstacle(self._context(pin.phrase, None), pin)

    def complete(self, typed: str) -> list[str]:
        return complete(typed, self._serving.current(), self.rules.current(), self.catalog)

    def intent(self, query: str | Query) -> Intent:
        """By `goal`'s classifier, whichever strategy serves."""
        snapshot = self._serving.current()
        return snapshot.intent(snapshot.find(parse(query).key), "goal")

    def trend(self, query: str | Query) -> Trend:
        return trend(self._serving.current(), parse(query).key, self.settings)

    def hot(self, limit: int = 20) -> list[Trend]:
        """For the operator: what is hot now and not blocked, the busiest first."""
        snapshot, rules = self._serving.current(), self.rules.current()
        keys = (snapshot.queries[query] for query in hot_queries(snapshot))
        allowed = islice(filterfalse(rules.blocks, keys), limit)
        return [trend(snapshot, key, self.settings) for key in allowed]

    def trending(self, limit: int = 5) -> list[str]:
        """For searchers: those hot queries that read well and have hits."""
        return list(
            islice(trending(self._serving.current(), self.rules.current(), self.catalog), limit)
        )

    def popular(self, limit: int = 5) -> list[str]:
        """For searchers: the most asked queries that read well and have hits."""
        return list(
            islice(popular(self._serving.current(), self.rules.current(), self.catalog), limit)
        )

    def snapshot_problem(self) -> str | None:
        self._serving.current()
        return self._serving.problem

    def recompute(self, as_of: datetime | None = None) -> Recomputed:
        """Publish a snapshot of the log as it stood at `as_of`, by default now."""
        if as_of and as_of.tzinfo is None:
            raise InputError(f"as_of={as_of} has no time zone. Give it one, such as datetime.UTC.")
        moment = as_of.timestamp if as_of else self.clock
        result = recompute.recompute(self.database, self.runs, moment, self.settings)
        self._serving.refresh()
        return result

    def keep_current(self) -> None:
        """For a timer: catch up between requests, so that a quiet worker is current too."""
        self._serving.current()
        self.rules.current()
        self.log.resume()

    def jobs(self) -> list[Job]:
        """What a scheduler must run to keep suggestions and reports fresh."""
        url, seconds = self.database.url, self.settings.recompute_seconds
        settings = {field.name: getattr(self.settings, field.name) for field in fields(Settings)}
        arguments = {"database_url": url, "folder": str(self.database.folder), "settings": settings}
        return [
            Job(recompute.JOB, recompute.scheduled, arguments, seconds, only_on_new_events=True),
            Job(
                "reports",
                reports.refresh,
                {"database_url": url},
                _REPORTS_SECONDS,
                only_on_new_events=True,
            ),
        ]

    def import_log(self, path: str | Path, **options: Any) -> imports.ImportSummary:
        options.setdefault("window_weeks", self.settings.window_weeks)
        return imports.import_log(self.log, self.keys, Path(path), **options)

    def export_log(self, path: str | Path) -> int:
        return imports.export_log(self.log, Path(path))

    def _context(self, query: str | Query, sites: Mapping[str, int] | None) -> Context:
        snapshot, rules = self._serving.current(), self.rules.current()
        refine = self.site_refinements or sites is not None
        return Context(parse(query), snapshot, self.settings, rules, self.catalog, sites, refine)

    def _strategy(self, name: Strategy | None) -> Strategy:
        if name and name not in STRATEGIES:
            raise InputError(f"There is no strategy {name!r}. Choose {', '.join(STRATEGIES)}.")
        return name or self.settings.strategy
