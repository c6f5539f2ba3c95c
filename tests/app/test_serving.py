"""The app in real server processes."""

import asyncio
import importlib.util
import re
import socket
import sys
import threading

import httpx
import pytest

from searchapp.installation import Installation
from searchapp.server import AsgiAdapter
from tests.support.campus import install
from tests.support.html import links
from tests.support.needs import need
from tests.support.server import Server
from tests.support.waiting import eventually


class Gunicorn(Server):
    def arguments(self):
        app = f"searchapp:create_app({str(self.folder)!r})"
        options = ["--workers", "2", "--preload", "--no-control-socket"]
        return [sys.executable, "-m", "gunicorn", *options, "-b", f"127.0.0.1:{self.port}", app]


def click_first(server, query, who):
    return server.get(links(server.get("/search", who, q=query), ".hits a")[0], who)


@pytest.mark.parametrize("kind", [Server, Gunicorn])
def test_two_workers_log_clicks_and_learn_on_schedule(tmp_path, kind):
    need(kind is Server or importlib.util.find_spec("gunicorn"), "gunicorn")
    install(tmp_path, admin_password=None)
    with kind(tmp_path, workers=2, recompute_seconds=1, admin_password="") as server:
        for who in range(4):
            assert click_first(server, "library books", who).status_code == 302
        eventually(lambda: "library books" in server.get("/api/complete", q="library b").text)
        assert len(re.findall("Admin password: ", server.output())) == 1


@pytest.mark.soak  # tests/faults/test_privacy.py covers the same ground
def test_no_address_or_personal_number_reaches_the_data_folder_or_the_output(tmp_path):
    private = ["ann.lee@mail.example", "4111 1111 1111 1111", "+31 20 123 4567"]
    install(tmp_path)
    with Server(tmp_path, recompute_seconds=1) as server:
        for who, secret in enumerate(private * 3):
            click_first(server, f"library {secret}", who)
        server.get("/search", q=f"{private[0]} " * 100)
        Installation(tmp_path).suggester.recompute()
        server.stop()
        output = server.output()
    files = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"library [" in files
    for trace in [*private, "198.51.", "mail.example"]:
        assert trace.encode() not in files
        assert trace not in output
    assert "library" not in output
    assert "Traceback" not in output


def test_workers_leave_with_a_server_that_is_killed(tmp_path):
    with Server(tmp_path) as server:
        server.process.kill()

        def refused():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.port))

        eventually(refused)


def test_a_search_that_is_held_up_does_not_hold_up_the_next():
    released, answered = threading.Event(), []

    def app(environ, start_response):
        if environ["QUERY_STRING"] == "stuck":
            released.wait(20)
        answered.append(environ["QUERY_STRING"])
        released.set()
        start_response("200 OK", [])
        return []

    async def ask():
        transport = httpx.ASGITransport(AsgiAdapter(app, {"/search"}, None))
        async with httpx.AsyncClient(transport=transport, base_url="http://search.test") as client:
            await asyncio.gather(client.get("/search?stuck"), client.get("/search?next"))

    asyncio.run(ask())
    assert answered == ["next", "stuck"]
