"""The log fails, and requests go on."""

import os
import sqlite3
import time
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from goalsuggest.log import Database, EventLog, Keys, LogHealth, Origin
from goalsuggest.log.events import WINDOW_SECONDS
from goalsuggest.log.spool import REMEMBER_SECONDS
from goaltext import parse
from tests.support.waiting import eventually

URL = "https://uni.example/fees"


# Stopping and starting PostgreSQL is slow.
server_in_ci_only = pytest.mark.parametrize(
    "database_url", ["sqlite", pytest.param("postgresql", marks=pytest.mark.soak)], indirect=True
)


@pytest.fixture
def outage(database, request):
    """A block during which the database takes no writes."""

    @contextmanager
    def locked():
        with closing(sqlite3.connect(database.file)) as rival:
            rival.execute("BEGIN IMMEDIATE")
            yield

    return locked if database.file else request.getfixturevalue("postgresql").stopped


def visit(log, visitors):
    for visitor in visitors:
        log.record_click(log.record_search(visitor, parse("fees")), URL)


def clicks_by_visitor(log):
    return {search.visitor: len(clicks) for search, clicks in log.events()}


def test_events_wait_and_are_written_once_the_log_is_back(log, outage):
    visit(log, [0])
    with outage():
        visit(log, range(1, 50))
        health = log.health()
        assert (health.waiting, health.dropped) == (98, 0)
        assert "cannot be used" in health.problem
    eventually(lambda: log.health() == LogHealth())
    assert clicks_by_visitor(log) == dict.fromkeys(range(50), 1)


@server_in_ci_only
def test_the_queue_is_bounded_and_any_worker_can_tell_what_was_dropped(database, log, outage):
    busy = EventLog(database, max_waiting=10)
    with outage():
        visit(busy, range(8))
        eventually(lambda: (log.health().waiting, log.health().dropped) == (10, 6))
    eventually(lambda: log.health() == LogHealth(dropped=6))
    assert clicks_by_visitor(log) == dict.fromkeys(range(5), 1)


@server_in_ci_only
def test_a_click_finds_its_search_when_a_waiting_search_proves_a_repeat(log, clock, outage):
    clock.now += WINDOW_SECONDS - clock.now % WINDOW_SECONDS - 1
    log.record_search(1, parse("fees"))
    clock.now += 2
    with outage():
        visit(log, [1])
    eventually(lambda: log.health() == LogHealth())
    assert [len(clicks) for _, clicks in log.events()] == [1]


def test_a_click_waits_for_a_search_that_another_worker_still_holds(log, database, clock, tmp_path):
    elsewhere = EventLog(Database(f"sqlite:///{tmp_path}/elsewhere.db"), clock)
    log.record_click(elsewhere.record_search(1, parse("fees")), URL)
    visit(log, [2])
    assert (log.health(), clicks_by_visitor(log)) == (LogHealth(waiting=1), {2: 1})
    EventLog(database, clock).record_search(1, parse("fees"))
    eventually(lambda: clicks_by_visitor(log) == {1: 1, 2: 1})


@server_in_ci_only
def test_events_wait_through_a_restart_and_the_first_new_event_brings_them_in(database, outage):
    with outage():
        leaving = EventLog(database)
        visit(leaving, range(1, 6))
        leaving.close()
    restarted = EventLog(database)
    assert clicks_by_visitor(restarted) == {}
    visit(restarted, [0])
    eventually(lambda: clicks_by_visitor(restarted) == dict.fromkeys(range(6), 1))
    eventually(lambda: restarted.health() == LogHealth())


@server_in_ci_only
def test_workers_that_drain_together_write_each_event_once_and_in_order(database, log, outage):
    with outage():
        visit(log, range(100))
        log.close()
    workers = [EventLog(database, log.clock) for _ in range(3)]
    for worker in workers:
        worker.resume()
    eventually(lambda: log.health() == LogHealth())
    found = [(search.visitor, len(clicks)) for search, clicks in log.events()]
    assert found == [(visitor, 1) for visitor in range(100)]


