"""The lease, the history and the timetable, on both databases and by a clock that we move."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import event

from goalsuggest.jobs import Job, JobStatus, Runs
from goalsuggest.jobs.lease import LEASE_SECONDS
from goalsuggest.jobs.runs import KEPT_RUNS
from goalsuggest.log import Database, EventLog
from goaltext import InputError, StorageError, parse
from tests.support.waiting import Clock, eventually

JOB = Job("job", dict, {}, seconds=30, only_on_new_events=True)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(database_url, tmp_path):
    database = Database(database_url, tmp_path / "derived")
    yield database
    database.close()


@pytest.fixture
def runs(database, clock):
    return Runs(database, clock)


def ran(runs, job=JOB, scheduled_since=0):
    """Whether a scheduler would run the job now. If so, it succeeds at once."""
    if run := runs.start_if_due(job, scheduled_since):
        with run.held(60):
            pass
    return run is not None


def fail(runs):
    with pytest.raises(InputError), runs.leased("job"):
        raise InputError("The sitemap is not XML.")


def test_status_follows_a_run_from_start_to_report(runs, clock):
    assert runs.status("job") == JobStatus("job", "idle")
    with runs.leased("job") as run:
        assert runs.status("job").state == "running"
        clock.now += 4
        run.report = {"events_read": 7}
    status = runs.status("job")
    assert (status.state, status.duration, status.report) == ("idle", 4, {"events_read": 7})
    assert status.last_success.timestamp() == clock.now


def test_a_failure_shows_its_cause_beside_the_last_success(runs):
    with runs.leased("job") as run:
        run.report = {"events_read": 7}
    fail(runs)
    status = runs.status("job")
    assert (status.state, status.error) == ("failed", "The sitemap is not XML.")
    assert status.report == {"events_read": 7}


def test_history_is_bounded_and_never_forgets_the_last_success(runs):
    assert ran(runs)
    for _ in range(KEPT_RUNS + 5):
        fail(runs)
    assert [bool(run.error) for run in runs.history("job")] == [True] * KEPT_RUNS
    assert runs.status("job").last_success


def test_only_one_of_many_rivals_gets_the_lease(runs):
    with ThreadPoolExecutor(8) as rivals:
        started = list(rivals.map(lambda _: runs.start_if_due(JOB, 0), range(8)))
    assert sum(run is not None for run in started) == 1


def test_a_run_waits_its_turn_or_says_who_has_it(runs):
    with runs.leased("job"), runs.leased("another job"):
        with pytest.raises(StorageError, match="Another job is running"):
            runs.leased("job", wait_seconds=0).__enter__()
        waiting = ThreadPoolExecutor().submit(fail, runs)
        assert len(runs.history("job")) == 1
    waiting.result()
    assert len(runs.history("job")) == 2


def test_the_lease_of_a_dead_run_expires_and_that_run_cannot_publish(runs, clock):
    dead = runs.start_if_due(JOB, 0)
    clock.now += LEASE_SECONDS
    assert runs.status("job").state == "failed"
    assert "lease expired" in runs.status("job").error
    with runs.leased("job"), pytest.raises(StorageError, match="lost its lease"), dead.publishing():
        pytest.fail("It published.")
    with dead.held(60):
        pass
    assert [bool(run.error) for run in runs.history("job")] == [False, True]


def test_a_living_run_renews_its_lease(database, clock):
    runs = Runs(database, clock, lease_seconds=0.5)
    with runs.leased("job"):
        clock.now += 100
        eventually(lambda: runs.status("job").state == "running")


def test_a_job_runs_at_once_then_on_new_events_and_hourly_regardless(runs, database, clock):
    assert ran(runs)
    EventLog(database, clock).record_search(1, parse("fees"))
    clock.now += 29
    assert not ran(runs)
    clock.now += 1
    assert ran(runs)
    clock.now += 3599
    assert not ran(runs)
    assert runs.status("job").next_run.timestamp() == clock.now + 1
    clock.now += 1
    assert ran(runs)


def test_a_restart_needs_no_new_events_but_still_waits_out_the_interval(runs, clock):
    assert ran(runs)
    clock.now += 10
    restarted = clock.now
    assert not ran(runs, scheduled_since=restarted)
    clock.now += 20
    assert ran(runs, scheduled_since=restarted)
    clock.now += 30
    assert not ran(runs, scheduled_since=restarted)


def test_a_run_by_hand_is_soon_replaced_by_a_scheduled_one(runs, clock):
    assert ran(runs)
    with runs.leased("job"):
        pass
    clock.now += 30
    assert ran(runs)


def test_a_request_gives_one_run_without_waiting(runs):
    assert ran(runs)
    runs.request("job")
    assert ran(runs)
    assert not ran(runs)


def test_a_job_that_fails_is_tried_again_soon_and_then_less_often(runs, clock):
    daily = replace(JOB, seconds=86400, only_on_new_events=False)
    for wait in (5, 15, 60, 300, 900, 900):
        fail(runs)
        clock.now += wait - 1
        assert not ran(runs, daily)
        assert runs.status("job").next_run.timestamp() == clock.now + 1
        clock.now += 1
    assert ran(runs, daily)
    clock.now += 86399
    assert not ran(runs, daily)


def test_a_restart_cuts_the_wait_after_many_failures_short(runs, clock):
    for _ in range(5):
        fail(runs)
    clock.now += 5
    assert not ran(runs)
    assert ran(runs, scheduled_since=clock.now)


def test_a_job_is_overdue_once_it_is_due_and_its_scheduler_has_gone(runs, database, clock):
    assert ran(runs)
    clock.now += 600
    assert runs.status("job").state == "idle"
    EventLog(database, clock).record_search(1, parse("fees"))
    assert (runs.status("job").state, runs.status("job").scheduled) == ("overdue", False)
    assert ran(runs)
    assert (runs.status("job").state, runs.status("job").scheduled) == ("idle", True)


def test_a_failure_stands_while_the_next_run_goes_and_ends_with_a_success(runs):
    fail(runs)
    with runs.leased("job"):
        assert (runs.status("job").state, bool(runs.status("job").error)) == ("running", True)
    assert runs.status("job").error is None


def test_runs_that_fail_slowly_are_not_tried_back_to_back(runs, clock):
    for wait in (5, 15, 60, 300, 400, 400):
        with pytest.raises(MemoryError), runs.start_if_due(JOB, 0).held(60):
            clock.now += 40
            raise MemoryError
        clock.now += wait - 1
        assert not ran(runs)
        clock.now += 1
    assert ran(runs)


def test_with_the_clock_put_back_a_job_runs_once_and_then_keeps_its_interval(runs, clock):
    job = replace(JOB, only_on_new_events=False)
    assert ran(runs, job)
    clock.now -= 1800
    for _ in range(3):
        assert ran(runs, job)
        clock.now += 29
        assert not ran(runs, job)
        clock.now += 1


@pytest.mark.parametrize(("step", "named_for"), [(1800, 1800), (365 * 86400, 3600)])
def test_a_clock_put_back_is_named_until_it_catches_up_or_for_an_hour(runs, clock, step, named_for):
    ran(runs)
    clock.now -= 2  # as NTP may do
    ran(runs)
    assert runs.clock_problem() is None
    clock.now -= step - 2
    ran(runs)
    clock.now += named_for - 1
    ran(runs)
    assert f"{step // 60:,} minutes" in runs.clock_problem()
    clock.now += 1
    assert runs.clock_problem() is None


def test_with_the_clock_put_back_a_dead_runs_lease_lasts_no_longer(runs, clock):
    assert runs.start_if_due(JOB, 0)
    clock.now -= 1800
    assert not ran(runs)
    clock.now += LEASE_SECONDS
    assert ran(runs)


def test_with_the_clock_put_back_a_living_run_keeps_its_lease(runs, clock):
    with runs.leased("job") as run:
        clock.now -= 1800
        for _ in range(3):
            assert not ran(runs)
            clock.now += LEASE_SECONDS - 1
            with run.publishing():
                pass
    assert [(run.error, run.duration) for run in runs.history("job")] == [(None, 0)]


def test_a_scheduler_that_cannot_start_runs_is_missed_on_every_node(runs, database, clock):
    def refuse(connection, cursor, statement, *_):
        if statement.startswith("INSERT INTO runs"):
            raise RuntimeError

    event.listen(database.engine, "before_cursor_execute", refuse)
    for _ in range(4):
        with pytest.raises(RuntimeError):
            ran(runs)
        clock.now += 10
    assert runs.status("job").state == "overdue"
