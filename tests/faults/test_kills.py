"""`kill -9`, at the worst of times."""

import os
import random
import re
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import httpx
import psutil
import pytest

from goalsuggest import Suggester
from goalsuggest.log import Click, Search, search_id
from tests.support.commands import run
from tests.support.traffic import FEES, Crowd, problems, publish, suggestions, teach, total, visit
from tests.support.waiting import eventually

KILLS = 50 if os.environ.get("CI") else 2


def integrity(installation):
    with closing(sqlite3.connect(installation.folder / "log.db")) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall()


def test_kills_under_load_lose_nothing_that_was_acknowledged(server, installation):
    crowd, chance = Crowd(), random.Random(1)
    for _ in range(KILLS):
        enough = len(crowd.clicked) + chance.randrange(1, 60)
        with crowd.visiting(server):
            eventually(lambda enough=enough: len(crowd.clicked) >= enough)
            server.kill()
        server.start()
    print(f"Acknowledged: {len(crowd.searched)} searches, {len(crowd.clicked)} clicks.")
    assert crowd.lost(installation.database_url) == set()
    assert integrity(installation) == [("ok",)]
    assert "Traceback" not in server.output()
    if KILLS > 2:  # a killed run's lease has to expire first, which is slow
        eventually(lambda: server.get("/healthz").json()["status"] == "ok")


@pytest.mark.soak
def test_kills_leave_each_change_of_pages_whole_and_lose_no_acknowledged_one(server, installation):
    def write():
        with suppress(httpx.TransportError):
            while True:
                sent.append(word := f"batch{next(numbers)}")
                assert publish(server, word, pages=5).status_code == 200
                acknowledged.append(word)

    sent, acknowledged, numbers, chance = [], [], count(), random.Random(3)
    installation.suggester.rules.add_synonym("first", "batch0")
    for _ in range(8):
        enough = len(acknowledged) + chance.randrange(4, 20)
        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(write) for _ in range(3)]
            eventually(lambda enough=enough: len(acknowledged) >= enough)
            server.kill()
        assert [writer.exception() for writer in writers] == [None] * 3
        server.start()
    pages = Counter(page.title for page in installation.index.pages())
    assert {pages[word] for word in acknowledged} == {5}
    assert {pages[word] for word in sent} <= {0, 5}
    assert (total(server, "first"), installation.problems()) == (pages["batch0"], [])
    counted = re.search(r'"/api/pages",status="2xx"} (\d+)', server.call("GET", "/metrics").text)
    assert len(acknowledged) <= int(counted[1]) <= len(sent)


def kill_recompute(server):
    for child in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if child.cmdline()[-2:] == ["goalsuggest.jobs", "recompute"]:
                child.kill()


@pytest.mark.soak
def test_a_killed_run_leaves_the_last_snapshot_serving_and_the_status_says_so(server, installation):
    teach(server, "tuition")
    teach(server, "payment")
    eventually(lambda: suggestions(server, "tuition") == ["payment"])
    runs = installation.suggester.runs

    def killed_run_is_reported():
        runs.request("recompute")
        kill_recompute(server)
        return "killed by signal 9" in problems(server)

    eventually(killed_run_is_reported)
    assert suggestions(server, "tuition") == ["payment"]
    visit(server, "deadlines")
    eventually(lambda: not problems(server))


RECOMPUTE_FOR_EVER = """
import sys
from goalsuggest.jobs import Runs
from searchapp.installation import Installation
from tests.faults.test_kills import add_pair

suggester = Installation(sys.argv[1]).suggester
suggester.runs = Runs(suggester.database, lease_seconds=0.05)
for number in range(int(sys.argv[2]), 10**6):
    add_pair(suggester, number)
    suggester.recompute()
    print(number, flush=True)
"""


def add_pair(suggester, number):
    """In one step, two queries that lead to one page, so that each suggests the other."""
    now = int(time.time()) - 60
    with suggester.log.batch("pair") as batch:
        for query in (f"fees a{number}", f"fees b{number}"):
            for visitor in range(3):
                search = Search(search_id(now, visitor, query), now, visitor, query, hits=1)
                batch.add([search], [Click(search.id, now, f"{FEES}/{number}")])


def test_kills_at_any_point_of_a_recompute_leave_a_whole_snapshot(installation, pytestconfig):
    def pairs_served(numbers):
        derived = installation.suggester.database.folder
        suggester = Suggester(installation.database_url, folder=derived)
        assert suggester.snapshot_problem() is None
        return [
            [len(suggester.suggest(f"fees {half}{n}", "baseline").suggestions) for half in "ab"]
            for n in numbers
        ]

    chance, published = random.Random(2), []
    for first in range(0, 1000 * min(KILLS, 10), 1000):
        command = [sys.executable, "-c", RECOMPUTE_FOR_EVER, installation.folder, str(first)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as child:
            published.append(int(child.stdout.readline()))
            time.sleep(chance.random() * 0.05)  # not a wait: it picks the moment of the kill
            child.kill()
            published += map(int, child.stdout)
        assert pairs_served(published) == [[1, 1]] * len(published)
        assert pairs_served([published[-1] + 1]) in ([[0, 0]], [[1, 1]])
    run(installation.folder, "recompute")
    assert integrity(installation) == [("ok",)]
