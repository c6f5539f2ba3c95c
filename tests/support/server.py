"""A real `goalsearch serve` on a free loopback port."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.commands import variables
from tests.support.waiting import eventually

# Scripts and headless browsers are bots to the log, so tests pose as an ordinary browser.
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
PASSWORD = "open sesame"
TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def visitor(number):
    """The headers of one visitor, as the proxy that a `Server` trusts would pass them on."""
    return {"User-Agent": BROWSER, "X-Forwarded-For": f"198.51.{number // 256}.{number % 256}"}


class Server:
    """Use it in a `with`. `settings` are the app's: `Server(folder, recompute_seconds=1)`."""

    def __init__(self, folder, workers=1, command=None, **settings):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = command or ["serve", "--workers", str(workers)]
        self.settings = {"admin_password": PASSWORD, "trusted_proxies": 1} | settings
        self._output = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._client = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def arguments(self):
        address = ["--port", str(self.port), "--data", str(self.folder)]
        return [sys.executable, "-m", "searchapp", *self.command, *address]

    def start(self):
        self.process = subprocess.Popen(
            self.arguments(),
            env=os.environ | variables(self.settings),
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            eventually(self._answers, seconds=120)
        except BaseException:
            self.kill()
            raise
        return self

    def get(self, path, who=1, **parameters):
        """One request by visitor number `who`. Redirects are not followed."""
        return self._client.get(path, params=parameters or None, headers=visitor(who))

    def call(self, method, path, **request):
        """One request by a program that holds the API token."""
        return self._client.request(method, path, headers=BEARER, **request)

    def output(self):
        self._output.seek(0)
        return self._output.read()

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.kill()

    def kill(self):
        """`kill -9` of the server and all that it started. `start()` brings it back."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(self._port_is_free)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._client.close()
        self._output.close()

    def _answers(self):
        assert self.process.poll() is None, f"The server ended:\n{self.output()}"
        with suppress(httpx.TransportError):
            return self._client.get("/robots.txt").status_code == 200

    def _port_is_free(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0
