import random
import shutil
from datetime import datetime

import numpy as np
import pytest
from sqlalchemy import delete, insert, select

from goalstore import schema
from goalstore.arrays import flatten, write_arrays
from goalsuggest.log import Click, Origin, Search
from goalsuggest.model.snapshot import empty_snapshot
from goalsuggest.model.store import ServingSnapshot, SnapshotStore
from goaltext import InputError, StorageError
from tests.support.history import DAY, HOUR, NOW, WEEK, History, url
from tests.support.waiting import eventually


def served(log):
    return flatten(SnapshotStore(log.suggester.database).load()[1])


def add_noise(log, chance, size, oldest):
    for _ in range(size):
        log.add(
            f"query {int(chance.paretovariate(0.6)) % 60}",
            *chance.sample("abcdefgh", chance.randint(0, 2)),
            visitor=chance.randint(1, 80),
            ago=chance.randint(-DAY, oldest),
            origin=chance.choice([Origin.TYPED] * 4 + [Origin.SUGGESTION]),
        )


def test_folding_new_events_in_equals_a_rebuild_from_nothing(tmp_path, database_url):
    chance, log = random.Random(1), History(tmp_path / "kept", database_url=database_url)
    add_noise(log, chance, 4000, 30 * WEEK)
    everything = log.recompute().events_read
    steps = [(5, HOUR, 60), (300, DAY, HOUR), (9, 29 * WEEK, 2 * DAY), (0, 0, 9 * DAY)]
    for number, (size, oldest, later) in enumerate(steps):
        add_noise(log, chance, size, oldest)
        assert log.recompute(NOW + later).events_read < everything / 5
        afresh = History(tmp_path / f"afresh{number}", database_url=database_url)
        afresh.recompute(NOW + later)
        np.testing.assert_equal(served(log), served(afresh))


def test_studying_the_past_and_coming_back_loses_nothing(log):
    log.add("china", "a", ago=40 * WEEK)
    log.add("china travel", "a", times=3, ago=40 * WEEK)
    log.add("china", "b")
    log.add("china earthquake", "b", times=3)
    for as_of, expected in [(NOW, "earthquake"), (NOW - 39 * WEEK, "travel"), (NOW, "earthquake")]:
        log.recompute(as_of)
        assert log.suggested("china", "baseline") == [f"china {expected}"]


def test_a_click_after_as_of_is_invisible_though_its_search_is_not(log):
    with log.suggester.log.batch("late clicks") as batch:
        for number in (1, 2, 3):
            batch.add([Search(number, NOW - 5, number, "fees")], [Click(number, NOW + 5, url("a"))])
    log.recompute()
    assert log.suggester.explain("fees").clicks == {}
    log.recompute(NOW + 5)
    assert log.advice("fees").destination.url == url("a")


def test_a_click_that_commits_late_is_not_missed(tmp_path, database_url):
    log = History(tmp_path, database_url=database_url)
    log.add("fees", "a", times=3)
    log.recompute()
    clicks, database = schema.clicks, log.suggester.database
    with database.writing() as connection:
        late = connection.execute(select(clicks).order_by("seq")).mappings().first()
        connection.execute(delete(clicks).filter_by(seq=late["seq"]))
    log.recompute()
    assert log.advice("fees").intent == "other"
    with database.writing() as connection:
        connection.execute(insert(clicks).values(**late))
    log.recompute()
    assert log.advice("fees").intent == "navigational"


def test_an_import_counts_only_once_it_is_finished(log):
    numbers = range(1, 5001)  # enough to be written before the batch ends
    with log.suggester.log.batch("slow import") as batch:
        batch.add(
            [Search(n, NOW - 60 * DAY, n, "fees") for n in numbers],
            [Click(n, NOW - 60 * DAY, url("a")) for n in numbers],
        )
        assert log.suggester.recompute(datetime.fromtimestamp(NOW).astimezone()).events_read == 0
    log.recompute()
    assert log.suggester.explain("fees").clicks == {url("a"): 5000}


def test_a_prune_is_forgotten_by_the_next_run(log):
    log.add("forgotten words", "a", times=3)
    log.recompute()
    log.suggester.log.prune(datetime.fromtimestamp(NOW).astimezone())
    log.recompute()
    assert log.suggester.complete("forg") == []
    for path in log.suggester.database.folder.glob("*.arrays"):
        assert b"forgotten" not in path.read_bytes()


def test_another_worker_serves_the_new_snapshot_without_a_restart(tmp_path, database_url):
    one = History(tmp_path / "one", database_url=database_url)
    shares_disk = one.suggester.database.file
    other = History(tmp_path / ("one" if shares_disk else "other"), database_url=database_url)
    assert other.advice("fees").intent == "other"
    one.add("fees", "a", times=3)
    one.recompute()
    eventually(lambda: other.advice("fees").intent == "navigational")


def test_a_failed_run_leaves_the_last_snapshot_serving(log):
    log.add("fees", "a", times=3)
    log.recompute()
    events = log.suggester.database.folder / "ledger.arrays"
    events.unlink()
    events.mkdir()
    with pytest.raises(StorageError, match="Cannot write"):
        log.recompute()
    assert log.suggester.runs.status("recompute").state == "failed"
    assert log.advice("fees").intent == "navigational"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b"x" * 100), "damaged"),
        (lambda path: write_arrays(path, 99, None, {}), "format 99"),
        (lambda path: shutil.rmtree(path.parent), "missing"),
    ],
)
def test_a_bad_snapshot_is_named_and_replaced(log, damage, cause):
    log.add("fees", "a", times=3)
    log.recompute()
    damage(log.suggester.database.folder / "snapshot.arrays")
    assert cause in eventually(log.suggester.snapshot_problem)
    assert log.suggested("fees") == []
    log.recompute()
    assert log.suggester.snapshot_problem() is None
    assert log.advice("fees").intent == "navigational"


@pytest.mark.parametrize(
    ("moment", "cause"), [("2026-09-21", "no time zone"), ("1926-09-21T00:00Z", "1970 to 2105")]
)
def test_a_moment_that_cannot_be_used_is_refused(log, moment, cause):
    with pytest.raises(InputError, match=cause):
        log.suggester.recompute(datetime.fromisoformat(moment))


def test_a_snapshot_that_loads_while_the_empty_one_is_made_is_kept(log):
    def empty_while_another_thread_loads():
        log.add("fees", "a", times=3)
        log.recompute()
        serving.refresh()
        return empty_snapshot(log.suggester.settings)

    store = SnapshotStore(log.suggester.database)
    serving = ServingSnapshot(store, empty_while_another_thread_loads, rebuild=lambda: None)
    serving.current()
    assert serving.current().count_intents("goal")["navigational"] == 1
