"""Live searches and clicks, on both databases."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import select

from goalstore import schema
from goalsuggest.log import Click, EventLog, LogHealth, Origin, Search
from goalsuggest.log.events import WINDOW_SECONDS
from goaltext import parse

FEES = parse("fees")
URL = "https://uni.example/fees"


def searches(log):
    return [search for search, _ in log.events()]


def test_a_search_is_stored_whole_with_its_click(log, clock):
    facts = {"hits": 3, "intent": "hot", "strategy": "goal", "experiment": 4, "parent": 2**62}
    shown = (("tuition fees", "related"),)
    number = log.record_search(
        2**63 - 1, parse("  FEES site:UNI.example"), origin=Origin.COMPLETION, shown=shown, **facts
    )
    asked = clock.now
    clock.now += 5
    log.record_click(number, URL, 2)
    scope, origin = "site:uni.example", Origin.COMPLETION
    search = Search(number, asked, 2**63 - 1, "fees", scope, origin, shown=shown, **facts)
    assert list(log.events()) == [(search, [Click(number, asked + 5, URL, 2)])]


def test_paging_going_back_and_reloading_are_one_search(log, clock):
    numbers = set()
    for _ in range(4):
        numbers.add(log.record_search(1, FEES))
        clock.now += 20
    assert [search.id for search in searches(log)] == list(numbers)


def test_a_repeat_is_known_across_the_edge_of_a_window_and_by_another_worker(log, database, clock):
    clock.now += WINDOW_SECONDS - clock.now % WINDOW_SECONDS - 1
    first = log.record_search(1, FEES)
    clock.now += WINDOW_SECONDS - 1
    assert EventLog(database, clock).record_search(1, FEES) == first
    clock.now += 1
    assert log.record_search(1, FEES) != first
    assert len(searches(log)) == 2


def test_reloading_a_suggestion_as_typed_is_still_that_search(log):
    first = log.record_search(1, FEES, origin=Origin.SUGGESTION, parent=7)
    assert log.record_search(1, FEES) == first
    assert [(s.origin, s.parent) for s in searches(log)] == [(Origin.SUGGESTION, 7)]


def test_scopes_share_one_query_and_keep_their_own_searches(log, database):
    log.record_search(1, parse("fees site:law.uni.example"))
    log.record_search(1, FEES)
    assert [(s.query, s.scope) for s in searches(log)] == [
        ("fees", "site:law.uni.example"),
        ("fees", ""),
    ]
    with database.reading() as connection:
        assert connection.scalars(select(schema.queries.c.text)).all() == ["fees"]


def test_a_click_counts_once_for_each_page_and_only_with_its_search(log, database):
    search = log.record_search(1, FEES)
    for url in (URL, URL, f"{URL}/law"):
        log.record_click(search, url, 1)
    log.record_click(search + 1, f"{URL}/unseen", 1)
    with database.reading() as connection:
        assert connection.scalars(select(schema.clicks.c.search)).all() == [search, search]
        assert connection.scalars(select(schema.pages.c.url)).all() == [URL, f"{URL}/law"]


def test_ids_of_queries_and_pages_stay_dense(log, database):
    for visitor in range(30):
        search = log.record_search(visitor, parse(f"topic {visitor % 3}"))
        log.record_click(search, f"{URL}/{visitor % 2}")
    log.record_click(log.record_search(1, FEES), URL)
    with database.reading() as connection:
        assert sorted(connection.scalars(select(schema.queries.c.id))) == [1, 2, 3, 4]
        assert sorted(connection.scalars(select(schema.pages.c.id))) == [1, 2, 3]


def test_personal_details_are_masked_in_the_query_the_scope_and_the_suggestions(log, database):
    typed = parse("call 212-555-0187 site:ann@uni.example/ann@uni.example")
    log.record_search(1, typed, shown=[("call 212-555-0187 site:uni.example", "site")])
    [search] = searches(log)
    assert search.query == "call [number]"
    assert "0187" not in str(search.shown)
    assert "ann" not in search.scope
    with database.reading() as connection:
        assert connection.scalars(select(schema.queries.c.masked)).all() == [True]


def test_the_id_does_not_betray_a_masked_number(log):
    first, second = (log.record_search(1, parse(f"212-555-018{digit}")) for digit in "12")
    assert first == second


def test_an_event_that_cannot_be_stored_is_dropped_and_holds_up_no_other(log):
    log.record_search(1, FEES, parent=2**70)
    log.record_search(2, FEES)
    log.close()
    assert [search.visitor for search in searches(log)] == [2]
    assert log.health() == LogHealth(dropped=1)


def test_threads_that_race_lose_and_repeat_nothing(log):
    def visit(number):
        log.record_click(log.record_search(number % 50, parse(f"topic {number % 10}")), URL)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(visit, range(400)))
    log.close()
    assert [len(clicks) for _, clicks in log.events()] == [1] * 50


FORKING_SERVER = """
import os, sys
from goalsuggest.log import Database, EventLog
from goaltext import parse

log = EventLog(Database(sys.argv[1]))
log.record_search(0, parse("before the fork"))
log.health()
for worker in range(1, 4):
    if os.fork() == 0:
        for number in range(1200):
            log.record_search(worker, parse(f"topic {number}"))
        sys.exit()
"""


def test_workers_forked_from_a_process_that_then_exits_lose_nothing(log, database):
    database.close()
    subprocess.run(
        [sys.executable, "-c", FORKING_SERVER, database.url], stdout=subprocess.PIPE, check=True
    )
    assert len(searches(log)) == 1 + 3 * 1200
