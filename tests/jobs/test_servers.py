"""One run per interval, and one status, however the app is served."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import pairwise

import httpx
import psutil
import pytest

from goalsuggest.jobs import Runs
from goalsuggest.log import Database
from tests.jobs.host import SECONDS
from tests.jobs.test_scheduler import hanging_child
from tests.support.server import free_port
from tests.support.waiting import eventually

GUNICORN = "gunicorn --bind 127.0.0.1:{port} --no-control-socket tests.jobs.host:create_app()"
FLASK = "flask --app tests.jobs.host run --port {port}"


@pytest.fixture
def serve(pytestconfig, tmp_path):
    @contextmanager
    def serve(command, **environment):
        port = free_port()
        server = subprocess.Popen(
            [sys.executable, "-m", *command.format(port=port).split()],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"DATABASE_URL": f"sqlite:///{tmp_path}/log.db"} | environment,
            start_new_session=True,
        )
        try:
            yield f"http://127.0.0.1:{port}/"
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    return serve


@pytest.fixture
def runs(tmp_path):
    return Runs(Database(f"sqlite:///{tmp_path}/log.db"))


def is_scheduled(address):
    with suppress(httpx.TransportError):
        return httpx.get(address, timeout=30, trust_env=False).json()["scheduled"]


@pytest.mark.parametrize(
    "command",
    [
        f"{GUNICORN} -w 4 --preload",
        pytest.param(f"{GUNICORN} -w 4", marks=pytest.mark.soak),
        pytest.param(f"{FLASK} --debug", marks=pytest.mark.soak),
    ],
)
def test_one_run_per_interval(serve, runs, command):
    with serve(command) as address:
        eventually(lambda: is_scheduled(address))
        assert all(is_scheduled(address) for _ in range(20))
        eventually(lambda: len(runs.history("job")) >= 3)
        _, *ended = runs.history("job")
    assert [run.error for run in ended] == [None] * len(ended)
    for later, earlier in pairwise(ended):
        assert later.started >= earlier.finished
        assert (later.started - earlier.started).total_seconds() >= SECONDS


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.soak
def test_a_killed_server_takes_its_run_along_and_the_next_takes_over(serve, runs, tmp_path):
    with serve(FLASK, HANG_IN=str(tmp_path), LEASE="2"):
        child = hanging_child(tmp_path)
    eventually(lambda: has_ended(child))
    assert "lease expired" in eventually(lambda: runs.status("job").error)
    with serve(FLASK):
        eventually(lambda: runs.status("job").last_success)
