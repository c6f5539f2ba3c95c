"""One host for the length of one crawl: its robots.txt, its sitemaps and its pages."""

from collections.abc import Iterator, Mapping
from itertools import islice
from urllib.parse import urljoin

import webencodings
from protego import Protego

from goalindex.crawl.fetching import (
    MAX_WAIT_SECONDS,
    Answer,
    Failure,
    Fetcher,
    Outage,
    Unusable,
    answered,
)
from goalindex.crawl.links import resolve
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sitemaps import MAX_SITEMAP_MEGABYTES, Sitemap, read_sitemap
from goalindex.crawl.visits import Visit, is_indexable, read_answer
from goalindex.sources.html import ROBOT_NAME
from goaltext.urls import host_and_path

MAX_REDIRECTS = 10
MAX_SITEMAPS = 1000

_FAILURES_BEFORE_DOUBT = 5
_ROBOTS_MEGABYTES = 10


class Barred(Unusable):
    """The site does not want the URL crawled."""


class Absent(Unusable):
    """The server says, with a 4xx status, that it has no such file for us."""


class Host:
    """Used by one thread at a time."""

    def __init__(self, start: str, fetcher: Fetcher, settings: CrawlSettings) -> None:
        self._start, self._fetcher, self._settings = start, fetcher, settings
        self._name = host_and_path(start)[0]
        self._robots: dict[str, Protego] = {}
        self._failures = 0

    def visit(self, url: str, earlier: Record | None) -> Visit | None:
        """Fetch and read `url`. None means that it has not changed since the `earlier` record."""
        try:
            answer = self._fetch(url, earlier)
        except Unusable as error:
            outcome = Outcome.WITHDRAWN if isinstance(error, Barred) else Outcome.MISSING
            return Visit(outcome, str(error))
        return read_answer(url, answer, self._settings.crawl_timeout_seconds)

    def close(self) -> None:
        self._fetcher.close()

    def sitemaps(self, start: str) -> tuple[list[str], dict[str, str]]:
        """The URLs that the host's sitemaps list, and why any sitemap could not be used."""
        declared = [u for written in self._rules(start).sitemaps if (u := resolve(start, written))]
        usual = [urljoin(start, "/sitemap.xml"), urljoin(start, "sitemap.xml")]
        waiting = list(dict.fromkeys(declared or usual))
        pages: dict[str, None] = {}
        problems = {}
        for url in waiting:  # which grows as indexes are read
            if len(pages) >= self._settings.crawl_max_pages:
                break
            try:
                sitemap = self._read_sitemap(url)
            except Outage:
                raise
            except (Failure, Unusable) as error:
                if declared or url not in usual:
                    problems[url] = str(error)
                continue
            pages |= dict.fromkeys(_resolved(url, sitemap.pages))
            more = (found for found in _resolved(url, sitemap.sitemaps) if found not in waiting)
            waiting += islice(more, max(0, MAX_SITEMAPS - len(waiting)))
        return list(pages), problems

    def _fetch(self, url: str, earlier: Record | None) -> Answer:
        self._check_allowed(url)
        conditions = _conditions(earlier)
        try:
            answer = self._get_page(url, conditions)
        except Failure:
            self._doubt()
            raise
        self._failures = 0
        if answer.response.status_code == 304 and not conditions:
            raise Failure(f"{answered(304)} to a first request")
        return answer

    def _get_page(self, url: str, conditions: Mapping[str, str]) -> Answer:
        address, limit = url, self._settings.crawl_max_megabytes
        for _ in range(3):
            answer = self._fetcher.get(address, limit, conditions, is_indexable)
            location = answer.response.next_request
            # A redirect that only adds a session id or sets a cookie leads to the same page.
            if not location or resolve(url, str(location.url)) != url:
                return answer
            address = str(location.url)
        raise Unusable("it redirects to itself")

    def _doubt(self) -> None:
        """After several failures in a row, see whether anything on the host still answers."""
        self._failures += 1
        if self._failures % _FAILURES_BEFORE_DOUBT == 0:
            try:
                self._fetcher.get(self._start, 0, wanted=lambda _: False)
            except Failure as error:
                raise Outage(str(error)) from error

    def _check_allowed(self, url: str) -> None:
        if not self._rules(url).can_fetch(url, ROBOT_NAME):
            raise Barred("robots.txt bars it")

    def _rules(self, url: str) -> Protego:
        scheme = url.partition(":")[0]
        if scheme not in self._robots:
            self._robots[scheme] = rules = Protego.parse(self._read_robots(scheme))
            delay = min(rules.crawl_delay(ROBOT_NAME) or 0, MAX_WAIT_SECONDS)
            self._fetcher.delay = max(self._fetcher.delay, delay)
        return self._robots[scheme]

    def _read_robots(self, scheme: str) -> str:
        """As RFC 9309 has it: an absent file allows everything, and an unreadable one nothing."""
        url = f"{scheme}://{self._name}/robots.txt"
        try:
            content = self._get_file(url, _ROBOTS_MEGABYTES, any_host=True)
            text = webencodings.decode(content, "utf-8")[0]
            if "\0" in text:
                raise Unusable("it is not text")
        except Absent:
            return ""
        except (Failure, Unusable) as error:
            # One stray link by the other scheme says nothing about the site.
            kind = Outage if self._start.startswith(f"{scheme}:") else Failure
            raise kind(f"for robots.txt, {error}") from error
        return text

    def _read_sitemap(self, url: str) -> Sitemap:
        if host_and_path(url)[0] == self._name:
            self._check_allowed(url)
        return read_sitemap(self._get_file(url, MAX_SITEMAP_MEGABYTES))

    def _get_file(self, start: str, megabytes: float, any_host: bool = False) -> bytes:
        url: str | None = start
        for _ in range(MAX_REDIRECTS + 1):
            if not url or not (any_host or host_and_path(url)[0] == self._name):
                raise Unusable("it is on another host")
            response, content = self._fetcher.get(url, megabytes)
            if response.is_success and response.status_code != 206:  # which is only a part
                return content
            if not response.has_redirect_location:
                kind = Absent if response.is_client_error else Unusable
                raise kind(answered(response.status_code))
            url = resolve(url, response.headers["location"])
        raise Unusable("it redirects in a circle")


def _conditions(earlier: Record | None) -> dict[str, str]:
    if not earlier:
        return {}
    headers = {"If-None-Match": earlier.etag, "If-Modified-Since": earlier.modified}
    return {name: value for name, value in headers.items() if value}


def _resolved(base: str, written: list[str]) -> Iterator[str]:
    return filter(None, (resolve(base, address) for address in dict.fromkeys(written)))
