import threading
import time

from goalstore.refreshing import Refresher
from goaltext import StorageError
from tests.support.waiting import eventually

LONG = 3600


def test_a_stale_copy_is_waited_for_and_a_fresh_one_left_alone():
    refreshes = []
    refresher = Refresher(lambda: refreshes.append(time.sleep(0.05)))
    refresher.require(LONG, patience=LONG)
    assert len(refreshes) == 1
    refresher.require(LONG, patience=LONG)
    refresher.require(0, patience=LONG)
    assert len(refreshes) == 2


def test_requests_walk_away_from_a_refresh_that_hangs_and_start_no_other():
    began, release = [], threading.Event()
    refresher = Refresher(lambda: (began.append(1), release.wait()))
    for _ in range(20):
        refresher.require(0, patience=0.05)
    assert not refresher.has_run
    release.set()
    eventually(lambda: refresher.has_run)
    assert began == [1]


def test_nobody_waits_after_a_slow_failure(monkeypatch):
    now, release = [0.0], threading.Event()
    monkeypatch.setattr("goalstore.refreshing.monotonic", lambda: now[0])

    def refresh():
        if now[0]:
            release.wait(30)
        now[0] += 2 * LONG
        raise StorageError("The database does not answer.")

    refresher = Refresher(refresh)
    refresher.run()
    refresher.require(1, patience=LONG)
    assert now == [2 * LONG]
    release.set()
