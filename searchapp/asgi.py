"""A WSGI app on an ASGI server, which hands over the request's headers as they were sent.

Granian's own WSGI interface blanks a header that is not ASCII, and lets `X_Forwarded_For`
overwrite `X-Forwarded-For`. General adapters stream, at a cost that our small bodies need not pay.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from typing import Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.wsgi import ClosingIterator

Message = dict[str, Any]


class AsgiAdapter:
    """Reads a request whole, runs the app in a thread, and sends its response whole."""

    def __init__(self, app: WSGIApplication, threads: int, max_body: int) -> None:
        self._app, self._max_body = app, max_body
        self._threads = ThreadPoolExecutor(threads, "request")

    async def __call__(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        body, more = bytearray(), scope["method"] not in ("GET", "HEAD")
        while more and len(body) <= self._max_body:  # the app refuses a longer one
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
        loop = asyncio.get_running_loop()
        for message in await loop.run_in_executor(self._threads, self._respond, scope, bytes(body)):
            await send(message)

    def _respond(self, scope: Message, body: bytes) -> tuple[Message, Message]:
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
