from datetime import UTC, datetime, timedelta

import pytest

from goalsuggest.reports.rollups import open_rollups
from goalsuggest.reports.traffic import REPORTS, Period, daily
from goaltext import Site
from tests.console.visits import NOON, TODAY

WEEK = Period.ending(TODAY, 7)
FEES, LAW, BOOKS = "https://uni.example/fees", "https://law.uni.example/", "https://lib.example/"


@pytest.fixture
def report(database):
    def report(name, period=WEEK, site=None):
        with open_rollups(database) as rollups:
            return REPORTS[name].make(rollups, period, site and Site(site), 100)

    return report


def test_top_queries_count_a_search_as_clicked_once(visits, report):
    visits.search("fees", FEES, LAW)
    visits.search("Fees", times=2)
    visits.search("fees", hits=0)
    visits.search("books", BOOKS)
    assert report("top-queries").rows == [("fees", 4, 0.25, 1), ("books", 1, 1.0, 0)]
    assert report("destinations").rows == [(url, 1, 1 / 3) for url in (FEES, LAW, BOOKS)]


def test_two_queries_without_hits_are_two_rows(visits, report):
    visits.search("zzqa", visitor=7, hits=0)
    visits.search("zzqb", visitor=7, hits=0)
    visits.search("fees")
    assert [row[:2] for row in report("no-results").rows] == [("zzqa", 1), ("zzqb", 1)]


def test_rising_queries_without_results_come_first(visits, report):
    visits.search("steady", hits=0, times=9)
    visits.search("steady", hits=0, times=10, days_ago=7)
    visits.search("rising", hits=0, times=3, days_ago=6)
    visits.search("rising", hits=0, times=20, days_ago=14)
    assert report("no-results").rows == [("rising", 3, 0, 3), ("steady", 9, 10, -1)]


def test_no_clicks_lists_only_queries_with_results_that_nobody_clicked(visits, report):
    visits.search("ignored", times=2)
    visits.search("ignored", hits=0)
    visits.search("nothing", hits=0)
    visits.search("fees")
    visits.search("fees", FEES)
    assert report("no-clicks").rows == [("ignored", 2)]


def test_search_belongs_to_its_scope_or_else_to_its_first_click_or_result(visits, report):
    visits.search("fees site:law.uni.example/forms")
    visits.search("fees", LAW, BOOKS)
    visits.search("fees", FEES)
    visits.search("fees -site:law.uni.example", first_host="www.other.example")
    assert report("top-queries").rows == [("fees", 4, 0.5, 0)]
    assert report("top-queries", site="law.uni.example").rows == [("fees", 2, 0.5, 0)]
    assert report("top-queries", site="uni.example").rows == [("fees", 3, 2 / 3, 0)]
    assert report("top-queries", site="lib.example").rows == []
    assert report("destinations", site="lib.example").rows == [(BOOKS, 1, 1.0)]
    assert report("destinations").sites[:3] == ["law.uni.example", "lib.example", "uni.example"]


def test_searches_without_a_site_count_for_every_site(visits, report):
    visits.search("fees", LAW)
    visits.search("fees", times=3)
    visits.search("books", BOOKS)
    visits.search("books")
    visits.search("dorms", hits=0)
    visits.search("map")
    assert report("top-queries", site="law.uni.example").rows == [("fees", 4, 0.25, 0)]
    assert report("no-results", site="law.uni.example").rows == [("dorms", 1, 0, 1)]
    assert report("no-clicks", site="law.uni.example").rows == [("map", 1)]


def test_site_covers_its_ports_and_no_host_that_only_looks_like_it(visits, report):
    for host in ("uni.example:8443", "myuni.example", "uni.example.org", "uni-example"):
        visits.search("fees", f"https://{host}/")
    assert report("destinations", site="uni.example").rows == [("https://uni.example:8443/", 1, 1)]
    assert report("destinations", site="uni_example").rows == []


def test_total_counts_the_rows_past_the_limit(visits, database):
    for query in ("fees", "books", "books", "map"):
        visits.search(query)
    with open_rollups(database) as rollups:
        listing = REPORTS["top-queries"].make(rollups, WEEK, None, 2)
    assert ([row[0] for row in listing.rows], listing.total) == (["books", "fees"], 3)


def test_period_includes_both_of_its_days_and_no_others(visits, report):
    for days_ago in range(5):
        visits.search(f"day {days_ago}", days_ago=days_ago)
    period = Period(TODAY - timedelta(3), TODAY - timedelta(1))
    assert {row[0] for row in report("top-queries", period).rows} == {"day 1", "day 2", "day 3"}


@pytest.mark.parametrize("name", REPORTS)
def test_empty_log_gives_an_empty_report(report, name):
    assert report(name).rows == []


def test_pruned_searches_leave_the_reports_at_once(visits, report):
    visits.search("old", FEES, days_ago=3)
    visits.search("new", LAW)
    assert len(report("top-queries").rows) == 2
    visits.log.prune(datetime.fromtimestamp(NOON - 3600, UTC))
    assert report("top-queries").rows == [("new", 1, 1.0, 0)]


def test_daily_counts_have_an_entry_for_every_day(visits, database):
    visits.search("fees", FEES, days_ago=6)
    visits.search("zzqa", hits=0, times=2, days_ago=1)
    with open_rollups(database) as rollups:
        counts = daily(rollups, WEEK.days)
    assert counts.searches.tolist() == [1, 0, 0, 0, 0, 2, 0]
    assert counts.clicked.tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert counts.empty.tolist() == [0, 0, 0, 0, 0, 2, 0]


def test_sites_to_choose_from_are_the_busiest(visits, report, monkeypatch):
    monkeypatch.setattr("goalsuggest.reports.traffic.MAX_SITES", 1)
    visits.search("fees site:typo.example")
    for query in ("books", "loans", "hours"):
        visits.search(query, BOOKS)
    assert report("top-queries").sites == ["lib.example"]
