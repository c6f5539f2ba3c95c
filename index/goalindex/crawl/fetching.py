"""Requests to one host: one at a time, with pauses, and with limits on time and size."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import NamedTuple

import httpx

from goalindex.crawl.settings import CrawlSettings
from goalindex.sources.html import ROBOT_NAME

USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME.title()}/0.1; site search crawler)"
MAX_WAIT_SECONDS = 300
"""A host that asks for a longer pause is left until the next crawl."""

_ATTEMPTS = 2
_ATTEMPTS_WHEN_ASKED = 4
_TIMEOUTS_PER_DOWNLOAD = 4
_PASSING_TROUBLE = (408, 425, 429)


class Failure(Exception):
    """No answer came that says anything about the page. The next crawl will try again."""


class Outage(Failure):
    """The whole host is to be left alone for the rest of this crawl."""


class Unusable(Exception):
    """An answer came, and holds nothing that can be indexed."""


class Answer(NamedTuple):
    response: httpx.Response
    content: bytes


def open_client(settings: CrawlSettings) -> httpx.Client:
    headers = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=64)
    return httpx.Client(headers=headers, timeout=settings.crawl_timeout_seconds, limits=limits)


class Fetcher:
    def __init__(self, client: httpx.Client, settings: CrawlSettings, stopping: Event) -> None:
        self.delay = settings.crawl_delay_seconds
        self._client, self._stopping = client, stopping
        self._patience = settings.crawl_timeout_seconds * _TIMEOUTS_PER_DOWNLOAD
        self._last_answer = self._not_before = float("-inf")

    def get(
        self,
        url: str,
        megabytes: float,
        headers: Mapping[str, str] | None = None,
        wanted: Callable[[httpx.Response], bool] = lambda _: True,
    ) -> Answer:
        """The answer to a GET, with its content if it is `wanted`. Redirects are not followed."""
        attempt = 0
        while True:
            attempt += 1
            self._await_turn()
            try:
                answer = self._request(url, megabytes, headers, wanted)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                trouble, asked = f"the request failed ({error or type(error).__name__})", None
            else:
                status = answer.response.status_code
                if status < 500 and status not in _PASSING_TROUBLE:
                    return answer
                trouble, asked = answered(status), self._pause_asked(answer.response, attempt)
            finally:
                self._last_answer = time.monotonic()
            self._not_before = self._last_answer + (
                min(4 * self.delay, 5) if asked is None else asked
            )
            if attempt >= (_ATTEMPTS if asked is None else _ATTEMPTS_WHEN_ASKED):
                raise Failure(trouble)

    def _await_turn(self) -> None:
        pause = max(self._last_answer + self.delay, self._not_before) - time.monotonic()
        if self._stopping.wait(max(pause, 0)):
            raise Outage("the crawl was stopped")

    def _request(
        self,
        url: str,
        megabytes: float,
        headers: Mapping[str, str] | None,
        wanted: Callable[[httpx.Response], bool],
    ) -> Answer:
        with self._client.stream("GET", url, headers=headers) as response:
            if response.status_code == 200:
                return Answer(
                    response, self._read(response, megabytes) if wanted(response) else b""
                )
            with suppress(Unusable):
                self._read(response, 0.1)  # an answer read to its end keeps the connection open
            return Answer(response, b"")

    def _read(self, response: httpx.Response, megabytes: float) -> bytes:
        too_large = Unusable(f"it is larger than the limit of {megabytes:g} MB")
        declared = response.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > megabytes * 2**20 and response.is_success:
            raise too_large
        # Stacked compression could fill memory from one small piece.
        if "," in response.headers.get("content-encoding", ""):
            raise Unusable("it is compressed more than once")
        content, deadline = bytearray(), time.monotonic() + self._patience
        for piece in response.iter_bytes():
            content += piece
            if len(content) > megabytes * 2**20:
                raise too_large
            if time.monotonic() > deadline or self._stopping.is_set():
                raise httpx.ReadTimeout(f"it took more than {self._patience:g} seconds")
        return bytes(content)

    def _pause_asked(self, response: httpx.Response, attempt: int) -> float | None:
        seconds = _retry_after(response.headers.get("retry-after", ""))
        if seconds is not None and seconds > MAX_WAIT_SECONDS:
            raise Outage(f"{answered(response.status_code)} and asked for a long pause")
        return 2.0**attempt if seconds is None and response.status_code == 429 else seconds


def answered(status: int) -> str:
    return f"it answered {status} {httpx.codes.get_reason_phrase(status)}".strip()


def _retry_after(value: str) -> float | None:
    try:
        return (
            float(value)
            if value.isdecimal()
            else parsedate_to_datetime(value).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return None
