"""An experiment's results: three measures for each arm, and whether the arms differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from goalstore.arrays import Array
from goalsuggest.experiment import Experiment
from goalsuggest.reports.intervals import Interval, Rate, difference, joint_reach
from goalsuggest.reports.rollups import Rollups
from goalsuggest.reports.tally import ARMS, DAY, TAKEN, Tally
from goalsuggest.types import INTENTS, STRATEGIES, Intent, Strategy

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

Visitors = Mapping[str, Array]
"""What an arm's visitors did: an array for each count, an entry for each visitor."""


@dataclass(frozen=True)
class Arm:
    strategy: Strategy
    visitors: int
    searches: int
    rates: Mapping[Measure, Rate]


class Comparison(NamedTuple):
    """One arm against the first, on one measure."""

    strategy: Strategy
    measure: Measure
    gap: Interval

    @property
    def is_established(self) -> bool:
        return self.gap.low > 0 or self.gap.high < 0


@dataclass(frozen=True)
class Outcome:
    arms: Sequence[Arm]
    comparisons: Sequence[Comparison]

    def intervals(self, measure: Measure) -> dict[Strategy, Interval]:
        """Each arm's rate, where it has had the chance of one."""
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


def outcomes(rollups: Rollups, experiment: Experiment, now: float) -> dict[Intent | None, Outcome]:
    """The outcome over all searches, under None, and for each intent."""
    # A day's margin on both sides allows for nodes whose clocks differ.
    days = range(experiment.started // DAY - 1, int(experiment.stopped or now) // DAY + 2)
    tallies = [rollups.tally(ARMS, days), rollups.tally(TAKEN, days).summed()]

    def visitors(strategy: Strategy, intent: Intent | None) -> Visitors:
        return _per_visitor(*(_rows(tally, experiment, strategy, intent) for tally in tallies))

    return {
        intent: compare({strategy: visitors(strategy, intent) for strategy in experiment.shares})
        for intent in (None, *INTENTS)
    }


def compare(visitors: Mapping[Strategy, Visitors]) -> Outcome:
    first, *others = arms = [_arm(strategy, counts) for strategy, counts in visitors.items()]
    if min(arm.visitors for arm in arms) < MIN_VISITORS:
        return Outcome(arms, [])
    measures = [measure for measure in MEASURES if all(measure in arm.rates for arm in arms)]
    reach = joint_reach([[arm.rates[measure] for measure in measures] for arm in arms])
    comparisons = [
        Comparison(arm.strategy, each, difference(arm.rates[each], first.rates[each], reach))
        for arm in others
        for each in measures
    ]
    return Outcome(arms, comparisons)


def _arm(strategy: Strategy, counts: Visitors) -> Arm:
    rates = {
        measure: Rate.of(counts[measure.successes], counts[measure.trials])
        for measure in MEASURES
        if counts[measure.trials].any()
    }
    searches = counts["searches"]
    return Arm(strategy, int(np.count_nonzero(searches)), int(searches.sum()), rates)


def _rows(tally: Tally, experiment: Experiment, strategy: Strategy, intent: Intent | None) -> Tally:
    wanted = tally["experiment"] == experiment.id
    wanted &= tally["strategy"] == STRATEGIES.index(strategy)
    if intent:
        wanted &= tally["intent"] == INTENTS.index(intent)
    return tally.where(np.flatnonzero(wanted))


def _per_visitor(searched: Tally, taken: Tally) -> Visitors:
    hashes = np.concatenate([searched["visitor"], taken["visitor"]])
    visitors, numbers = np.unique(hashes, return_inverse=True)
    searchers, takers = np.split(numbers, [len(searched)])
    total = partial(np.bincount, minlength=len(visitors))
    return {
        **{name: total(searchers, searched[name]) for name in ARMS.counts},
        "taken": total(takers, taken["taken"]),
        "followed": total(takers, taken["direct"] > 0),
    }
