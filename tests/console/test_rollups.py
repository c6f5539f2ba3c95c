import random
from collections import Counter
from datetime import UTC, datetime

import pytest
from sqlalchemy import insert, select

from goalstore.database import Database
from goalstore.schema import searches
from goalsuggest.log import EventLog
from goalsuggest.reports import refresh
from goalsuggest.reports.rollups import open_rollups, roll_up
from goalsuggest.reports.traffic import Period, daily, top_destinations, top_queries
from goaltext import StorageError
from tests.console.visits import NOON, TODAY, Visits

YEAR = Period.ending(TODAY, 400)
PAGES = [f"https://{host}.example/{page}" for host in "ab" for page in range(3)]


def counted(database):
    """Each query's searches and clicked searches, by the reports."""
    with open_rollups(database) as rollups:
        rows = top_queries(rollups, YEAR, None, 1000).rows
    return {query: (times, round(times * rate)) for query, times, rate, _ in rows}


def is_behind(database):
    with open_rollups(database) as rollups:
        return rollups.is_behind


@pytest.fixture
def set_catch_up(monkeypatch):
    return lambda events: monkeypatch.setattr("goalsuggest.reports.rollups.MAX_CATCH_UP", events)


@pytest.mark.parametrize("catch_up", [1000, 0], ids=["by query", "by day"])
def test_rollups_equal_a_plain_count_of_the_log(visits, database, set_catch_up, catch_up):
    set_catch_up(catch_up)
    draw, ids = random.Random(1), []
    for _ in range(4):
        for _ in range(15):
            query = draw.choice(["fees", "map", "exam", "fees site:a.example"])
            ids.append(visits.search(query, days_ago=draw.randrange(4)))
            visits.log.record_click(draw.choice(ids), draw.choice(PAGES))
        with visits.log.batch("old.csv") as batch:
            batch.add(*visits.past("map", *draw.sample(PAGES, 2), days_ago=draw.randrange(300)))
        events = list(visits.log.events())
        searched = Counter(search.query for search, _ in events)
        clicked = Counter(search.query for search, clicks in events if clicks)
        expected = {query: (searched[query], clicked[query]) for query in searched}
        roll_up(database)
        assert counted(database) == expected
        with open_rollups(database) as rollups:
            by_page = {url: n for url, n, _ in top_destinations(rollups, YEAR, None, 100).rows}
            assert by_page == Counter(click.url for _, clicks in events for click in clicks)
            assert sum(daily(rollups, YEAR.days).searches) == len(events)


def test_click_after_the_run_counts_for_a_search_from_before_it(visits, database):
    search = visits.search("fees")
    assert refresh(database.url) == {"days_updated": 1}
    visits.log.record_click(search, PAGES[0])
    assert counted(database) == {"fees": (1, 1)}


def test_import_counts_only_once_it_is_finished(visits, database, monkeypatch):
    monkeypatch.setattr("goalsuggest.log.batches.ROWS_PER_STEP", 2)
    roll_up(database)
    with visits.log.batch("old.csv") as batch:
        batch.add(*visits.past("imported", PAGES[0], times=5, days_ago=90))
        visits.search("live")
        roll_up(database)
        assert counted(database) == {"live": (1, 0)}
        assert not is_behind(database)
    assert counted(database) == {"live": (1, 0), "imported": (5, 5)}


def test_page_says_so_when_too_much_is_uncounted(visits, database, set_catch_up):
    set_catch_up(3)
    visits.search("fees", PAGES[0], times=4)
    assert is_behind(database)
    roll_up(database)
    assert not is_behind(database)
    assert counted(database) == {"fees": (4, 4)}


def test_day_that_a_prune_emptied_is_emptied_by_the_job(visits, database, set_catch_up):
    set_catch_up(0)
    visits.search("fees", PAGES[0], days_ago=3)
    visits.search("fees")
    roll_up(database)
    visits.log.prune(datetime.fromtimestamp(NOON - 3600, UTC))
    roll_up(database)
    assert counted(database) == {"fees": (1, 0)}


def test_run_that_dies_half_way_counts_nothing_twice(visits, database, set_catch_up, monkeypatch):
    set_catch_up(0)
    visits.search("fees")
    roll_up(database)
    visits.search("fees")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("goalsuggest.reports.rollups._save_cursor", lambda *_: 1 / 0)
        roll_up(database)
    assert roll_up(database) == 1
    assert counted(database) == {"fees": (2, 0)}


def test_reports_can_be_read_while_the_database_cannot_be_written(visits, database, monkeypatch):
    def full(*_):
        raise StorageError("The disk is full.")

    visits.search("fees")
    roll_up(database)
    visits.search("fees")
    with monkeypatch.context() as patch:
        patch.setattr(database, "writing", full)
        assert (counted(database), is_behind(database)) == ({"fees": (1, 0)}, True)


def test_search_that_commits_late_is_not_missed(postgresql, tmp_path, clock):
    database = Database(postgresql.new_database(), tmp_path)
    visits = Visits(EventLog(database, clock))
    visits.search("fees")
    with database.writing() as slow:
        row = slow.execute(select(searches)).one()._asdict() | {"id": 1}
        del row["seq"]
        slow.execute(insert(searches).values(row))
        visits.search("map")
        roll_up(database)
    assert counted(database) == {"fees": (2, 0), "map": (1, 0)}
    visits.log.close()
