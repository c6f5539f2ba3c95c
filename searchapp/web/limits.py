"""How often one client may ask."""

import ipaddress
import time
from collections.abc import Callable, Hashable
from functools import lru_cache

from flask import request
from werkzeug.exceptions import TooManyRequests

from goalsuggest import GoalSuggest


class WindowCounter:
    """A fixed-window rate limiter. Every worker counts for itself."""

    def __init__(self, limit: int, seconds: int, clock: Callable[[], float] = time.time) -> None:
        self._limit, self._seconds, self._clock = limit, seconds, clock
        self._window_ends = 0.0
        self._counts: dict[Hashable, int] = {}

    def count(self, client: Hashable, refusal: str) -> None:
        """Count a request, and refuse it if the client has passed the limit."""
        now = self._clock()
        if now >= self._window_ends:
            self._window_ends, self._counts = now + self._seconds, {}
        count = self._counts[client] = self._counts.get(client, 0) + 1
        if count > self._limit:
            raise too_many(refusal, self._window_ends - now)


class RateLimit:
    def __init__(self, per_minute: int, plugin: GoalSuggest) -> None:
        self._counter = WindowCounter(per_minute, 60)
        self._refusal = f"Your address has passed the limit of {per_minute:,} requests a minute."
        self._plugin = plugin

    def check(self) -> None:
        address = self._plugin.address()
        # A private peer that forwards no trusted address may be a proxy for the whole site.
        if address != (request.remote_addr or "") or _is_public(address):
            self._counter.count(self._plugin.client(), self._refusal)


def too_many(refusal: str, seconds: float) -> TooManyRequests:
    wait = int(seconds) + 1
    return TooManyRequests(f"{refusal} Try again in {wait} seconds.", retry_after=wait)


@lru_cache(maxsize=4096)
def _is_public(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:  # a Unix socket
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global
