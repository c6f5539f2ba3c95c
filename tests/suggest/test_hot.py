from datetime import UTC, datetime

import pytest

from goalsuggest.log import Origin
from goalsuggest.model.snapshot import hot_queries
from goalsuggest.replay import days
from goalsuggest.simulation import Interest, record, simulate
from tests.support.history import DAY, HOUR, NOW, url


def hot(log, as_of=NOW):
    log.recompute(as_of)
    return [trend.query for trend in log.suggester.hot()]


def steady_traffic(log, searches_per_day, days):
    interests = [
        Interest(f"query {rank}", {url(f"page{rank}"): 0.7}, popularity=1 / (rank + 2))
        for rank in range(4 * searches_per_day)
    ]
    record(log.suggester.log, simulate(interests, NOW - days * DAY, NOW, searches_per_day))


def test_steady_traffic_with_a_weekday_rhythm_is_not_hot(log):
    steady_traffic(log, 500, days=60)
    first = datetime.fromtimestamp(NOW - 58 * DAY, UTC).date()
    snapshots = days(log.suggester.database, log.suggester.settings, first, None)
    flagged = [len(hot_queries(snapshot)) for _, snapshot, _ in snapshots]
    assert len(flagged) > 50
    assert sum(flagged) <= len(flagged) / 10


@pytest.mark.parametrize("background", [0, 500])
@pytest.mark.parametrize("logged_days", [7, 45])
def test_ten_visitors_within_minutes_make_a_quiet_query_hot_until_they_stop(
    log, background, logged_days
):
    if background:
        steady_traffic(log, background, logged_days)
    log.daily("snow day", "closures", days=range(1, logged_days))
    log.add("snow day", "closures", times=10, ago=120)
    assert hot(log) == ["snow day"]
    trend = log.suggester.trend("snow day")
    assert trend.threshold < trend.today == 10
    assert hot(log, NOW + DAY) == []


def test_a_first_time_query_is_hot_to_the_paper_but_not_to_goal(log):
    log.daily("library", "a", times=5)
    log.add("new thing", "b", times=3, ago=3 * HOUR)
    assert log.advice("new thing", "paper").intent == "hot"
    assert log.advice("new thing").intent == "navigational"


@pytest.mark.parametrize("background", [0, 500])
def test_a_trend_takes_ten_visitors(log, background):
    log.daily("library", "a", times=5, days=range(1, 31))
    if background:
        steady_traffic(log, background, days=30)
    log.add("new thing", "b", times=9, ago=60)
    assert (hot(log), log.suggester.trending()) == ([], [])
    log.add("new thing", "b", ago=30)
    assert (hot(log), log.suggester.trending()) == (["new thing"], ["new thing"])


def test_days_before_the_log_began_are_unknown(log):
    log.add("library", "a", times=30, ago=HOUR)
    assert hot(log) == []
    log.daily("library", "a", times=30, days=[1, 2])
    assert hot(log) == []


def test_a_gap_in_a_busy_log_is_unknown_too(log):
    log.add("library", "a", ago=90 * DAY)
    steady_traffic(log, 2000, days=1)
    assert hot(log) == []


def test_a_rise_of_the_whole_site_makes_nothing_hot(log):
    for number in range(20):
        log.daily(f"query {number}", "a", times=3)
        log.add(f"query {number}", "a", times=18, ago=3 * HOUR)
    assert hot(log) == []


def test_a_query_that_peaks_every_week_is_not_hot_on_its_day(log):
    log.daily("library", "a", times=50, days=range(41))
    log.daily("friday quiz", "b", times=30, days=range(0, 41, 7))
    log.add("friday quiz", "b", times=8, ago=5 * HOUR)
    assert log.advice("friday quiz", "paper").intent == "hot"
    assert hot(log) == []


def test_searches_without_clicks_make_no_hot_topic_and_no_suggestion(log):
    log.daily("library", "a")
    log.add("library spam", times=1000, ago=HOUR)
    assert hot(log) == []
    assert log.suggested("library") == []
    assert log.suggester.complete("library") == ["library"]


def test_clicks_on_our_own_trending_link_do_not_keep_it_hot(log):
    log.daily("library", "a")
    log.add("snow day", "closures", times=12, ago=DAY + HOUR)
    log.add("snow day", "closures", times=100, ago=HOUR, origin=Origin.SUGGESTION)
    assert hot(log, NOW - DAY) == ["snow day"]
    assert hot(log) == []
    assert log.advice("snow day", "paper").intent != "hot"


@pytest.mark.parametrize("logged_days", [3, 45])
def test_queries_that_rise_with_one_piece_of_news_do_not_excuse_each_other(log, logged_days):
    log.daily("china", "travel", times=2, days=range(1, logged_days))
    for query, visitors in {"china": 40, "china earthquake": 80, "earthquake": 40}.items():
        log.add(query, "quake", times=visitors, ago=3 * HOUR)
    assert sorted(hot(log)) == ["china", "china earthquake", "earthquake"]
    assert log.suggester.trend("china").threshold < 40
