"""What a host tells crawlers: its robots.txt and its sitemaps."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from xml.etree import ElementTree

import webencodings
from protego import Protego

from goalindex.crawl.fetch import (
    MAX_REDIRECTS,
    MAX_WAIT_SECONDS,
    Fetcher,
    FetchError,
    FetchFailed,
    HostDown,
    Unusable,
)
from goalindex.crawl.reasons import Code, Reason
from goalindex.crawl.sites import resolve
from goalindex.sources.html import ROBOT_NAME
from goaltext.urls import canonical_url, host_and_path

MAX_SITEMAPS = 1000
MAX_SITEMAP_MEGABYTES = 50
MAX_ROBOTS_MEGABYTES = 10

_BAD_SITEMAP = (OSError, EOFError, zlib.error, ValueError, LookupError, ElementTree.ParseError)
_USER_AGENT = re.compile(r"^(\s*user[- ]?agent[\s:]+)([\w-]+).*", re.IGNORECASE)


class _NoSuchFile(Unusable):
    """The status was 4xx."""


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


class Robots:
    """For the host of `start`. Its robots.txt is read once for each scheme, when first needed."""

    def __init__(self, start: str, fetcher: Fetcher) -> None:
        self._start, self._fetcher = start, fetcher
        self._host = host_and_path(start)[0]
        self._by_scheme: dict[str, Protego] = {}

    def check_allowed(self, url: str) -> None:
        if not self._rules(url).can_fetch(url, ROBOT_NAME):
            raise Unusable(Reason(Code.DISALLOWED))

    def sitemap_urls(self, start: str, limit: int) -> tuple[list[str], dict[str, Reason]]:
        """The URLs that the host's sitemaps list, and why any sitemap could not be used."""
        declared = [u for written in self._rules(start).sitemaps if (u := resolve(start, written))]
        usual = [canonical_url(name, start) for name in ("/sitemap.xml", "sitemap.xml")]
        waiting = list(dict.fromkeys(declared or usual))
        pages: dict[str, None] = {}
        problems = {}
        for url in waiting:  # which grows as indexes are read
            if len(pages) >= limit:
                break
            try:
                sitemap = self._read_sitemap(url)
            except HostDown:
                raise
            except FetchError as error:
                if declared or url not in usual:
                    problems[url] = error.reason.within(Code.IN_SITEMAP)
                continue
            pages |= dict.fromkeys(_resolved(url, sitemap.pages))
            more = (found for found in _resolved(url, sitemap.sitemaps) if found not in waiting)
            waiting += islice(more, max(0, MAX_SITEMAPS - len(waiting)))
        return list(pages), problems

    def _rules(self, url: str) -> Protego:
        scheme = url.partition(":")[0]
        if scheme not in self._by_scheme:
            text = _with_whole_names(self._read_robots(scheme))
            self._by_scheme[scheme] = rules = Protego.parse(text)
            delay = min(rules.crawl_delay(ROBOT_NAME) or 0, MAX_WAIT_SECONDS)
            self._fetcher.delay = max(self._fetcher.delay, delay)
        return self._by_scheme[scheme]

    def _read_robots(self, scheme: str) -> str:
        """By RFC 9309, an absent file allows everything, and an unreadable one nothing."""
        url = f"{scheme}://{self._host}/robots.txt"
        try:
            content = self._get_file(url, MAX_ROBOTS_MEGABYTES, any_host=True)
            text = webencodings.decode(content, "utf-8")[0]
            if "\0" in text:
                raise Unusable(Reason(Code.NOT_TEXT))
        except _NoSuchFile:
            return ""
        except FetchError as error:
            # A failure under the other scheme, after a stray link, says nothing about the site.
            kind = HostDown if self._start.startswith(f"{scheme}:") else FetchFailed
            raise kind(error.reason.within(Code.IN_ROBOTS_TXT)) from error
        return text

    def _read_sitemap(self, url: str) -> Sitemap:
        if host_and_path(url)[0] == self._host:
            self.check_allowed(url)
        return _parse_sitemap(self._get_file(url, MAX_SITEMAP_MEGABYTES))

    def _get_file(self, start: str, megabytes: float, any_host: bool = False) -> bytes:
        url: str | None = start
        self._fetcher.forget_cookies()
        for _ in range(MAX_REDIRECTS + 1):
            if not url or not (any_host or host_and_path(url)[0] == self._host):
                raise Unusable(Reason(Code.OTHER_HOST))
            response, content = self._fetcher.get(url, megabytes)
            if response.is_success and response.status_code != 206:  # Partial Content
                return content
            if not response.has_redirect_location:
                kind = _NoSuchFile if response.is_client_error else Unusable
                raise kind(Reason(Code.STATUS, str(response.status_code)))
            url = resolve(url, response.headers["location"])
        raise Unusable(Reason(Code.REDIRECT_LOOP))


def _with_whole_names(rules: str) -> str:
    """RFC 9309 compares whole names. Protego would take `Go` to mean `Goalsearch` too."""

    def renamed(line: re.Match[str]) -> str:
        return line[1] + (ROBOT_NAME if line[2].lower() == ROBOT_NAME else "another")

    return "\n".join(_USER_AGENT.sub(renamed, line) for line in rules.splitlines())


def _parse_sitemap(content: bytes) -> Sitemap:
    """XML, an RSS or Atom feed, or a plain list of URLs, gzipped or not."""
    try:
        content = _unpacked(content).removeprefix(b"\xef\xbb\xbf").strip()
        if content.startswith(b"http"):
            return Sitemap(content.decode().split(), [])
        root = ElementTree.fromstring(content)
    except _BAD_SITEMAP as error:
        raise Unusable(Reason(Code.BAD_SITEMAP, str(error))) from error

    def texts(path: str) -> list[str]:
        return [text for element in root.iterfind(path) if (text := (element.text or "").strip())]

    links = root.iterfind("{*}entry/{*}link[@href]")
    entries = [link.attrib["href"] for link in links if link.get("rel") in (None, "alternate")]
    pages = texts("{*}url/{*}loc") + texts(".//{*}item/{*}link") + entries
    return Sitemap(pages, texts("{*}sitemap/{*}loc"))


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    limit = MAX_SITEMAP_MEGABYTES * 2**20
    with gzip.open(io.BytesIO(content)) as file:
        unpacked = file.read(limit + 1)
    if len(unpacked) > limit:
        raise ValueError(f"unpacked, it is past the limit of {MAX_SITEMAP_MEGABYTES} MB")
    return unpacked


def _resolved(base: str, written: list[str]) -> Iterator[str]:
    return filter(None, (resolve(base, address) for address in dict.fromkeys(written)))
