"""Requests to one host: one at a time, through any proxy, with pauses and with limits."""

import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from ipaddress import ip_address, ip_network
from ssl import SSLContext
from threading import Event, Lock, Thread
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx
from socksio import SOCKSError

from goalindex.crawl.reasons import Code, Reason
from goalindex.crawl.settings import CrawlSettings
from goalindex.sources.html import ROBOT_NAME
from goaltext import InputError

USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME.title()}/0.2; site search crawler)"
MAX_REDIRECTS = 10
MAX_WAIT_SECONDS = 300
"""A host that asks for a longer pause is left until the next crawl."""

_ATTEMPTS = 2
_ATTEMPTS_WHEN_THROTTLED = 4
_TIMEOUTS_PER_REQUEST = 4
# The last two are not real codings, but servers send them with plain content.
_KNOWN_CODINGS = ("", "identity", "gzip", "deflate", "none", "utf-8")
_RETRIED_STATUSES = (408, 425, 429)

Wanted = Callable[[httpx.Response, bytes], bool]
"""Whether to read on, given a response and the first bytes of its content, if any have come."""


class FetchError(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class FetchFailed(FetchError):
    """No response came that says anything about the page. The next crawl will try again."""


class HostDown(FetchFailed):
    """The whole host is to be left alone for the rest of this crawl."""


class Unusable(FetchError):
    """The URL is disallowed, or its response holds nothing that can be used."""


class Download(NamedTuple):
    response: httpx.Response
    content: bytes


class Fetcher:
    def __init__(self, start: str, settings: CrawlSettings, tls: SSLContext) -> None:
        self.delay = settings.crawl_delay_seconds
        self._client = httpx.Client(
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
            timeout=settings.crawl_timeout_seconds,
            verify=tls,
            trust_env=False,
            mounts=transports(start, tls),
        )
        self._deadline = _Deadline(settings.crawl_timeout_seconds * _TIMEOUTS_PER_REQUEST)
        self._stopping = Event()
        self._last_response = self._not_before = float("-inf")

    def close(self) -> None:
        """Also ends a request or a pause that another thread is in."""
        self._stopping.set()
        self._deadline.close()
        self._client.close()

    def forget_cookies(self) -> None:
        self._client.cookies.clear()

    def get(
        self,
        url: str,
        megabytes: float,
        headers: Mapping[str, str] | None = None,
        wanted: Wanted = lambda *_: True,
    ) -> Download:
        """GET with retries, reading the content if it is `wanted`. Redirects are not followed."""
        attempt = 0
        while True:
            attempt += 1
            self._await_turn()
            try:
                with self._deadline.running():
                    download = self._request(url, megabytes, headers, wanted)
            except TimeoutError:
                raise FetchFailed(Reason(Code.TIMEOUT, f"{self._deadline.seconds:g}")) from None
            except (httpx.HTTPError, httpx.InvalidURL, SOCKSError, UnicodeError) as error:
                reason, requested = _reason_for(error), None
            else:
                status = download.response.status_code
                if status < 500 and status not in _RETRIED_STATUSES:
                    return download
                reason = Reason(Code.STATUS, str(status))
                requested = self._requested_pause(download.response, attempt)
            finally:
                self._last_response = time.monotonic()
            pause = min(4 * self.delay, 5) if requested is None else requested
            self._not_before = self._last_response + pause
            if attempt >= (_ATTEMPTS if requested is None else _ATTEMPTS_WHEN_THROTTLED):
                raise FetchFailed(reason)

    def _await_turn(self) -> None:
        pause = max(self._last_response + self.delay, self._not_before) - time.monotonic()
        if self._stopping.wait(max(pause, 0)):
            raise HostDown(Reason(Code.STOPPED))

    def _request(
        self,
        url: str,
        megabytes: float,
        headers: Mapping[str, str] | None,
        wanted: Wanted,
    ) -> Download:
        extensions = {"trace": self._deadline.trace}
        with self._client.stream("GET", url, headers=headers, extensions=extensions) as response:
            if response.is_success:
                is_wanted = wanted(response, b"")
                return Download(response, _read(response, megabytes, wanted) if is_wanted else b"")
            with suppress(Unusable):  # reading to the end keeps the connection open
                _read(response, 0.1, lambda *_: True)
            return Download(response, b"")

    def _requested_pause(self, response: httpx.Response, attempt: int) -> float | None:
        """Retry-After in seconds, or exponential backoff for a 429 without it."""
        seconds = _retry_after(response.headers.get("retry-after", ""))
        if seconds is not None and seconds > MAX_WAIT_SECONDS:
            raise HostDown(Reason(Code.LONG_PAUSE, str(response.status_code)))
        return 2.0**attempt if seconds is None and response.status_code == 429 else seconds


def _read(response: httpx.Response, megabytes: float, wanted: Wanted) -> bytes:
    too_large = Unusable(Reason(Code.TOO_LARGE, f"{megabytes:g}"))
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > megabytes * 2**20 and response.is_success:
        raise too_large
    # httpx passes an unknown coding through, and several in a row can be a decompression bomb.
    coding = response.headers.get("content-encoding", "").lower().removeprefix("x-")
    if coding not in _KNOWN_CODINGS:
        raise Unusable(Reason(Code.CONTENT_ENCODING, ascii(coding[:40])))
    response.headers["content-encoding"] = coding
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > megabytes * 2**20:
            raise too_large
        if not wanted(response, bytes(content[:8])):
            break
    return bytes(content)


def _reason_for(error: Exception) -> Reason:
    text = str(error) or repr(error)
    if untrusted := re.search(r"certificate verify failed: ([^(]*)", text):
        return Reason(Code.CERTIFICATE, untrusted[1].strip(" ."))
    return Reason(Code.REQUEST_FAILED, text)


def _retry_after(value: str) -> float | None:
    if value.isdecimal():
        return float(value)
    moment = http_time(value)
    return moment and moment - time.time()


def http_time(value: str) -> float | None:
    """A header's date as Unix time. One that names no zone is in UTC."""
    try:
        moment = parsedate_to_datetime(value)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class _Deadline:
    """A limit on a whole request, for a client that makes one at a time and reports to `trace`.

    httpx's timeouts apply to each read, so a server that trickles bytes never runs into them. At
    the deadline this shuts the socket down, which ends whichever read is waiting.
    """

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


def trusted_authorities() -> SSLContext:
    """The public ones, and the system's store, where an organisation installs its own."""
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"The file that SSL_CERT_FILE names cannot be used: {error}.") from error
    context.load_default_certs()
    return context


def transports(start: str, tls: SSLContext) -> dict[str, httpx.BaseTransport]:
    """The proxy for each scheme on the host of `start`. httpx fails on a range in NO_PROXY."""
    proxies = getproxies()
    if _is_exempt(start, proxies.get("no", "")):
        return {}
    named = {scheme: proxies.get(scheme) or proxies.get("all") for scheme in ("http", "https")}
    try:
        return {
            f"{scheme}://": httpx.HTTPTransport(tls, proxy=url if "://" in url else f"http://{url}")
            for scheme, url in named.items()
            if url
        }
    except (ValueError, httpx.InvalidURL):
        # The message leaves out the URL, which may hold a password.
        raise InputError(
            "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must each be unset, or a URL that starts with "
            "http://, https:// or socks5://."
        ) from None


def _is_exempt(url: str, no_proxy: str) -> bool:
    parts = urlsplit(url)
    for entry in map(str.strip, no_proxy.split(",")):
        with suppress(ValueError):
            network = entry.replace("[", "").replace("]", "")
            if entry == "*" or ip_address(parts.hostname or "") in ip_network(network, False):
                return True
    return bool(proxy_bypass(parts.netloc))
