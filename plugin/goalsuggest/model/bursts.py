"""When a query is hot: its counts by day, and the tests that they must pass."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import pair, spans, unpair
from goalsuggest.settings import Settings


@dataclass(frozen=True)
class Activity:
    """A sparse table of counts, sorted by query and then by day. Day 0 is today."""

    query: Array
    day: Array
    count: Array
    totals: Array
    """By day, over all queries."""

    @classmethod
    def of(cls, queries: Array, days: Array, length: int) -> Self:
        keys, counts = np.unique(pair(queries, days), return_counts=True)
        return cls(*unpair(keys), counts.astype(np.int32), np.bincount(days, minlength=length))

    def active_today(self) -> Array:
        return self.query.compress(self.day == 0)

    def busiest_today(self, limit: int) -> Array:
        (rows,) = (self.day == 0).nonzero()
        return np.asarray(self.query[rows[self.count[rows].argsort(kind="stable")[-limit:]]])

    def table(self, queries: Array) -> Array:
        """The counts of `queries`, a row for each and a column for each day."""
        queries = queries.astype(self.query.dtype)
        first, end = self.query.searchsorted(queries), self.query.searchsorted(queries, "right")
        owner = np.repeat(np.arange(len(queries)), end - first)
        rows = spans(first, end - first)
        counts = np.zeros((len(queries), len(self.totals)), np.int64)
        counts[owner, self.day[rows]] = self.count[rows]
        return counts


# A Bonferroni correction for testing every query: so many a day may be called hot by chance.
_FALSE_ALARMS_A_DAY = 0.05
# Additive smoothing of the rest of the site's daily visitors, for a nearly empty log.
_STEADY_VISITORS = 5
# With this many queries today, an earlier day without visitors is taken for a gap in the log.
_BUSY_SITE = 30
# The significance level at which a query counts as having a weekly peak.
_WEEKDAY_CHANCE = 0.01
# A news story inflates the site's total. So each of the busiest few queries counts in that total
# for at most so many times its usual traffic.
_NEWS_QUERIES = 5
_NEWS_RISE = 10


def is_burst(today: Array, history: Array, deviations: float) -> Array:
    """Whether today's count stands more than `deviations` above the daily mean."""
    # Multiplied out by the number of days, so that "exactly 3" is not left to rounding.
    days, total = history.shape[1], history.sum(axis=1)
    excess = days * today - total
    variance = days * (history**2).sum(axis=1) - total**2
    return np.asarray((excess > 0) & (excess**2 > deviations**2 * variance))


def p_value(part: Array, rest: Array, part_exposure: Array, rest_exposure: Array) -> Array:
    """The conditional binomial test of two Poisson rates: a bound on its one-sided p-value."""
    total = part + rest
    share = np.clip(part_exposure / (part_exposure + rest_exposure + 1e-12), 1e-12, 1 - 1e-12)
    log_factorial = np.log(np.arange(total.max(initial=0) + 1).clip(1)).cumsum()
    log_binomial = log_factorial[total] - log_factorial[part] - log_factorial[rest]
    point_mass = np.exp(log_binomial + part * np.log(share) + rest * np.log1p(-share))
    # Past the mean, the binomial's terms shrink at least as fast as this geometric series.
    ratio = rest / (part + 1) * share / (1 - share)
    tail = np.minimum(point_mass / (1 - ratio).clip(1e-12), 1)
    return np.asarray(np.where(part > total * share, tail, 1))


@dataclass(frozen=True)
class SiteTraffic:
    """The whole site's clicking visitors, against which one query's rise is judged."""

    by_day: Array
    known_days: Array
    """The days before today that the log covers."""
    queries_today: int
    news: int
    """Today's visitors of the busiest queries, beyond the cap of `_NEWS_RISE`."""

    @classmethod
    def of(cls, visitors: Activity, days_logged: int) -> Self:
        by_day, queries_today = visitors.totals, len(visitors.active_today())
        days = np.arange(1, min(days_logged + 1, len(by_day)))
        known_days = days[by_day[days] > 0] if queries_today >= _BUSY_SITE else days
        news = _news(visitors.table(visitors.busiest_today(_NEWS_QUERIES)), known_days)
        return cls(by_day, known_days, queries_today, news.sum())

    def besides(self, visitors: Array) -> Array:
        """For each query, the visitors of the rest of the site, less those who came for news."""
        others = self.by_day - visitors + _STEADY_VISITORS
        others[:, 0] -= (self.news - _news(visitors, self.known_days)).clip(0)
        return np.asarray(others)


def is_rising(
    visitors: Array, last_hour: Array, others: Array, traffic: SiteTraffic, settings: Settings
) -> Array:
    """Whether more visitors click today than luck, the site's own rise or the weekday explain."""
    days = traffic.known_days
    today, history, exposure = visitors[:, 0], visitors[:, days], others[:, days]
    usual = _usual_days(history, exposure, same_weekday=days % 7 == 0)
    before, exposure_before = (history * usual).sum(axis=1), (exposure * usual).sum(axis=1)
    # At least the mean exposure, or a quiet day on the site would make a steady query look hot.
    exposure_today = np.maximum(others[:, 0], exposure.sum(axis=1) / max(len(days), 1))
    over_the_day = p_value(today, before, exposure_today, exposure_before)
    # A second test on the last hour alone, with a Bonferroni correction for the day's 24 hours.
    # The busiest hour of a day has about an eighth of its traffic.
    within_the_hour = 24 * p_value(last_hour, before, exposure_today / 8, exposure_before)
    allowed = min(settings.hot_chance, _FALSE_ALARMS_A_DAY / max(traffic.queries_today, 1))
    return np.asarray(
        (today >= settings.hot_visitors)
        & is_burst(today, history, settings.hot_deviations)
        & (np.minimum(over_the_day, within_the_hour) < allowed)
    )


def threshold(visitors: Array, last_hour: int, traffic: SiteTraffic, settings: Settings) -> int:
    """The most visitors that one query, with these counts, could have today without being hot."""
    others = traffic.besides(visitors[None])

    def rises_with(today: int) -> bool:
        counts, in_hour = np.array([[today, *visitors[1:]]]), np.array([min(last_hour, today)])
        return bool(is_rising(counts, in_hour, others, traffic, settings)[0])

    ceiling = 10 * int(traffic.by_day.max()) + 100
    return bisect_left(range(ceiling), True, key=rises_with) - 1


def _news(visitors: Array, known_days: Array) -> Array:
    """For each query, today's visitors beyond `_NEWS_RISE` times its daily mean."""
    usual = visitors[:, known_days].sum(axis=1) / max(len(known_days), 1)
    return np.asarray((visitors[:, 0] - _NEWS_RISE * usual).clip(0).astype(np.int64))


def _usual_days(history: Array, exposure: Array, same_weekday: Array) -> Array:
    """For each query, the days to compare with: only this weekday, if it is a busy one for it."""
    weekday_chance = p_value(
        history @ same_weekday,
        history @ ~same_weekday,
        exposure @ same_weekday,
        exposure @ ~same_weekday,
    )
    return np.asarray(same_weekday | (weekday_chance >= _WEEKDAY_CHANCE)[:, None])
