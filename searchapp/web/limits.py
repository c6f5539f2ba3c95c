"""How often one client may ask."""

import ipaddress
import time
from collections.abc import Callable, Hashable
from functools import lru_cache

from flask import request
from werkzeug.exceptions import TooManyRequests

from goalsuggest import GoalSuggest
from searchapp.settings import Settings

_FORWARDING = ("HTTP_X_FORWARDED_FOR", "HTTP_FORWARDED", "HTTP_X_REAL_IP")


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
            wait = int(self._ends - now) + 1
            raise TooManyRequests(f"{refusal} Try again in {wait} seconds.", retry_after=wait)

    def restore(self, client: Hashable) -> None:
        self._taken.pop(client, None)


class RateLimit:
    def __init__(self, settings: Settings, plugin: GoalSuggest) -> None:
        limit = settings.requests_per_minute
        self._allowance = Allowance(limit, 60)
        self._refusal = f"Your address has passed the limit of {limit:,} requests a minute."
        self._proxies_known = settings.trusted_proxies > 0
        self._plugin = plugin

    def check(self) -> None:
        if client := self._client():
            self._allowance.take(client, self._refusal)

    def _client(self) -> Hashable:
        """Whom to count, or None where the address may be a proxy's with a whole site behind it."""
        environ = request.environ
        if self._proxies_known and "HTTP_X_FORWARDED_FOR" in environ:
            return self._plugin.client()
        # These can be forged. That only escapes the limit, while ignoring them could stop a site.
        if forwarded := [environ[name] for name in _FORWARDING if name in environ]:
            return self._plugin.client(), hash(tuple(forwarded))
        return self._plugin.client() if _is_public(environ.get("REMOTE_ADDR", "")) else None


@lru_cache(maxsize=4096)
def _is_public(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:  # a Unix socket
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global
