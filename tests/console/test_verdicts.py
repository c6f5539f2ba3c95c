"""The verdict, checked on simulated visitors who differ in habits and in how often they return."""

from dataclasses import replace

import numpy as np
import pytest

from goalsuggest.reports.arms import compare
from goalsuggest.reports.intervals import Rate


def simulated_arm(draw, visitors, follow=0.05, click=0.5):
    searches = np.ceil(draw.lognormal(0.5, 1.1, visitors)).astype(int)
    followed = draw.binomial(searches, draw.beta(4 * follow, 4 * (1 - follow), visitors))
    return {
        "searches": searches,
        "shown": followed + draw.binomial(4 * searches, 0.6),
        "taken": followed,
        "followed": followed,
        "clicked": draw.binomial(searches, draw.beta(2 * click, 2 * (1 - click), visitors)),
    }


def simulated_outcomes(trials, visitors, arms=("baseline", "goal"), **planted):
    draw = np.random.default_rng(20)
    return [
        compare(
            {arm: simulated_arm(draw, visitors, **planted if arm == "goal" else {}) for arm in arms}
        )
        for _ in range(trials)
    ]


@pytest.mark.parametrize(
    ("trials", "visitors", "arms"),
    [
        (400, 200, ("baseline", "goal")),
        pytest.param(1000, 200, ("baseline", "goal"), marks=pytest.mark.soak),
        pytest.param(1000, 2000, ("baseline", "goal"), marks=pytest.mark.soak),
        pytest.param(1000, 500, ("baseline", "paper", "goal"), marks=pytest.mark.soak),
    ],
)
def test_equal_arms_differ_about_one_time_in_twenty(trials, visitors, arms):
    alarms = [bool(outcome.established) for outcome in simulated_outcomes(trials, visitors, arms)]
    assert 0.025 <= np.mean(alarms) <= 0.07


def test_planted_difference_is_found_and_named():
    verdicts = [outcome.verdict for outcome in simulated_outcomes(200, 2000, follow=0.08)]
    named = "The suggestion follow rate is higher with goal than with baseline."
    assert np.mean([named in verdict for verdict in verdicts]) > 0.9


def test_worse_arm_is_called_worse():
    [outcome] = simulated_outcomes(1, 2000, click=0.4)
    assert "The result click rate is lower with goal than with baseline." in outcome.verdict


def test_one_busy_visitor_establishes_nothing():
    draw = np.random.default_rng(3)
    quiet, busy = simulated_arm(draw, 300), simulated_arm(draw, 300)
    for counts in busy.values():
        counts[0] = 2000
    assert not compare({"baseline": quiet, "goal": busy}).established


def test_intervals_cover_the_true_rate_where_counting_searches_would_not():
    draw = np.random.default_rng(5)
    arms = [simulated_arm(draw, 500) for _ in range(1000)]
    rates = [Rate.of(arm["clicked"], arm["searches"]) for arm in arms]
    naive = [replace(rate, effective_trials=rate.trials) for rate in rates]

    def coverage(rates):
        return np.mean([low < 0.5 < high for _, low, high in (r.interval() for r in rates)])

    assert 0.93 <= coverage(rates) <= 0.97
    assert coverage(naive) < 0.8


def test_rate_of_nothing_still_has_an_interval():
    estimate, low, high = Rate.of(np.zeros(100), np.ones(100)).interval()
    assert (estimate, low, high) == pytest.approx((0, 0, 0.037), abs=0.001)
