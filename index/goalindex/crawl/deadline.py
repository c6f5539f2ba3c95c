"""One deadline for a whole request.

httpx's timeouts apply to each read, so a server that trickles bytes never runs into them. At the
deadline we shut the connection down instead, which ends whichever read is waiting.
"""

import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Timer
from typing import Any


class Deadline:
    """For a client that makes one request at a time, each with `trace` as its trace extension."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._sockets: list[socket.socket] = []
        self._expired = False

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises TimeoutError if the block outlasts the deadline."""
        self._expired = False
        timer = Timer(self.seconds, self.expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if self._expired:  # even with no error: a body that was cut off can look whole
                raise TimeoutError

    def expire(self) -> None:
        self._expired = True
        for connection in self._sockets:
            with suppress(OSError):
                # Not SSLSocket's own method, which drops state that the reading thread uses.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            still_open = [connection for connection in self._sockets if connection.fileno() >= 0]
            self._sockets = [*still_open, details["return_value"].get_extra_info("socket")]
            if self._expired:
                self.expire()
