"""Access logs in the combined format of nginx and Apache.

A request to the old search page is a search. A request that it referred is that search's click.
"""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote_plus

from goalsuggest.imports.earlier import Earlier
from goalsuggest.imports.options import ImportOptions
from goalsuggest.imports.summary import Fault, ImportSummary, Skip
from goalsuggest.imports.times import Times
from goalsuggest.imports.traffic import Entry, Traffic, check_person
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


def is_access_log(head: Iterable[str]) -> bool:
    return any(_LINE.match(line[:10_000].lstrip()) for line in head)


class AccessReader:
    def __init__(self, traffic: Traffic, earlier: Earlier, options: ImportOptions) -> None:
        if not traffic.origin:
            raise InputError(
                "An access log does not name its site. Pass it, as in --site https://uni.example."
            )
        self._traffic, self._earlier, self._options = traffic, earlier, options
        page = options.search_path.partition("?")[0]
        address = page if "://" in page else f"{traffic.origin}/{page}"
        self._host, self._path = _host_and_path(address)
        self._hour = lru_cache(100)(Times(options).seconds)
        self._typed = lru_cache(10_000)(self._read_typed)
        self._open: OrderedDict[tuple[int, str, str], Search] = OrderedDict()

    def entries(self, lines: Iterable[str], summary: ImportSummary) -> Iterator[Entry]:
        numbered = (line for line in enumerate(lines, 1) if not line[1].isspace())
        yield from summary.take(numbered, self._entry)
        if not summary.taken and _IRRELEVANT in summary.skipped:
            raise InputError(
                f"{summary.source} has no person's request for /{self._path}?"
                f"{self._options.parameter}=…. Name the old search page with --search-path "
                "and --parameter. Nothing was imported."
            )

    def _entry(self, numbered: tuple[int, str]) -> Entry:
        line = _LINE.match(numbered[1].lstrip())
        if not line:
            raise Fault("it is not in the combined log format")
        if line["agent"] is None:
            raise Fault("it has no referrer and user agent, as the combined format does")
        method, _, target = line["request"].rpartition(" ")[0].partition(" ")
        if method != "GET" or line["status"] not in _SHOWN or not target.startswith("/"):
            raise Skip(_IRRELEVANT)
        path, _, parameters = target.partition("?")
        if path.strip("/") == self._path:
            typed = self._typed(parameters)
            if typed is not None:
                self._check_host(line["host"])
                return self._search(line, typed, self._seconds(line["time"]), WINDOW_SECONDS), None
        elif (typed := self._typed_at(line["referrer"])) and not _PART_OF_A_PAGE.search(path):
            url = self._traffic.url(self._address(line["host"], target))
            time = self._seconds(line["time"])
            search = self._search(line, typed, time, _RESULTS_OPEN_SECONDS)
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

    def _search(self, line: re.Match[str], typed: str, time: int, patience: int) -> Search:
        """The search that this request belongs to: paging and reloading start no other."""
        check_person(line["agent"])
        client = self._client(line)
        key = self._traffic.visitor(client), *self._traffic.query(typed)
        search = self._open.pop(key, None)
        if not search or abs(time - search.time) >= patience:
            search = self._traffic.search(time, client, typed)
            search = self._earlier.same_as(search) or search
        self._open[key] = search
        if len(self._open) > _OPEN_SEARCHES:
            self._open.popitem(last=False)
        return search

    def _client(self, line: re.Match[str]) -> str:
        forwarded = None if line["forwarded"] == "-" else line["forwarded"]
        return client_address(line["address"], forwarded, self._options.trusted_proxies)

    def _address(self, host: str | None, target: str) -> str:
        """Apache's vhost_combined format names each request's host, as uni.example:443."""
        if not host or "." not in host:
            return _unescaped(target)
        scheme = str(self._traffic.origin).partition(":")[0]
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
