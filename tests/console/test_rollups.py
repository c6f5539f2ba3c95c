import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import delete, insert, select, update

from goalstore.schema import searches
from goalsuggest.log import Database, EventLog
from goalsuggest.reports import job, refresh, tables
from goalsuggest.reports.job import roll_up
from goalsuggest.reports.rollups import open_rollups
from goalsuggest.reports.traffic import Period, top_queries
from tests.console.visits import TODAY, Visits

PAGES = [f"https://{host}.example/{page}" for host in "ab" for page in range(3)]


def counted(database):
    """Each query's searches and clicked searches, by the reports."""
    with open_rollups(database) as rollups:
        rows = top_queries(rollups, Period.ending(TODAY, 400), None, 1000).rows
    return {query: (times, round(times * rate)) for query, times, rate, _ in rows}


def is_behind(database):
    with open_rollups(database) as rollups:
        return rollups.is_behind


def test_rollups_equal_a_plain_count_of_the_log(visits, database, monkeypatch):
    monkeypatch.setattr(job, "EVENTS_PER_STEP", 7)
    draw, ids = random.Random(1), []
    for _ in range(8):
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
        assert counted(database) == expected
        roll_up(database)
        assert counted(database) == expected


def test_click_after_the_run_counts_for_a_search_from_before_it(visits, database):
    search = visits.search("fees")
    assert refresh(database.url) == {"days_updated": 1}
    visits.log.record_click(search, PAGES[0])
    assert counted(database) == {"fees": (1, 1)}


def test_import_counts_only_once_it_is_finished(visits, database, monkeypatch):
    monkeypatch.setattr("goalsuggest.log.batches.ROWS_PER_STEP", 2)
    with visits.log.batch("old.csv") as batch:
        batch.add(*visits.past("imported", PAGES[0], times=5, days_ago=90))
        visits.search("live")
        roll_up(database)
        assert counted(database) == {"live": (1, 0)}
        assert not is_behind(database)
    assert is_behind(database)
    roll_up(database)
    assert counted(database) == {"live": (1, 0), "imported": (5, 5)}
    assert not is_behind(database)


def test_page_says_so_when_too_much_is_uncounted(visits, database, monkeypatch):
    monkeypatch.setattr("goalsuggest.reports.rollups.MAX_UNCOUNTED", 3)
    visits.search("older", PAGES[0], times=5)
    visits.search("newest", times=3)
    assert is_behind(database)
    assert counted(database) == {"newest": (3, 0)}
    roll_up(database)
    assert counted(database) == {"older": (5, 5), "newest": (3, 0)}


def test_run_that_dies_before_publishing_counts_nothing_twice(visits, database, monkeypatch):
    visits.search("fees")
    roll_up(database)
    visits.search("fees")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(job, "write_manifest", lambda *_: 1 / 0)
        roll_up(database)
    assert counted(database) == {"fees": (2, 0)}
    roll_up(database)
    assert counted(database) == {"fees": (2, 0)}
    with database.reading() as connection:
        assert len(connection.execute(select(tables.parts.c.id)).all()) == 1


@pytest.mark.parametrize(
    "harm", [delete(tables.parts), update(tables.manifest).values(format=99, content="?")]
)
def test_lost_or_foreign_rollups_are_rebuilt(visits, database, harm):
    visits.search("fees", PAGES[0])
    roll_up(database)
    with database.writing() as connection:
        connection.execute(harm)
    assert roll_up(database) == 1
    assert counted(database) == {"fees": (1, 1)}


def test_search_that_commits_late_is_not_missed(postgresql, tmp_path, clock):
    database = Database(postgresql.new_database(), tmp_path)
    visits = Visits(EventLog(database, clock))
    visits.search("fees")
    with ThreadPoolExecutor() as pool:
        with database.writing() as slow:
            row = slow.execute(select(searches)).one()._asdict() | {"id": 1}
            del row["seq"]
            slow.execute(insert(searches).values(row))
            visits.search("fees")
            run = pool.submit(roll_up, database)
            with pytest.raises(TimeoutError):
                run.result(timeout=1)
        run.result()
    assert counted(database) == {"fees": (3, 0)}
    visits.log.close()
