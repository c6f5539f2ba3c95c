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
from goalsuggest.suggest import ranking
from goalsuggest.suggest.advise import advise, obstacle
from goalsuggest.suggest.complete import complete, popular, trending
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.explain import explain
from goalsuggest.suggest.view import View
from goalsuggest.types import (
    STRATEGIES,
    Advice,
    Arm,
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
        self._last: tuple[object, View | None] = None, None

    def pages(self, query: str | Query, *, corrected: str | None = None) -> list[tuple[str, float]]:
        """The pages that may be the query's goal, likeliest first, each with its likelihood."""
        context = self._context(query, corrected)
        pages = ranking.likely(context.view, *context.keys).pages
        return [(page.url, page.likelihood) for page in pages if context.page(page.url)]

    def boosts(
        self, query: str | Query, corrected: str | None = None, arm: Arm | None = None
    ) -> Mapping[str, float]:
        """What to add to the scores of hits, in log odds, by URL. Nothing without click ranking."""
        if arm == "without_clicks" or not (arm == "with_clicks" or self.settings.click_ranking):
            return {}
        return ranking.boosts(self._view(), parse(query).key, corrected and parse(corrected).key)

    def suggest(
        self,
        query: str | Query,
        strategy: Strategy | None = None,
        *,
        sites: Mapping[str, int] | None = None,
        corrected: str | None = None,
    ) -> Advice:
        """Advice for a searcher. Passing the query's hits per site saves asking the catalog.

        `corrected` is the engine's respelling of the query, if the results are for that.
        """
        context, strategy = self._context(query, corrected, sites), self._strategy(strategy)
        # There may be hundreds of sites, so the key holds only their hash.
        hits = hash(None if sites is None else tuple(sites.items()))
        key = context.query, strategy, corrected, context.site_refinements, hits
        known: Advice | None = context.view.cache.get(key)
        return known or context.view.remember(key, advise(context, strategy))

    def explain(
        self, query: str | Query, strategy: Strategy | None = None, *, corrected: str | None = None
    ) -> Explanation:
        return explain(self._context(query, corrected), self._strategy(strategy))

    def obstacle(self, pin: Rule) -> str | None:
        """Why those who search for a pin's query do not see it, if they do not."""
        if not pin.holds_at(self.clock()):
            return "it has ended"
        return obstacle(self._context(pin.phrase), pin)

    def locate(self, url: str) -> str | None:
        """Where the page that was at `url` is now. None if it is gone."""
        page = self._view().locate(url)
        return page.url if page else None

    def complete(self, typed: str) -> list[str]:
        return complete(self._view(), typed)

    def intent(self, query: str | Query, *, corrected: str | None = None) -> Intent:
        """By `goal`'s classifier, whichever strategy serves."""
        context = self._context(query, corrected)
        return ranking.intent(context.view, *context.keys)

    def trend(self, query: str | Query) -> Trend:
        return trend(self._serving.current(), parse(query).key, self.settings)

    def hot(self, limit: int = 20) -> list[Trend]:
        """For the operator: what is hot now and not blocked, the busiest first."""
        snapshot, rules = self._serving.current(), self.rules.current()
        keys = (snapshot.text(query) for query in hot_queries(snapshot))
        allowed = islice(filterfalse(rules.blocks, keys), limit)
        return [trend(snapshot, key, self.settings) for key in allowed]

    def trending(self, limit: int = 5) -> list[str]:
        """For searchers: those hot queries that read well and have hits."""
        return list(islice(trending(self._view()), limit))

    def popular(self, limit: int = 5) -> list[str]:
        """For searchers: the most asked queries that read well and have hits."""
        return list(islice(popular(self._view()), limit))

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
        return imports.import_log(self.log, self.keys, path, **options)

    def export_log(self, path: str | Path) -> int:
        return imports.export_log(self.log, path)

    def _view(self) -> View:
        """The last one, with its cache, for as long as nothing behind it changes."""
        snapshot, rules, catalog = self._serving.current(), self.rules.current(), self.catalog
        version = () if catalog is None else catalog.version()
        basis = snapshot, self.settings, rules, catalog, version
        last_basis, view = self._last
        if view is None or version is None or basis != last_basis:
            view = View(snapshot, self.settings, rules, catalog)
            self._last = basis, view
        return view

    def _context(
        self,
        query: str | Query,
        corrected: str | None = None,
        sites: Mapping[str, int] | None = None,
    ) -> Context:
        meant = parse(corrected) if corrected else None
        refine = self.site_refinements or sites is not None
        return Context(parse(query), self._view(), meant, sites, refine)

    def _strategy(self, name: Strategy | None) -> Strategy:
        if name and name not in STRATEGIES:
            raise InputError(f"There is no strategy {name!r}. Choose {', '.join(STRATEGIES)}.")
        return name or self.settings.strategy
