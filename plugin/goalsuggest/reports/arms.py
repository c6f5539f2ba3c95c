"""An experiment's results: the measures for each arm, and whether the arms differ."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, case, exists, func, select

from goalstore.arrays import Array
from goalstore.schema import clicks, searches
from goalsuggest.experiment import Experiment
from goalsuggest.log.cursor import visible
from goalsuggest.log.events import WINDOW_SECONDS, Origin
from goalsuggest.reports.intervals import Interval, Rate, difference, joint_z
from goalsuggest.types import ARMS, INTENTS, STRATEGIES, Arm, Intent
from goaltext.units import DAY

MIN_VISITORS = 30


class Measure(NamedTuple):
    title: str
    about: str
    successes: str
    trials: str


MEASURES = (
    Measure("Suggestion click rate", "Suggestions clicked, of those shown", "taken", "shown"),
    Measure(
        "Suggestion follow rate",
        "Searches that go straight to a suggestion",
        "followed",
        "searches",
    ),
    Measure("Result click rate", "Searches with a click on a result", "clicked", "searches"),
)

# Only for experiments whose arms rank results differently.
FIRST_CLICK = Measure(
    "First result click rate",
    "Searches with a click on the first result or the destination",
    "first",
    "searches",
)


def measures_for(arms: Iterable[Arm]) -> Sequence[Measure]:
    return MEASURES if set(arms) <= set(STRATEGIES) else (*MEASURES, FIRST_CLICK)


Visitors = Mapping[str, Array]
"""What an arm's visitors did: an array for each count, an entry for each visitor."""


@dataclass(frozen=True)
class ArmResult:
    strategy: Arm
    visitors: int
    searches: int
    rates: Mapping[Measure, Rate]


class Comparison(NamedTuple):
    """One arm against the first, on one measure."""

    strategy: Arm
    measure: Measure
    gap: Interval

    @property
    def is_established(self) -> bool:
        return self.gap.low > 0 or self.gap.high < 0


@dataclass(frozen=True)
class Results:
    arms: Sequence[ArmResult]
    comparisons: Sequence[Comparison]

    def intervals(self, measure: Measure) -> dict[Arm, Interval]:
        """The rate of each arm that has had any trials."""
        measured = (arm for arm in self.arms if measure in arm.rates)
        return {arm.strategy: arm.rates[measure].interval() for arm in measured}

    @property
    def established(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.is_established]

    @property
    def verdict(self) -> str:
        if not self.comparisons:
            return f"Too early to tell: each arm needs at least {MIN_VISITORS} visitors."
        if not self.established:
            return "No difference is established: the gaps so far could be chance."
        return " ".join(["A difference is established.", *map(self._in_words, self.established)])

    def _in_words(self, found: Comparison) -> str:
        return (
            f"The {found.measure.title.lower()} is {'higher' if found.gap.low > 0 else 'lower'} "
            f"with {found.strategy} than with {self.arms[0].strategy}."
        )


def results_by_intent(
    connection: Connection, experiment: Experiment, now: float
) -> dict[Intent | None, Results]:
    """The results over all searches, under None, and for each intent."""
    # A day's margin on both sides allows for nodes whose clocks differ.
    first, last = experiment.started - DAY, int(experiment.stopped or now) + DAY
    searched, taken = (_columns(connection, each) for each in _counts(experiment.id, first, last))

    def visitors(strategy: Arm, intent: Intent | None) -> Visitors:
        return _per_visitor(_of_arm(searched, strategy, intent), _of_arm(taken, strategy, intent))

    return {
        intent: compare({strategy: visitors(strategy, intent) for strategy in experiment.shares})
        for intent in (None, *INTENTS)
    }


def compare(visitors: Mapping[Arm, Visitors]) -> Results:
    wanted = measures_for(visitors)
    first, *others = arms = [
        _arm(strategy, counts, wanted) for strategy, counts in visitors.items()
    ]
    if min(arm.visitors for arm in arms) < MIN_VISITORS:
        return Results(arms, [])
    measures = [measure for measure in wanted if all(measure in arm.rates for arm in arms)]
    z = joint_z([[arm.rates[measure] for measure in measures] for arm in arms])
    comparisons = [
        Comparison(arm.strategy, each, difference(arm.rates[each], first.rates[each], z))
        for arm in others
        for each in measures
    ]
    return Results(arms, comparisons)


def _arm(strategy: Arm, counts: Visitors, measures: Sequence[Measure]) -> ArmResult:
    rates = {
        measure: Rate.of(counts[measure.successes], counts[measure.trials])
        for measure in measures
        if counts[measure.trials].any()
    }
    searches = counts["searches"]
    return ArmResult(strategy, int(np.count_nonzero(searches)), int(searches.sum()), rates)


def _counts(experiment: int, first: int, last: int) -> tuple[Select[Any], Select[Any]]:
    """A row for each of the experiment's searches, and one for each whose suggestion was taken."""
    search, child = searches.c, searches.alias("child")
    in_experiment = select(
        case(_numbered(ARMS), value=search.strategy, else_=-1).label("strategy"),
        case(_numbered(INTENTS), value=search.intent, else_=-1).label("intent"),
        search.visitor,
    ).where(search.experiment == experiment, visible(searches))
    has_click = exists().where(clicks.c.search == search.id, visible(clicks))
    searched = in_experiment.where(search.time.between(first, last)).add_columns(
        search.shown_count.label("shown"),
        case((has_click, 1), else_=0).label("clicked"),
        case((has_click.where(clicks.c.position <= 1), 1), else_=0).label("first"),
    )
    # A suggestion's link that is passed on, or opened again much later, is not another click on it.
    taken = in_experiment.where(
        child.c.parent == search.id,
        child.c.origin == Origin.SUGGESTION.value,
        child.c.visitor == search.visitor,
        child.c.time <= search.time + WINDOW_SECONDS,
        child.c.time.between(first, last),
        visible(child),
    )
    # A suggestion follows its search directly unless a result was clicked in between.
    direct = case((has_click.where(clicks.c.time < child.c.time), 0), else_=1)
    taken = taken.add_columns(func.count().label("taken"), func.max(direct).label("followed"))
    return searched, taken.group_by(search.seq)


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _columns(connection: Connection, statement: Select[Any]) -> dict[str, Array]:
    rows = connection.execute(statement.execution_options(yield_per=10_000))
    names = list(rows.keys())
    table = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, len(names))
    return dict(zip(names, table.T, strict=True))


def _of_arm(columns: Mapping[str, Array], strategy: Arm, intent: Intent | None) -> dict[str, Array]:
    wanted = columns["strategy"] == ARMS.index(strategy)
    if intent:
        wanted &= columns["intent"] == INTENTS.index(intent)
    return {name: column[wanted] for name, column in columns.items()}


def _per_visitor(searched: Mapping[str, Array], taken: Mapping[str, Array]) -> Visitors:
    hashes = np.concatenate([searched["visitor"], taken["visitor"]])
    visitors, numbers = np.unique(hashes, return_inverse=True)
    searchers, takers = np.split(numbers, [len(searched["visitor"])])
    total = partial(np.bincount, minlength=len(visitors))
    return {
        "searches": total(searchers),
        **{name: total(searchers, searched[name]) for name in ("shown", "clicked", "first")},
        **{name: total(takers, taken[name]) for name in ("taken", "followed")},
    }
