"""Trouble with the jobs is named in the console, by `goalsearch status` and at /healthz."""

import time
from contextlib import contextmanager

import pytest
import time_machine
from click.testing import CliRunner

from goalsuggest.jobs import Job, Scheduler
from goaltext import InputError
from searchapp.cli import main
from tests.jobs import tasks
from tests.support.campus import Campus, csrf_of
from tests.support.waiting import eventually


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path)


def named(campus, text):
    """In how many of the three places."""
    command = CliRunner().invoke(main, ["status", "--data", str(campus.installation.folder)])
    console, health = campus.admin().get("/admin/").text, campus.get("/healthz").json
    return [
        text in console and "Healthy" not in console,
        text in command.output.partition("Warning")[2],
        text in " ".join(health["problems"]) and health["status"] == "degraded",
    ].count(True)


@contextmanager
def scheduling(campus, seconds=3600):
    job = Job("recompute", tasks.describe_process, {}, seconds)
    scheduler = Scheduler(campus.suggester.database, [job])
    scheduler.start()
    try:
        yield
    finally:
        scheduler.stop()


def successes(campus):
    runs = campus.suggester.runs.history("recompute")
    return sum(bool(run.finished and not run.error) for run in runs)


def test_a_failure_is_named_while_the_next_run_goes(campus):
    runs = campus.suggester.runs
    with pytest.raises(InputError), runs.leased("recompute"):
        raise InputError("Out of memory.")
    with runs.leased("recompute"):
        assert named(campus, "The last recompute run failed") == 3
    assert campus.get("/healthz").json["status"] == "ok"


@pytest.mark.parametrize("table", ["runs", "jobs"])
def test_a_tick_that_raises_is_named_until_it_works(campus, table, caplog):
    def execute(statement):
        with campus.suggester.database.writing() as connection:
            connection.exec_driver_sql(statement)

    execute(f"CREATE TRIGGER bug BEFORE INSERT ON {table} BEGIN SELECT RAISE(FAIL, 'A bug'); END")
    with scheduling(campus, seconds=1):
        eventually(lambda: named(campus, "The scheduler cannot start the recompute run") == 3)
        assert "A bug" in campus.admin().get("/admin/").text
        assert "A bug" not in campus.get("/healthz").text
        execute("DROP TRIGGER bug")
        eventually(lambda: successes(campus) and campus.get("/healthz").json["status"] == "ok")
    assert len([record for record in caplog.records if record.exc_info]) == 1


def test_with_the_clock_put_back_jobs_and_the_button_go_on_and_it_is_named(tmp_path):
    # This process alone sees the other time.
    with time_machine.travel(time.time()) as clock:
        campus = Campus(tmp_path)
        with scheduling(campus):
            eventually(lambda: successes(campus) == 1)
            clock.shift(-1800)
            eventually(lambda: successes(campus) == 2, seconds=30)
            assert named(campus, "The clock was put back by about 30 minutes") == 3
            admin = campus.admin()
            admin.post("/admin/run", data={"csrf": csrf_of(admin.get("/admin/"))})
            eventually(lambda: successes(campus) == 3, seconds=30)
