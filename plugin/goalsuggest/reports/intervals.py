"""Confidence intervals for a rate to which each visitor may add many times."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from goalstore.arrays import Array

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
"""How many standard errors one interval spans on each side."""

_DRAWS = 10_000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Rate:
    successes: float
    trials: int
    effective_trials: float
    """The effective sample size: so many trials by different visitors would tell as much."""
    residuals: Array
    """Jackknife residuals: how far the rate moves when each visitor in turn is left out."""

    @classmethod
    def of(cls, successes: Array, trials: Array) -> Self:
        """From each visitor's successes and trials, of which there must be some."""
        total = float(trials.sum())
        rate = min(successes.sum() / total, 1)
        residuals = (successes - rate * trials) / np.maximum(total - trials, 1)
        if variance := float(residuals @ residuals):
            effective = min(max(rate * (1 - rate) / variance, 1), total)
        else:  # while no visitor differs, assume the worst: that each always does the same
            effective = total**2 / float(trials @ trials)
        return cls(float(successes.sum()), int(total), effective, residuals)

    def interval(self, z: float = Z) -> Interval:
        rate, prior = min(self.successes / self.trials, 1), z**2 / self.effective_trials
        # Wilson's interval is too narrow where one visitor outweighs the rest, and the plain
        # normal one where successes are few. So take the wider at each end.
        plain = sqrt(prior * rate * (1 - rate))
        centre, wilson = (rate + prior / 2) / (1 + prior), hypot(plain, prior / 2) / (1 + prior)
        low, high = min(rate - plain, centre - wilson), max(rate + plain, centre + wilson)
        return Interval(rate, max(low, 0), min(high, 1))


def difference(rate: Rate, reference: Rate, z: float) -> Interval:
    """`rate` less `reference`, by Newcombe's method."""
    ours, theirs = rate.interval(z), reference.interval(z)
    gap = ours.estimate - theirs.estimate
    below = hypot(ours.estimate - ours.low, theirs.high - theirs.estimate)
    above = hypot(ours.high - ours.estimate, theirs.estimate - theirs.low)
    return Interval(gap, gap - below, gap + above)


def joint_z(arms: Sequence[Sequence[Rate]]) -> float:
    """The z at which the intervals of all gaps to the first arm hold at once (the max-t method).

    An arm's rates are correlated, so errors are drawn with the covariance of their residuals.
    """
    random = np.random.default_rng(0)
    first, *others = (_drawn_errors(rates, random) for rates in arms)
    gaps = np.concatenate([errors - first for errors in others])
    in_standard_errors = np.abs(gaps) / np.maximum(gaps.std(axis=1, keepdims=True), 1e-12)
    return max(float(np.quantile(in_standard_errors.max(axis=0), CONFIDENCE)), Z)


def _drawn_errors(rates: Sequence[Rate], random: np.random.Generator) -> Array:
    residuals = np.array([rate.residuals for rate in rates])
    return random.multivariate_normal(np.zeros(len(rates)), residuals @ residuals.T, _DRAWS).T
