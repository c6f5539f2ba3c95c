"""One deadline for a whole request.

httpx's timeouts apply to each read, so a server that trickles bytes never runs into them. At the
deadline we shut the connection down instead, which ends whichever read is waiting.
"""

import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from typing import Any


class Deadline:
    """For a client that makes one request at a time, each with `trace` as its trace extension."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._sockets: list[socket.socket] = []
        self._expired = False
        self._due: float | None = None
        self._lock, self._closed = Lock(), Event()
        # One watcher for all requests: starting a timer thread for each slows a crawl.
        Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises TimeoutError if the block outlasts the deadline."""
        self._expired, self._due = False, time.monotonic() + self.seconds
        try:
            yield
        finally:
            with self._lock:
                self._due = None
            if self._expired:  # even with no error: a body that was cut off can look whole
                raise TimeoutError

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            still_open = [connection for connection in self._sockets if connection.fileno() >= 0]
            self._sockets = [*still_open, details["return_value"].get_extra_info("socket")]
            if self._expired:
                self._expire()

    def close(self) -> None:
        """End any request now."""
        self._closed.set()
        self._expire()

    def _watch(self) -> None:
        # A request that begins during a wait cannot be due before the wait is over.
        while not self._closed.wait(due - time.monotonic() if (due := self._due) else self.seconds):
            with self._lock:
                if self._due and time.monotonic() >= self._due:
                    self._due = None
                    self._expire()

    def _expire(self) -> None:
        self._expired = True
        for connection in self._sockets:
            with suppress(OSError):
                # Not SSLSocket's own method, which drops state that the reading thread uses.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)
