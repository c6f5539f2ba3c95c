"""How often one client may ask."""

import ipaddress
import time
from collections.abc import Callable, Hashable
from functools import lru_cache

from flask import request
from werkzeug.exceptions import TooManyRequests

from goalsuggest.log import Keys, client_address
from searchapp.settings import Settings


class Allowance:
    """So many turns for each client in each period. Every worker counts for itself."""

    def __init__(self, turns: int, seconds: int, clock: Callable[[], float] = time.time) -> None:
        self._turns, self._seconds, self._clock = turns, seconds, clock
        self._ends = 0.0
        self._taken: dict[Hashable, int] = {}

    def take(self, client: Hashable, refusal: str) -> None:
        now = self._clock()
        if now >= self._ends:
            self._ends, self._taken = now + self._seconds, {}
        taken = self._taken[client] = self._taken.get(client, 0) + 1
        if taken > self._turns:
            raise too_many(refusal, self._ends - now)


class RateLimit:
    def __init__(self, settings: Settings, keys: Keys) -> None:
        limit = settings.requests_per_minute
        self._allowance = Allowance(limit, 60)
        self._refusal = f"Your address has passed the limit of {limit:,} requests a minute."
        self._proxies = settings.trusted_proxies
        self._keys = keys

    def check(self) -> None:
        environ = request.environ
        peer = environ.get("REMOTE_ADDR", "")
        address = client_address(peer, environ.get("HTTP_X_FORWARDED_FOR"), self._proxies)
        # A private peer may be a proxy with the whole site behind it.
        if address != peer or _is_public(peer):
            self._allowance.take(self._keys.visitor_at(address), self._refusal)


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
