"""Confidence intervals for a rate to which each visitor may add many times."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from goalstore.arrays import Array

CONFIDENCE = 0.95
USUAL_REACH = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
"""How many standard errors one interval spans on each side."""

_DRAWS = 10_000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Rate:
    successes: int
    trials: int
    independent_trials: float
    """How many trials by different visitors would tell us as much as these do."""
    pulls: Array
    """The jackknife: how far the rate moves when each visitor in turn is left out."""

    @classmethod
    def of(cls, successes: Array, trials: Array) -> Self:
        """From each visitor's successes and trials, of which there must be some."""
        total = float(trials.sum())
        rate = min(successes.sum() / total, 1)
        pulls = (successes - rate * trials) / np.maximum(total - trials, 1)
        if variance := float(pulls @ pulls):
            independent = min(max(rate * (1 - rate) / variance, 1), total)
        else:  # while no visitor differs, assume the worst: that each always does the same
            independent = total**2 / float(trials @ trials)
        return cls(int(successes.sum()), int(total), independent, pulls)

    def interval(self, reach: float = USUAL_REACH) -> Interval:
        rate, prior = min(self.successes / self.trials, 1), reach**2 / self.independent_trials
        # Wilson's interval is too narrow where one visitor outweighs the rest, and the plain
        # normal one where successes are few. So take the wider at each end.
        plain = sqrt(prior * rate * (1 - rate))
        centre, wilson = (rate + prior / 2) / (1 + prior), hypot(plain, prior / 2) / (1 + prior)
        low, high = min(rate - plain, centre - wilson), max(rate + plain, centre + wilson)
        return Interval(rate, max(low, 0), min(high, 1))


def difference(rate: Rate, reference: Rate, reach: float) -> Interval:
    """`rate` less `reference`, by Newcombe's method."""
    ours, theirs = rate.interval(reach), reference.interval(reach)
    gap = ours.estimate - theirs.estimate
    below = hypot(ours.estimate - ours.low, theirs.high - theirs.estimate)
    above = hypot(ours.high - ours.estimate, theirs.estimate - theirs.low)
    return Interval(gap, gap - below, gap + above)


def joint_reach(arms: Sequence[Sequence[Rate]]) -> float:
    """The reach at which the gaps between the first arm and the others are all covered at once.

    An arm's rates move together, so this draws their errors as the visitors' pulls describe them.
    """
    chance = np.random.default_rng(0)
    first, *others = (_drawn_errors(rates, chance) for rates in arms)
    gaps = np.concatenate([errors - first for errors in others])
    in_standard_errors = np.abs(gaps) / np.maximum(gaps.std(axis=1, keepdims=True), 1e-12)
    return max(float(np.quantile(in_standard_errors.max(axis=0), CONFIDENCE)), USUAL_REACH)


def _drawn_errors(rates: Sequence[Rate], chance: np.random.Generator) -> Array:
    pulls = np.array([rate.pulls for rate in rates])
    return chance.multivariate_normal(np.zeros(len(rates)), pulls @ pulls.T, _DRAWS).T