@server_in_ci_only
def test_an_event_comes_back_from_disk_as_it_would_have_been_logged(log, outage):
    facts = {"origin": Origin.SUGGESTION, "hits": 4, "intent": "hot", "strategy": "goal"}
    facts |= {"experiment": 2, "shown": [("图书馆", "related")], "parent": 7}
    log.record_click(log.record_search(1, parse("fees site:uni.example"), **facts), URL, 3)
    with outage():
        log.record_click(log.record_search(2, parse("fees site:uni.example"), **facts), URL, 3)
    eventually(lambda: log.health() == LogHealth())
    (direct, [click]), (waited, [waited_click]) = log.events()
    assert replace(waited, id=direct.id, visitor=1) == direct
    assert replace(waited_click, search=direct.id) == click


@server_in_ci_only
def test_waiting_events_are_masked_private_and_gone_once_written(database, log, outage):
    folder = database.folder / "waiting"

    def on_disk():
        return b"".join(file.read_bytes() for file in folder.iterdir())

    with outage():
        log.record_search(1, parse("call 212-555-0187"))
        assert b"call [number]" in on_disk()
        assert b"0187" not in on_disk()
        assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}
    eventually(lambda: log.health() == LogHealth())
    assert on_disk() == b""


@server_in_ci_only
def test_a_prune_reaches_the_events_that_wait(database, log, outage):
    with outage():
        visit(log, [1])
        log.close()
    later = EventLog(database)
    assert later.prune(datetime(2088, 1, 1, tzinfo=UTC)) == (1, 1)
    assert later.health() == LogHealth()


@server_in_ci_only
def test_a_damaged_file_counts_as_dropped_for_a_week_and_holds_up_no_other(database, log, outage):
    with outage():
        visit(log, [1, 2])
        log.close()
    damaged = min(database.folder.glob("waiting/*.click"))
    damaged.write_bytes(damaged.read_bytes()[:20])
    restarted = EventLog(database)
    eventually(lambda: restarted.health() == LogHealth(dropped=1))
    assert clicks_by_visitor(log) == {1: 0, 2: 1}
    for file in database.folder.glob("waiting/*"):
        os.utime(file, (0, time.time() - REMEMBER_SECONDS))
    assert restarted.health() == LogHealth()
    assert list(database.folder.glob("waiting/*")) == []


@server_in_ci_only
def test_events_wait_in_memory_where_no_file_can_be_made(database, log, outage):
    database.folder.mkdir(exist_ok=True)
    (database.folder / "waiting").touch()
    with outage():
        visit(log, range(5))
        assert log.health().waiting == 10
    eventually(lambda: clicks_by_visitor(log) == dict.fromkeys(range(5), 1))


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_server_that_hangs_holds_up_no_request(log, postgresql):
    visit(log, [0])
    with postgresql.frozen():
        visit(log, range(1, 200))
        assert "does not answer" in log.health().problem
    eventually(lambda: log.health() == LogHealth())
    assert clicks_by_visitor(log) == dict.fromkeys(range(200), 1)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize(("fault", "cause"), [("stopped", "refused"), ("frozen", "timeout")])
@pytest.mark.soak
def test_health_finds_an_outage_without_any_traffic(log, postgresql, fault, cause):
    assert log.health() == LogHealth()
    with getattr(postgresql, fault)():
        assert cause in log.health().problem
    assert log.health() == LogHealth()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_node_that_restarts_during_an_outage_keeps_its_keys(database, postgresql):
    before = Keys(database)
    known = (before.signing, before.visitor_at("192.0.2.1"))
    with postgresql.stopped():
        after = Keys(Database(database.url, database.folder))
        assert (after.signing, after.visitor_at("192.0.2.1")) == known


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.soak
def test_a_new_node_starts_during_an_outage_and_then_joins_in(database, postgresql, tmp_path):
    shared = Keys(database).signing
    with postgresql.stopped():
        node = Database(database.url, tmp_path / "new node")
        first, second, log = Keys(node), Keys(node), EventLog(node)
        assert first.signing == second.signing != shared
        visit(log, [1])
    eventually(lambda: first.signing == second.signing == shared)
    eventually(lambda: clicks_by_visitor(log) == {1: 1})
