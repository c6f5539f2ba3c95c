"""What every request passes: the rate limit, and the security headers of its response."""

import ipaddress
import math
import time
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from secrets import compare_digest
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import TooManyRequests, Unauthorized

from goalsuggest import GoalSuggest
from goalsuggest.web import canonical_origin

POLICY = (
    "default-src 'none'; script-src 'self'; style-src {0}; img-src {0}; font-src {0}; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # A results page's address holds the query, which is no business of the pages it links to.
    "Referrer-Policy": "strict-origin",
    # No shared cache may hand one visitor's signed links to another.
    "Cache-Control": "private, no-cache",
    "Vary": "Accept-Language",
    # Under a path of a crawled site, the search's own robots.txt is never read.
    "X-Robots-Tag": "goalsearch: none",
}


class WindowCounter:
    """A fixed-window rate limiter. Every worker counts for itself."""

    def __init__(self, limit: int, seconds: int, clock: Callable[[], float] = time.time) -> None:
        self._limit, self._seconds, self._clock = limit, seconds, clock
        self._window_began = -math.inf
        self._counts: dict[Hashable, int] = {}

    def count(self, client: Hashable, refusal: str) -> None:
        """Count a request, and refuse it if the client has passed the limit."""
        now = self._clock()
        if abs(now - self._window_began) >= self._seconds:  # the clock may have been put back
            self._window_began, self._counts = now, {}
        count = self._counts[client] = self._counts.get(client, 0) + 1
        if count > self._limit:
            raise too_many(refusal, self._window_began + self._seconds - now)


class RateLimit:
    def __init__(self, per_minute: int, plugin: GoalSuggest) -> None:
        self._counter = WindowCounter(per_minute, 60)
        self._refusal = f"Your address has passed the limit of {per_minute:,} requests a minute."
        self._plugin = plugin

    def check(self) -> None:
        if request.method == "OPTIONS":  # a browser hides from its page why a preflight failed
            return
        address = self._plugin.address()
        # A private peer that forwards no trusted address may be a proxy for the whole site.
        if address != (request.remote_addr or "") or _is_public(address):
            self._counter.count(self._plugin.client(), self._refusal)


def bears_token(authorization: str, token: str | None) -> bool:
    """Whether an Authorization header holds the API token."""
    scheme, _, sent = authorization.partition(" ")
    is_bearer = scheme.lower() == "bearer" and sent.isascii()
    return is_bearer and bool(token) and compare_digest(sent.strip(), token or "")


def require_token(token: str) -> None:
    if not bears_token(request.headers.get("Authorization", ""), token):
        advice = "Send the api_token in a header: Authorization: Bearer TOKEN"
        raise Unauthorized(advice, www_authenticate=WWWAuthenticate("bearer"))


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


def with_security_headers(app: WSGIApplication, asset_origins: Iterable[str]) -> WSGIApplication:
    """Add the headers that a response lacks. As middleware it costs a tenth of a Flask hook."""
    sources = " ".join(["'self'", *map(canonical_origin, asset_origins)])
    defaults = HEADERS | {"Content-Security-Policy": POLICY.format(sources)}

    def guarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            own = dict(headers)
            lacking = [header for header in defaults.items() if header[0] not in own]
            # The app shares nothing private. With the cookie, it can tell the admin's searches.
            if own.get("Access-Control-Allow-Origin", "*") != "*":
                lacking.append(("Access-Control-Allow-Credentials", "true"))
            return start_response(status, headers + lacking, *error)

        return app(environ, start)

    return guarded


def noticing_prefix(app: WSGIApplication, alert: Callable[[], None]) -> WSGIApplication:
    """Where no proxy is trusted: alert if one serves us under a path, which our links will lack."""

    def noticing(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("HTTP_X_FORWARDED_PREFIX", "").strip("/"):
            environ["goalsearch.prefix_ignored"] = True
            alert()
        return app(environ, start_response)

    return noticing
