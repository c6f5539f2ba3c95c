"""Real child processes."""

import os
from contextlib import ExitStack

import psutil
import pytest

from goalsuggest.jobs import Job, Runs, Scheduler
from goalsuggest.log import Database
from tests.jobs import tasks
from tests.support.waiting import eventually


@pytest.fixture
def database(tmp_path):
    return Database(f"sqlite:///{tmp_path}/log.db")


@pytest.fixture
def runs(database):
    return Runs(database)


@pytest.fixture
def schedule(database):
    def schedule(task, seconds=3600, limit_seconds=300, **arguments):
        job = Job("job", task, arguments, seconds, limit_seconds=limit_seconds)
        scheduler = Scheduler(database, [job])
        scheduler.start()
        stack.callback(scheduler.stop)
        return scheduler

    with ExitStack() as stack:
        yield schedule


def hanging_child(folder):
    return psutil.Process(int(eventually(lambda: list(folder.glob("*.pid")))[0].stem))


def test_the_first_run_starts_at_once_in_a_child_of_low_priority(schedule, runs):
    schedule(tasks.describe_process)
    report = eventually(lambda: runs.status("job").report)
    assert report["process"] != os.getpid()
    assert report["niceness"] >= 10


@pytest.mark.parametrize(
    ("task", "error"),
    [
        (tasks.refuse, "The sitemap is not XML."),
        (tasks.crash, "ZeroDivisionError: division by zero"),
        (tasks.die, "The run's process was killed by signal 9."),
    ],
)
def test_a_failed_run_says_why(schedule, runs, task, error):
    schedule(task)
    assert eventually(lambda: runs.status("job").error) == error


def test_a_failed_run_is_tried_again_before_its_interval_is_over(schedule, runs, monkeypatch):
    monkeypatch.setattr("goalsuggest.jobs.job.RETRY_SECONDS", (0.1, 3600))
    schedule(tasks.refuse)
    eventually(lambda: len(runs.history("job")) == 2)


def test_apscheduler_alone_keeps_a_job_s_interval(schedule, runs, monkeypatch):
    monkeypatch.setattr("goalsuggest.jobs.scheduler.POLL_SECONDS", 3600)
    schedule(tasks.describe_process, seconds=0.2)
    eventually(lambda: len(runs.history("job")) >= 2)


def test_upkeep_that_raises_stops_neither_itself_nor_the_scheduler(database, monkeypatch):
    monkeypatch.setattr("goalsuggest.jobs.scheduler.POLL_SECONDS", 0.01)
    calls = []
    scheduler = Scheduler(database, [], upkeep=lambda: calls.append(1) or 1 / 0)
    scheduler.start()
    eventually(lambda: len(calls) > 1)
    scheduler.stop()


def test_a_run_that_hangs_is_ended_at_its_limit(schedule, runs, tmp_path):
    schedule(tasks.hang, limit_seconds=1, folder=str(tmp_path))
    assert "limit of 1 seconds" in eventually(lambda: runs.status("job").error)
    assert not any(psutil.pid_exists(int(file.stem)) for file in tmp_path.glob("*.pid"))


def test_a_task_that_takes_the_lease_gets_its_own_run(schedule, runs, database):
    schedule(tasks.publish, url=database.url)
    assert eventually(lambda: runs.status("job").report) == {"run": 1}
    assert len(runs.history("job")) == 1


def test_stopping_ends_the_run_and_leaves_it_to_the_next_scheduler(schedule, runs, tmp_path):
    first = schedule(tasks.hang, folder=str(tmp_path))
    child = hanging_child(tmp_path)
    first.stop()
    assert not child.is_running()
    assert runs.history("job") == []
    (tmp_path / "release").touch()
    schedule(tasks.hang, folder=str(tmp_path))
    eventually(lambda: runs.status("job").last_success)
