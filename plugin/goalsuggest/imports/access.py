"""Access logs in the combined format of nginx and Apache.

A request to the old search page is a search. A request that it referred is that search's click.
"""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from goalsuggest.imports.earlier import Earlier
from goalsuggest.imports.options import ImportOptions
from goalsuggest.imports.summary import Fault, ImportSummary, Skip
from goalsuggest.imports.times import Times
from goalsuggest.imports.traffic import Entry, Traffic, check_person, origin_of
from goalsuggest.log import Click, Search
from goalsuggest.log.events import WINDOW_SECONDS
from goaltext import InputError

_OPEN_SEARCHES = 100_000
_QUOTED = r'[^"\\]*(?:\\.[^"\\]*)*'
_LINE = re.compile(
    rf"""(?:(?P<host>\S+)\ )?? (?P<address>\S+)\ \S+\ \S+\ \[(?P<time>\d\d/[^\]]{{1,30}})\]
         \ "(?P<request>{_QUOTED})"\ (?P<status>\d+)\ \S+
         (?:\ "(?P<referrer>{_QUOTED})"\ "(?P<agent>{_QUOTED})" (?:\ "(?P<forwarded>[^"]*)")?)?""",
    re.VERBOSE,
)
# Servers write bytes beyond ASCII as \xC3.
_BYTE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_SHOWN = ("200", "206", "304")
_PART_OF_A_PAGE = re.compile(
    r"\.(css|m?js|map|json|xml|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|webmanifest|axd)$"
    r"|/(api|ajax|wp-json|cdn-cgi|autocomplete|suggest)(/|$)|admin-ajax\.php|(matomo|piwik)\.php",
    re.IGNORECASE,
)
_IRRELEVANT = "it is neither a search nor a click on a result"


def is_access_log(head: Iterable[str]) -> bool:
    return any(_LINE.match(line[:10_000].lstrip()) for line in head)


class AccessReader:
    def __init__(self, traffic: Traffic, earlier: Earlier, options: ImportOptions) -> None:
        if not traffic.origin:
            raise InputError(
                "An access log does not name its site. Pass it, as in --site https://uni.example."
            )
        self._traffic, self._earlier, self._options = traffic, earlier, options
        self._times = Times(options)
        page = options.search_path
        self._host = _bare_host(origin_of(page) if "://" in page else traffic.origin)
        self._path = urlsplit(page).path.strip("/")
        self._typed = lru_cache(_OPEN_SEARCHES)(self._read_typed)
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
        typed = self._typed(target) if "?" in target else None
        if typed is not None:
            return self._search(line, typed, WINDOW_SECONDS), None
        typed = self._typed(line["referrer"]) if "?" in line["referrer"] else None
        path = target.partition("?")[0]
        if typed is None or path.strip("/") == self._path or _PART_OF_A_PAGE.search(path):
            raise Skip(_IRRELEVANT)
        url = self._traffic.url(self._address(line["host"], _BYTE.sub(r"%\1", target)))
        search = self._search(line, typed, 86_400)  # a page of results may stay open for hours
        return search, Click(search.id, self._times.seconds(line["time"]), url)

    def _read_typed(self, address: str) -> str | None:
        """The query, if `address` is that of the search page."""
        place, _, parameters = _BYTE.sub(r"%\1", address).partition("?")
        if "://" in place:
            # Other engines have a /search?q= too.
            if _bare_host(place) != self._host:
                return None
            place = place.partition("://")[2].partition("/")[2]
        if place.strip("/") != self._path:
            return None
        return dict(parse_qsl(parameters.replace('\\"', '"'))).get(self._options.parameter)

    def _search(self, line: re.Match[str], typed: str, patience: int) -> Search:
        """The search that this request belongs to: paging and reloading start no other."""
        check_person(line["agent"])
        search = self._traffic.search(self._times.seconds(line["time"]), self._client(line), typed)
        key = search.visitor, search.query, search.scope
        known = self._open.pop(key, None)
        if not known or abs(search.time - known.time) >= patience:
            known = self._earlier.same_as(search) or search
        self._open[key] = known
        if len(self._open) > _OPEN_SEARCHES:
            self._open.popitem(last=False)
        return known

    def _client(self, line: re.Match[str]) -> str:
        proxies = self._options.trusted_proxies
        hops = line["forwarded"].split(",") if proxies and line["forwarded"] else []
        trusted = hops and len(hops) >= proxies and hops != ["-"]
        return hops[-proxies].strip() if trusted else line["address"]

    def _address(self, host: str | None, target: str) -> str:
        """Apache's vhost_combined format names each request's host, as uni.example:443."""
        if not host or "." not in host:
            return target
        scheme = str(self._traffic.origin).partition(":")[0]
        return f"{scheme}://{re.sub(r':(80|443)$', '', host)}{target}"


def _bare_host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].lower().removeprefix("www.")
