"""Testing each day of a log on a model of the days before it. Nothing is published."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import unpair
from goalsuggest.log import Database
from goalsuggest.log.cursor import Cursor
from goalsuggest.model.events import Events, Windows
from goalsuggest.model.reading import Reader, first_search_time, read_seeds
from goalsuggest.model.snapshot import Snapshot, build_snapshot
from goalsuggest.reports.intervals import Interval, Rate
from goalsuggest.rules import Rules
from goalsuggest.settings import Settings
from goalsuggest.suggest.advise import advise
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.published import most_clicked
from goalsuggest.suggest.ranking import likely
from goalsuggest.suggest.view import View
from goalsuggest.types import STRATEGIES, Strategy
from goaltext import InputError, parse
from goaltext.units import DAY

__all__ = ["Interval", "Score", "replay"]

GROUPS = ("all", "hot", "navigational", "other", "frequent", "rare", "unseen")

_FREQUENT_SEARCHES = 10
_MRR_DEPTH = 5


class QueryDay(NamedTuple):
    """How one strategy served one query on one day."""

    strategy: Strategy
    groups: tuple[str, ...]
    query: int
    searches: int
    suggestions: int
    needing_help: int
    rescued: int
    clicks: int
    reciprocal_ranks: float


@dataclass(frozen=True)
class Score:
    """A rate is None where it would divide by nothing."""

    strategy: Strategy
    group: str
    searches: int
    coverage: Interval | None
    rescue_rate: Interval | None
    yield_: Interval | None
    mrr: Interval | None
    """MRR@5 of the next click: by the estimate for `goal`, and by clicks for the others."""


def replay(
    database: Database,
    settings: Settings,
    first: date,
    last: date | None = None,
    strategies: Sequence[Strategy] = STRATEGIES,
) -> list[Score]:
    """Score each strategy over the UTC days from `first` to `last`, by default the log's end."""
    by_group: dict[tuple[Strategy, str], list[QueryDay]] = defaultdict(list)
    for events, snapshot, midnight in days(database, settings, first, last):
        for query_day in _test_day(events, snapshot, midnight, settings, strategies):
            for group in query_day.groups:
                by_group[query_day.strategy, group].append(query_day)
    if not by_group:
        raise InputError(f"The log has no searches from {first} to {last or 'its end'}.")
    keys = [(strategy, group) for strategy in strategies for group in GROUPS]
    return [_score(*key, by_group[key]) for key in keys if key in by_group]


def days(
    database: Database, settings: Settings, first: date, last: date | None
) -> Iterator[tuple[Events, Snapshot, int]]:
    """For each day with searches: the events, a snapshot of all before it, and its midnight."""
    start = max(_midnight(first), DAY)
    with database.reading() as connection:
        reader = Reader(connection, Cursor(), Cursor.at_end(connection))
        events = Events.of(reader.rows(*Windows.ending(start - 1, settings).needed_since))
        log_start, seeds = first_search_time(connection) or start, read_seeds(connection)
    flagged_at = 0
    for midnight in (np.unique(events.searches.time // DAY) * DAY).tolist():
        if midnight >= start and (last is None or midnight <= _midnight(last)):
            events = events.flagged(midnight - 1, events.clicks_between(flagged_at, midnight - 1))
            flagged_at, windows = midnight - 1, Windows.ending(midnight - 1, settings)
            yield events, build_snapshot(events, windows, log_start, seeds, settings), midnight


def _test_day(
    events: Events,
    snapshot: Snapshot,
    midnight: int,
    settings: Settings,
    strategies: Sequence[Strategy],
) -> Iterator[QueryDay]:
    clicked, view = _pages_clicked(events, midnight), View(snapshot, settings, Rules())
    searched = events.searches.query[events.searches.time // DAY == midnight // DAY]
    for query, searches in Counter(searched.tolist()).items():
        if not (text := snapshot.queries[query]):
            continue
        groups = ("all", snapshot.intent(query, "goal"), _familiarity(snapshot, query))
        clicks = clicked[query]
        elsewhere = clicks.copy()  # a click on the query's own destination needs no help
        del elsewhere[_destination(snapshot, query)]
        for strategy in strategies:
            shown = advise(Context(parse(text), view), strategy).suggestions
            offered = {_destination(snapshot, snapshot.find(s.logged_as or s.query)) for s in shown}
            ranked = enumerate(_predicted(view, query, strategy)[:_MRR_DEPTH], 1)
            yield QueryDay(
                strategy,
                groups,
                query,
                searches,
                suggestions=len(shown),
                needing_help=elsewhere.total(),
                rescued=sum(elsewhere[page] for page in offered),
                clicks=clicks.total(),
                reciprocal_ranks=sum(clicks[page] / rank for rank, page in ranked),
            )


def _predicted(view: View, query: int, strategy: Strategy) -> list[int]:
    graph = view.snapshot.graph
    if strategy == "goal":
        return [page.ids[0] for page in likely(view, view.snapshot.queries[query], None).pages]
    return most_clicked(graph, query, graph.edges.clicks).tolist() if graph.eligible[query] else []


def _pages_clicked(events: Events, midnight: int) -> dict[int, Counter[int | None]]:
    clicks = events.clicks
    edges = clicks.edge[clicks.typed & (clicks.searched // DAY == midnight // DAY)]
    clicked: dict[int, Counter[int | None]] = defaultdict(Counter)
    for query, page in np.column_stack(unpair(events.edges[edges])).tolist():
        clicked[query][page] += 1
    return clicked


def _destination(snapshot: Snapshot, query: int) -> int | None:
    """The most clicked page, so that the measure favours no strategy."""
    pages = most_clicked(snapshot.graph, query, snapshot.graph.edges.clicks)
    return int(pages[0]) if len(pages) else None


def _familiarity(snapshot: Snapshot, query: int) -> str:
    searches = snapshot.graph.clicked_searches[query]
    return "frequent" if searches >= _FREQUENT_SEARCHES else "rare" if searches else "unseen"


def _score(strategy: Strategy, group: str, query_days: Sequence[QueryDay]) -> Score:
    columns = np.array([query_day[2:] for query_day in query_days]).T
    query, searches, suggestions, needing_help, rescued, clicks, reciprocal_ranks = columns
    _, cluster = np.unique(query, return_inverse=True)

    def rate(successes: Array, trials: Array) -> Interval | None:
        # Searches for one query fare alike, so each query counts as one observation.
        by_query = np.bincount(cluster, successes), np.bincount(cluster, trials)
        return Rate.of(*by_query).interval() if trials.any() else None

    return Score(
        strategy,
        group,
        int(searches.sum()),
        coverage=rate(searches * (suggestions > 0), searches),
        rescue_rate=rate(rescued, needing_help),
        yield_=rate(rescued, searches * suggestions),
        mrr=rate(reciprocal_ranks, clicks),
    )


def _midnight(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp())
