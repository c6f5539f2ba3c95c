"""Testing each day of a log on a model of the days before it. Nothing is published."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple

import numpy as np

from goalsuggest.advice import STRATEGIES, Strategy
from goalsuggest.log import Database
from goalsuggest.recompute.building import build_snapshot
from goalsuggest.recompute.columns import Position, Reader, first_search_time, position, read_seeds
from goalsuggest.recompute.ledger import Ledger
from goalsuggest.recompute.windows import DAY, Windows
from goalsuggest.reports.intervals import Interval, Rate
from goalsuggest.rules import Rules
from goalsuggest.settings import Settings
from goalsuggest.snapshot.lists import unpair
from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.advising import advise
from goalsuggest.strategies.published import most_clicked
from goalsuggest.strategies.shortlist import Shortlist
from goaltext import InputError, parse
from goaltext.arrays import Array

GROUPS = ("all", "hot", "navigational", "other", "frequent", "rare", "unseen")

_FREQUENT_SEARCHES = 10


class Outcome(NamedTuple):
    """How one strategy served one query on one day."""

    strategy: Strategy
    groups: tuple[str, ...]
    query: int
    searches: int
    suggestions: int
    needing_help: int
    rescued: int


@dataclass(frozen=True)
class Score:
    """A rate is None where it would divide by nothing."""

    strategy: Strategy
    group: str
    searches: int
    coverage: Interval | None
    rescue_rate: Interval | None
    yield_: Interval | None


def replay(
    database: Database,
    settings: Settings,
    first: date,
    last: date | None = None,
    strategies: Sequence[Strategy] = STRATEGIES,
) -> list[Score]:
    """Score each strategy over the UTC days from `first` to `last`, by default the log's end."""
    by_group: dict[tuple[Strategy, str], list[Outcome]] = defaultdict(list)
    for ledger, snapshot, midnight in days(database, settings, first, last):
        for outcome in _test_day(ledger, snapshot, midnight, settings, strategies):
            for group in outcome.groups:
                by_group[outcome.strategy, group].append(outcome)
    if not by_group:
        raise InputError(f"The log has no searches from {first} to {last or 'its end'}.")
    keys = [(strategy, group) for strategy in strategies for group in GROUPS]
    return [_score(*key, by_group[key]) for key in keys if key in by_group]


def days(
    database: Database, settings: Settings, first: date, last: date | None
) -> Iterator[tuple[Ledger, Snapshot, int]]:
    """For each day with searches: the events, a snapshot of all before it, and its midnight."""
    start = max(_midnight(first), DAY)
    with database.reading() as connection:
        reader = Reader(connection, Position(), position(connection))
        ledger = Ledger.of(reader.arrivals(*Windows.ending(start - 1, settings).needed_since))
        log_start, seeds = first_search_time(connection) or start, read_seeds(connection)
    marked_at = 0
    for midnight in (np.unique(ledger.searches.time // DAY) * DAY).tolist():
        if midnight >= start and (last is None or midnight <= _midnight(last)):
            ledger = ledger.marked(midnight - 1, ledger.clicks_between(marked_at, midnight - 1))
            marked_at, windows = midnight - 1, Windows.ending(midnight - 1, settings)
            yield ledger, build_snapshot(ledger, windows, log_start, seeds, settings), midnight


def _test_day(
    ledger: Ledger,
    snapshot: Snapshot,
    midnight: int,
    settings: Settings,
    strategies: Sequence[Strategy],
) -> Iterator[Outcome]:
    clicked = _pages_clicked(ledger, midnight)
    searched = ledger.searches.query[ledger.searches.time // DAY == midnight // DAY]
    for query, searches in Counter(searched.tolist()).items():
        if not (text := snapshot.queries[query]):
            continue
        groups = ("all", snapshot.intent(query, "goal"), _familiarity(snapshot, query))
        needs = clicked[query]
        del needs[_destination(snapshot, query)]
        for strategy in strategies:
            shown = advise(
                Shortlist(parse(text), snapshot, settings, Rules()), strategy
            ).suggestions
            offered = {_destination(snapshot, snapshot.find(s.logged_as or s.query)) for s in shown}
            rescued = sum(needs[page] for page in offered)
            yield Outcome(strategy, groups, query, searches, len(shown), needs.total(), rescued)


def _pages_clicked(ledger: Ledger, midnight: int) -> dict[int, Counter[int | None]]:
    clicks = ledger.clicks
    edges = clicks.edge[clicks.typed & (clicks.searched // DAY == midnight // DAY)]
    clicked: dict[int, Counter[int | None]] = defaultdict(Counter)
    for query, page in np.column_stack(unpair(ledger.edges[edges])).tolist():
        clicked[query][page] += 1
    return clicked


def _destination(snapshot: Snapshot, query: int) -> int | None:
    """By clicks alone, so that the measure owes nothing to any strategy."""
    pages = most_clicked(snapshot.graph, query, snapshot.graph.edges.clicks)
    return int(pages[0]) if len(pages) else None


def _familiarity(snapshot: Snapshot, query: int) -> str:
    searches = snapshot.graph.clicked_searches[query]
    return "frequent" if searches >= _FREQUENT_SEARCHES else "rare" if searches else "unseen"


def _score(strategy: Strategy, group: str, outcomes: Sequence[Outcome]) -> Score:
    query, searches, suggestions, needing_help, rescued = np.array([o[2:] for o in outcomes]).T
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
    )


def _midnight(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp())
