"""A real PostgreSQL server on loopback, which a test can stop, freeze and start again."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.support.needs import need
from tests.support.server import free_port


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path, monkeypatch):
    """An empty database of each kind in turn."""
    monkeypatch.setenv("HOME", str(tmp_path))  # where derived files go by default
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/log.db"
    return request.getfixturevalue("postgresql").new_database()


def find_programs():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    return need(on_path + debian, "PostgreSQL's server programs")[0].parent


class PostgreSQL:
    """Use it in a `with` block. `new_database()` gives the URL of an empty database."""

    def __init__(self):
        self._programs = find_programs()
        self._numbers = count(1)
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.port = free_port()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="postgresql-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "-U", "goalsearch", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):  # already stopped
            self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        name = f"test_{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "goalsearch", name)
        return f"postgresql://goalsearch@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-l", "server.log", "-o", options)

    def stop(self):
        """As in a crash: connections are cut, and the next start recovers from the WAL."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        server = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        server.suspend()
        processes = [server, *server.children()]
        try:
            _signal(processes, signal.SIGSTOP)
            yield
        finally:
            _signal(processes, signal.SIGCONT)

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments],
            user=self._user,
            cwd=self._folder,
            env={"PGDATA": str(self._folder / "data"), "LC_ALL": "C"},
            stdout=subprocess.DEVNULL,
            check=True,
        )


def _signal(processes, number):
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process.pid, number)
