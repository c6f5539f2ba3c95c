"""Imports and prunes, on both databases."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, insert, select

from goalstore import schema
from goalstore.database import ROWS_PER_STEP
from goalsuggest.log import Click, Search, search_id
from goalsuggest.log.cursor import Cursor
from goaltext import StorageError, parse

MANY = ROWS_PER_STEP + 10


def history(times):
    searches = [Search(search_id(t, t, f"topic {t % 7}"), t, t, f"topic {t % 7}") for t in times]
    return searches, [
        Click(s.id, s.time + 1, f"https://uni.example/{s.time % 5}") for s in searches
    ]


def fill(log, times):
    with log.batch("history.csv") as batch:
        batch.add(*history(times))
    return batch.searches, batch.clicks


def stored(database, column):
    with database.reading() as connection:
        return sorted(connection.scalars(select(column)))


def cursor(database):
    with database.reading() as connection:
        return Cursor.at_end(connection)


def test_a_batch_shows_in_one_last_step_while_live_events_show_at_once(log, database):
    with log.batch("history.csv") as batch:
        batch.add(*history(range(MANY)))
        batch.add_seeds({"parking": 9})
        log.record_search(1, parse("live"))
        assert stored(database, schema.searches.c.batch).count(1) == MANY
        assert [search.query for search, _ in log.events()] == ["live"]
        assert log.seeds() == {}
    searches, clicks = history(range(MANY))
    assert list(log.events())[:-1] == [(s, [c]) for s, c in zip(searches, clicks, strict=True)]
    assert log.seeds() == {"parking": 9}


def test_an_overlapping_batch_adds_only_what_is_new(log, database):
    assert fill(log, range(10)) == (10, 10)
    assert fill(log, range(5, 12)) == (2, 2)
    assert fill(log, range(12)) == (0, 0)
    assert stored(database, schema.queries.c.id) == list(range(1, 8))


def test_an_imported_click_needs_its_search_in_the_batch_or_the_log(log):
    live = log.record_search(1, parse("fees"))
    with log.batch("clicks.csv") as batch:
        batch.add(clicks=[Click(number, 5, "https://uni.example/") for number in (live, 12345)])
    assert batch.clicks == 1


def test_a_batch_masks_what_its_caller_did_not(log):
    with log.batch("ann@uni.example.csv") as batch:
        batch.add([Search(1, 1, 1, "ann@uni.example", shown=[("ann@uni.example x", "related")])])
    [(search, _)] = log.events()
    assert (search.query, search.shown) == ("[email]", (("[email] x", "related"),))


def test_a_seed_keeps_its_highest_count(log):
    for counts in ({"fees": 5, "parking": 9}, {"fees": 7, "parking": 3}):
        with log.batch("queries.csv") as batch:
            batch.add_seeds(counts)
    assert (log.seeds(), batch.seeds) == ({"fees": 7, "parking": 9}, 1)


def test_a_batch_that_fails_leaves_no_event(log, database):
    with pytest.raises(ZeroDivisionError), log.batch("history.csv") as batch:
        batch.add(*history(range(MANY)))
        raise ZeroDivisionError
    assert stored(database, schema.searches.c.id) == stored(database, schema.clicks.c.seq) == []


KILLED_IMPORT = f"""
import os, sys
from goalsuggest.log import Database, EventLog
from tests.log.test_batches import history

with EventLog(Database(sys.argv[1])).batch("history.csv") as batch:
    batch.add(*history(range({MANY})))
    os.kill(os.getpid(), 9)
"""


def test_a_killed_import_shows_nothing_and_can_be_run_again(log, database, pytestconfig):
    subprocess.run([sys.executable, "-c", KILLED_IMPORT, database.url], cwd=pytestconfig.rootpath)
    assert len(stored(database, schema.searches.c.id)) == MANY
    assert list(log.events()) == []
    assert fill(log, range(MANY)) == (MANY, MANY)
    assert len(list(log.events())) == MANY


def test_a_second_import_or_a_prune_is_refused_while_one_runs(log):
    with log.batch("first.csv"):
        with pytest.raises(StorageError, match="Another import"):
            fill(log, range(3))
        with pytest.raises(StorageError, match="Another import"):
            log.prune(datetime.now(UTC))
    assert fill(log, range(3)) == (3, 3)


def test_a_prune_deletes_older_searches_with_their_clicks_under_a_new_epoch(log, database):
    fill(log, range(MANY + 3))
    facts = stored(database, schema.meta.c.value)
    assert log.prune(datetime.fromtimestamp(MANY, UTC)) == (MANY, MANY)
    assert [(s.time, len(clicks)) for s, clicks in log.events()] == [
        (MANY + n, 1) for n in range(3)
    ]
    assert stored(database, schema.meta.c.value) != facts


def test_a_prune_forgets_the_texts_that_only_pruned_events_used(log, database, clock):
    for text in ("embarrassing rash", "fees"):
        log.record_click(log.record_search(1, parse(text)), f"https://uni.example/{text[:4]}")
    with log.batch("queries.csv") as batch:
        batch.add_seeds({"parking": 5})
    clock.now += 86400
    log.record_search(1, parse("fees"))
    log.prune(datetime.fromtimestamp(clock.now, UTC))
    assert stored(database, schema.queries.c.text) == ["fees", "parking"]
    assert stored(database, schema.pages.c.url) == []
    if database.file:
        # Read by another process: closing the file here would drop this one's locks.
        found = subprocess.run(["grep", "-rl", "embarrassing", database.file.parent])
        assert found.returncode == 1


def test_a_pruned_query_can_be_searched_again(log, clock):
    log.record_search(1, parse("fees"))
    log.prune(datetime.fromtimestamp(clock.now + 1, UTC))
    log.record_search(1, parse("fees"))
    assert [search.query for search, _ in log.events()] == ["fees"]


def test_the_cursor_moves_with_each_kind_of_change_and_with_nothing_else(log, database):
    cursors = [cursor(database)]
    search = log.record_search(1, parse("fees"))
    cursors.append(cursor(database))
    log.record_click(search, "https://uni.example/")
    cursors.append(cursor(database))
    with log.batch("history.csv") as batch:
        batch.add(*history(range(ROWS_PER_STEP)))
        cursors.append(cursor(database))
    cursors.append(cursor(database))
    log.prune(datetime.fromtimestamp(1, UTC))
    cursors.append(cursor(database))
    assert len(set(map(str, cursors))) == len(cursors)
    log.record_search(1, parse("fees"))
    assert cursor(database) == cursors[-1]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_cursor_moves_when_an_event_commits_late(log, database):
    log.record_search(1, parse("fees"))
    with database.writing() as slow:
        row = slow.execute(select(schema.searches)).one()._asdict() | {"id": 5}
        del row["seq"]
        late = slow.execute(insert(schema.searches).values(row)).inserted_primary_key.seq
        log.record_search(2, parse("fees"))
        before = cursor(database)
    with database.reading() as connection:
        assert connection.scalar(select(func.max(schema.searches.c.seq))) > late
        assert not before.is_valid(connection)
    assert cursor(database) != before


def test_reading_can_go_on_from_a_cursor_unless_rows_came_or_went_behind_it(log, database):
    def is_valid(earlier):
        with database.reading() as connection:
            return earlier.is_valid(connection)

    log.record_search(1, parse("fees"))
    before = cursor(database)
    with log.batch("history.csv") as batch:
        batch.add(*history(range(ROWS_PER_STEP)))
        during = cursor(database)
    assert (is_valid(before), is_valid(during)) == (True, False)
    log.prune(datetime.fromtimestamp(1, UTC))
    assert not is_valid(before)
