"""Serving the app on granian, through a small ASGI adapter."""

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from werkzeug.wsgi import ClosingIterator

from goaltext import InputError
from searchapp.app import MAX_REQUEST_BYTES, build_app
from searchapp.guards import bears_token
from searchapp.installation import Installation
from searchapp.pages_api import MAX_BODY_BYTES

# Enough that a slow console page holds up no search. More would only contend for the GIL.
THREADS = 4
# Searches that only compute are a tenth quicker in one thread, where none contends for the GIL.
SEARCH_PATHS = frozenset({"/search", "/api/search", "/api/complete", "/dialog/results"})
# If that thread is held up for so long, as by a locked log, they go to the others.
PATIENCE_SECONDS = 0.1

Message = dict[str, Any]
Messages = tuple[Message, Message]


class AsgiAdapter:
    """Reads a request whole, runs a WSGI app in a thread, and sends its response whole.

    Granian's own WSGI interface blanks a header that is not ASCII, and lets `X_Forwarded_For`
    overwrite `X-Forwarded-For`. General adapters stream, which is slower for our small bodies.
    """

    def __init__(self, app: WSGIApplication, serial: Container[str], api_token: str | None) -> None:
        """Requests for the `serial` paths take turns in one thread."""
        self._app, self._serial, self._api_token = app, serial, api_token
        self._serial_thread = ThreadPoolExecutor(1, "search")
        self._threads = ThreadPoolExecutor(THREADS, "request")
        self._writers = ThreadPoolExecutor(THREADS, "write")

    async def __call__(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        body, more = bytearray(), scope["method"] not in ("GET", "HEAD")
        threads, limit = self._threads, MAX_REQUEST_BYTES
        if more and self._bears_token(scope):
            # A change of pages may be large and slow, and must not take a search's thread.
            threads, limit = self._writers, MAX_BODY_BYTES
        while more and len(body) <= limit:  # the app refuses a longer one
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
        respond = partial(self._respond, scope, bytes(body))
        if scope["path"] not in self._serial or not (messages := await self._in_turn(respond)):
            messages = await asyncio.wrap_future(threads.submit(respond))
        for message in messages:
            await send(message)

    async def _in_turn(self, respond: Callable[[], Messages]) -> Messages | None:
        """The response from the serial thread, or None if that does not begin it in time."""
        job = self._serial_thread.submit(respond)
        timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, job.cancel)
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            if not job.cancelled():
                raise
            return None
        finally:
            timer.cancel()

    def _bears_token(self, scope: Message) -> bool:
        header = dict(scope["headers"]).get(b"authorization", b"")
        return bears_token(header.decode("latin-1"), self._api_token)

    def _respond(self, scope: Message, body: bytes) -> Messages:
        start: Message = {"type": "http.response.start"}
        parts: list[bytes] = []

        def start_response(status: str, headers: list[tuple[str, str]], *_: Any) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [(name.encode(), value.encode("latin-1")) for name, value in headers]
            return parts.append

        with closing(ClosingIterator(self._app(_environ(scope, body), start_response))) as response:
            parts.extend(response)
        return start, {"type": "http.response.body", "body": b"".join(parts)}


def _environ(scope: Message, body: bytes) -> WSGIEnvironment:
    """The request as PEP 3333 has it."""
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "CONTENT_LENGTH": str(len(body)),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": BytesIO(body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, raw in scope["headers"]:
        # WSGI spells `-` as `_`, so a name with `_` could pose as one that the proxy sets.
        if b"_" in name or name in (b"content-length", b"transfer-encoding"):
            continue
        key, value = name.decode().upper().replace("-", "_"), raw.decode("latin-1")
        key = key if key == "CONTENT_TYPE" else f"HTTP_{key}"
        if key in environ:
            value = environ[key] + ("; " if name == b"cookie" else ",") + value
        environ[key] = value
    return environ


def check_port(host: str, port: int) -> None:
    """Refuse a port that is taken. Granian would quietly share it with another granian."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from error


def serve(installation: Installation, host: str, port: int, workers: int) -> None:
    """Serve until interrupted. There is no access log: it would hold addresses and queries."""
    build_app(installation)  # a bad setting gets one clear message here, not one from each worker
    if installation.page_count() == 0:
        print(f"{installation.folder} has no pages yet. If yours are elsewhere, pass --data.")
    threading.Thread(target=_announce, args=(host, port), daemon=True).start()
    server = Granian(
        "goalsearch",
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.ASGINL,
        workers=workers,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=10,
    )
    server.serve(target_loader=partial(_start_worker, installation.folder), wrap_loader=False)


def _announce(host: str, port: int) -> None:
    """Print the address once it answers, so that it can be opened at once."""
    while True:
        with suppress(OSError), socket.create_connection((host, port)):
            break
        time.sleep(0.1)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Search: {address}/\nConsole: {address}/admin/\nPress Ctrl+C to stop.", flush=True)


def _start_worker(folder: Path) -> AsgiAdapter:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    installation = Installation(folder)
    app = build_app(installation)
    app.test_client().get("/healthz")  # the first request starts the scheduler
    gc.freeze()  # what is loaded by now stays, so collections need not walk it
    gc.set_threshold(10_000)  # a request leaves few cycles, and the caches are long to walk
    settings = installation.settings
    may_wait = settings.index_url or settings.database_url or settings.embedding_model
    return AsgiAdapter(app, () if may_wait else SEARCH_PATHS, settings.api_token)


def _stop_with_parent() -> None:
    """A worker that outlived a killed server would keep the port from its successor."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
