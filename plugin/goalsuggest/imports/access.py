"""Web servers' access logs, in the combined format of nginx and Apache.

A request to the old search page is a search. A request that it referred is that search's click.
Only `_combined_request` and `AccessReader._seconds` know how a line is written.
"""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from goalsuggest.imports.deduplicator import Deduplicator
from goalsuggest.imports.normaliser import ImportOptions, Normaliser, RowEvents, check_person
from goalsuggest.imports.summary import ImportSummary, Malformed, Skip
from goalsuggest.imports.times import Times
from goalsuggest.log import Click, Search, client_address
from goalsuggest.log.events import WINDOW_SECONDS
from goaltext import InputError
from goaltext.units import DAY

_OPEN_SEARCHES = 100_000
_RESULTS_OPEN_SECONDS = DAY
_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
_LINE = re.compile(
    rf"""(?:(?P<host>\S+)\ )?? (?P<address>\S+)\ \S+\ \S+
         \ \[(?P<time>\d\d/\w{{3}}/\d{{4}}(?::[0-5]\d){{3}}\ [-+]\d{{4}})\]
         \ "(?P<request>{_QUOTED})"\ (?P<status>\d+)\ \S+
         (?:\ "(?P<referrer>{_QUOTED})"\ "(?P<agent>{_QUOTED})" (?:\ "(?P<forwarded>[^"]*)")?)?""",
    re.VERBOSE,
)
_BYTE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_HOST = re.compile(r"[^\W_][\w.-]*(:\d+)?")
_SHOWN = ("200", "206", "304")
_PART_OF_A_PAGE = re.compile(
    r"\.(css|m?js|map|json|xml|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|webmanifest|axd)$"
    r"|^/(api|ajax|wp-json|cdn-cgi)/(?!.*\.html?$)|/(autocomplete|admin-ajax\.php|matomo\.php)$",
    re.IGNORECASE,
)
_IRRELEVANT = "it is neither a search nor a click on a result"
_OTHER_HOST = "it is a search on another host than --site or --search-path names"


class Request(NamedTuple):
    host: str | None
    address: str
    forwarded: str | None
    time: str
    method: str
    target: str
    status: str
    referrer: str
    agent: str


def is_access_log(head: Iterable[str]) -> bool:
    return any(_LINE.match(line[:10_000].lstrip()) for line in head)


def _combined_request(text: str) -> Request:
    line = _LINE.match(text.lstrip())
    if not line:
        raise Malformed("it is not in the combined log format")
    host, address, time, request, status, referrer, agent, forwarded = line.groups()
    if agent is None:
        raise Malformed("it has no referrer and user agent, as the combined format does")
    method, _, target = request.rpartition(" ")[0].partition(" ")
    forwarded = None if forwarded == "-" else forwarded
    return Request(host, address, forwarded, time, method, target, status, referrer, agent)


class AccessReader:
    def __init__(
        self, normaliser: Normaliser, deduplicator: Deduplicator, options: ImportOptions
    ) -> None:
        if not normaliser.origin:
            raise InputError(
                "An access log does not name its site. Pass it, as in --site https://uni.example."
            )
        self._normaliser, self._deduplicator, self._options = normaliser, deduplicator, options
        page = options.search_path.partition("?")[0]
        address = page if "://" in page else f"{normaliser.origin}/{page}"
        self._host, self._path = _host_and_path(address)
        self._hour = lru_cache(100)(Times(options).seconds)
        self._typed = lru_cache(10_000)(self._read_typed)
        self._open: OrderedDict[tuple[int, str, str], Search] = OrderedDict()

    def events(self, lines: Iterable[str], summary: ImportSummary) -> Iterator[RowEvents]:
        numbered = (line for line in enumerate(lines, 1) if not line[1].isspace())
        yield from summary.take(numbered, self._row_events)
        if not summary.taken and _IRRELEVANT in summary.skipped:
            raise InputError(
                f"{summary.source} has no person's request for /{self._path}?"
                f"{self._options.parameter}=…. Name the old search page with --search-path "
                "and --parameter. Nothing was imported."
            )

    def _row_events(self, numbered: tuple[int, str]) -> RowEvents:
        request = _combined_request(numbered[1])
        is_page_view = request.method == "GET" and request.status in _SHOWN
        if not (is_page_view and request.target.startswith("/")):
            raise Skip(_IRRELEVANT)
        path, _, parameters = request.target.partition("?")
        if path.strip("/") == self._path:
            typed = self._typed(parameters)
            if typed is not None:
                self._check_host(request.host)
                time = self._seconds(request.time)
                return self._search(request, typed, time, WINDOW_SECONDS), None
        elif (typed := self._typed_at(request.referrer)) and not _PART_OF_A_PAGE.search(path):
            url = self._normaliser.url(self._address(request.host, request.target))
            time = self._seconds(request.time)
            search = self._search(request, typed, time, _RESULTS_OPEN_SECONDS)
            return search, Click(search.id, time, url)
        raise Skip(_IRRELEVANT)

    def _check_host(self, host: str | None) -> None:
        """One server's log may hold the searches of other sites, an intranet's among them."""
        if host and _HOST.fullmatch(host) and _name(host) != _name(self._host):
            raise Skip(_OTHER_HOST)

    def _typed_at(self, referrer: str) -> str | None:
        """The query, if `referrer` is the search page. Other engines have a /search?q= too."""
        place, _, parameters = referrer.partition("?")
        is_search_page = parameters and _host_and_path(place) == (self._host, self._path)
        return self._typed(parameters) if is_search_page else None

    def _read_typed(self, parameters: str) -> str | None:
        for pair in _unescaped(parameters).split("&"):
            name, _, value = pair.partition("=")
            if value and unquote_plus(name) == self._options.parameter:
                return unquote_plus(value)
        return None

    def _seconds(self, time: str) -> int:
        """Of 13/Apr/2026:12:34:56 +0000. Reading a date is slow, so each hour is read once."""
        return self._hour(f"{time[:14]}:00{time[20:]}") + 60 * int(time[15:17]) + int(time[18:20])

    def _search(self, request: Request, typed: str, time: int, within: int) -> Search:
        """The visitor's same search `within` so many seconds, as in paging, or else a new one."""
        check_person(request.agent)
        client = client_address(request.address, request.forwarded, self._options.trusted_proxies)
        key = self._normaliser.visitor(client), *self._normaliser.query(typed)
        search = self._open.pop(key, None)
        if not search or abs(time - search.time) >= within:
            search = self._normaliser.search(time, client, typed)
            search = self._deduplicator.same_as(search) or search
        self._open[key] = search
        if len(self._open) > _OPEN_SEARCHES:
            self._open.popitem(last=False)
        return search

    def _address(self, host: str | None, target: str) -> str:
        """Apache's vhost_combined format names each request's host, as uni.example:443."""
        if not host or "." not in host:
            return _unescaped(target)
        scheme = str(self._normaliser.origin).partition(":")[0]
        return f"{scheme}://{host.removesuffix(':80').removesuffix(':443')}{_unescaped(target)}"


def _name(host: str) -> str:
    """Without its port, since behind a proxy the server's is not the public one."""
    return host.lower().partition(":")[0].removeprefix("www.")


def _host_and_path(url: str) -> tuple[str, str]:
    host, _, path = url.partition("://")[2].partition("/")
    return host.lower().removeprefix("www."), path.strip("/")


def _unescaped(text: str) -> str:
    """Servers write a quote as \\" or \\x22, and bytes beyond ASCII as \\xC3."""
    return _BYTE.sub(r"%\1", text).replace('\\"', '"') if "\\" in text else text
