"""Requests to one host: one at a time, with pauses, and with limits on time and size."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from ssl import SSLContext
from threading import Event
from typing import NamedTuple

import httpx

from goalindex.crawl.deadline import Deadline
from goalindex.crawl.settings import CrawlSettings
from goalindex.sources.html import ROBOT_NAME

USER_AGENT = f"Mozilla/5.0 (compatible; {ROBOT_NAME.title()}/0.1; site search crawler)"
MAX_WAIT_SECONDS = 300
"""A host that asks for a longer pause is left until the next crawl."""

_ATTEMPTS = 2
_ATTEMPTS_WHEN_ASKED = 4
_TIMEOUTS_PER_REQUEST = 4
# The last two are no codings, but servers send them with plain content.
_KNOWN_CODINGS = ("", "identity", "gzip", "deflate", "none", "utf-8")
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


class Fetcher:
    def __init__(self, settings: CrawlSettings, tls: SSLContext) -> None:
        self.delay = settings.crawl_delay_seconds
        self._client = httpx.Client(
            headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
            timeout=settings.crawl_timeout_seconds,
            verify=tls,
        )
        self._deadline = Deadline(settings.crawl_timeout_seconds * _TIMEOUTS_PER_REQUEST)
        self._stopping = Event()
        self._last_answer = self._not_before = float("-inf")

    def close(self) -> None:
        """Also ends a request or a pause that another thread is in."""
        self._stopping.set()
        self._deadline.close()
        self._client.close()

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
                with self._deadline.running():
                    answer = self._request(url, megabytes, headers, wanted)
            except TimeoutError:
                raise Failure(f"it took more than {self._deadline.seconds:g} seconds") from None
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
        extensions = {"trace": self._deadline.trace}
        with self._client.stream("GET", url, headers=headers, extensions=extensions) as response:
            if response.is_success:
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
        # httpx passes an unknown coding through. Stacked ones could fill memory from one piece.
        coding = response.headers.get("content-encoding", "").lower()
        if coding not in _KNOWN_CODINGS:
            raise Unusable(f"it is sent in a coding that cannot be read, {coding[:40]!a}")
        content = bytearray()
        for piece in response.iter_bytes():
            content += piece
            if len(content) > megabytes * 2**20:
                raise too_large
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
