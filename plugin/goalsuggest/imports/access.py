"""Searches and clicks in a web server's access log.

A request to the old search page is a search. A request that it referred is that search's click.
To another host a browser sends only the referrer's origin, so there the click is joined to its
visitor's last search.
"""

import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from operator import itemgetter
from urllib.parse import unquote_plus

from goalsuggest.imports.deduplicator import Deduplicator
from goalsuggest.imports.normaliser import ImportOptions, Normaliser, RowEvents, check_person
from goalsuggest.imports.requests import Format, Request
from goalsuggest.imports.summary import ImportSummary, Skip
from goalsuggest.imports.times import Times
from goalsuggest.log import Click, Search, client_address
from goalsuggest.log.events import WINDOW_SECONDS
from goaltext import InputError
from goaltext.units import DAY

_MAX_REMEMBERED = 100_000
_RESULTS_OPEN_SECONDS = DAY
_VIEWS_PER_CLIENT = 50
_HOST = re.compile(r"[^\W_][\w.-]*(:\d+)?")
_COMBINED_TIME = re.compile(r"\d\d/\w{3}/\d{4}(?::\d\d){3} [-+]\d{4}")
_SUCCESS = ("200", "206", "304")
_PART_OF_A_PAGE = re.compile(
    r"\.(css|m?js|map|json|xml|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|webmanifest|axd)$"
    r"|^/(api|ajax|wp-json|cdn-cgi)/(?!.*\.html?$)|/(autocomplete|admin-ajax\.php|matomo\.php)$",
    re.IGNORECASE,
)
_IRRELEVANT = "it is neither a search nor a click on a result"
_OTHER_HOST = "it is a search on another host than --site or --search-path names"
_NO_SEARCH = "it came from the search's host, but from no search that the log holds"
_UNDECODED = "the query is not UTF-8; pass its encoding, as in --encoding cp1252"
_ADVICE = (
    "To another host, browsers send only the origin of a referrer. If the search had a host of its "
    "own, import that host's log first and then the site's, each with --search-path as a full URL."
)
NO_REFERRERS = (
    "No request has a results page as its referrer: the log may not record referrers, or a "
    f"Referrer-Policy may have cut them. {_ADVICE}"
)


class AccessReader:
    def __init__(
        self,
        read: Format,
        normaliser: Normaliser,
        deduplicator: Deduplicator,
        options: ImportOptions,
    ) -> None:
        if not normaliser.origin:
            raise InputError(
                "Name the site that an access log is of, as in --site https://uni.example."
            )
        self._normaliser, self._deduplicator, self._options = normaliser, deduplicator, options
        page = options.search_path.partition("?")[0]
        search_url = page if "://" in page else f"{normaliser.origin}/{page}"
        self._host, self._path = _place(search_url)
        self._site = _place(normaliser.origin)[0]
        self._read, self._times = read, Times(options)
        self._hour_seconds = lru_cache(100)(self._times.seconds)
        self._typed = lru_cache(10_000)(self._read_typed)
        self._last_searches: OrderedDict[tuple[int, str, str], Search] = OrderedDict()
        """By visitor, query and scope."""
        self._views: OrderedDict[str, list[tuple[int, Search | None]]] = OrderedDict()
        """For each client that has searched: when it saw results, or another page of that host."""

    def events(self, lines: Iterable[str], summary: ImportSummary) -> Iterator[RowEvents]:
        numbered = (line for line in enumerate(lines, 1) if not line[1].isspace())
        yield from summary.take(numbered, self._row_events)
        if summary.taken or _UNDECODED in summary.skipped:
            return
        if _NO_SEARCH in summary.skipped and self._is_elsewhere(None):
            raise InputError(f"{summary.source} has no searches. {_ADVICE} Nothing was imported.")
        summary.check_understood()
        if _IRRELEVANT in summary.skipped:
            raise InputError(
                f"{summary.source} has no person's request for /{self._path}?"
                f"{self._options.parameter}=…. Name the old search page with --search-path "
                "and --parameter. Nothing was imported."
            )

    def _row_events(self, numbered: tuple[int, str]) -> RowEvents:
        request = self._read(numbered[1])
        if not (request and _is_page_view(request)):
            raise Skip(_IRRELEVANT)
        path, _, parameters = request.target.partition("?")
        is_search_page = path.strip("/") == self._path
        if is_search_page and (typed := self._typed(parameters)) is not None:
            self._check_host(request.host)
            return self._search(request, typed, WINDOW_SECONDS), None
        if is_search_page or _PART_OF_A_PAGE.search(path):
            raise Skip(_IRRELEVANT)
        if typed := self._referring_query(request.referrer):
            search = self._search(request, typed, _RESULTS_OPEN_SECONDS)
        else:
            search = self._search_before(request)
        url = self._normaliser.url(self._clicked_url(request.host, request.target))
        return search, Click(search.id, self._seconds(request.time), url)

    def _search_before(self, request: Request) -> Search:
        """For a referrer that is only the search host's origin: the client's last search."""
        client = self._client(request)
        if not self._is_elsewhere(request.host):
            if client in self._views:
                self._note_view(client, self._seconds(request.time), None)
            raise Skip(_IRRELEVANT)
        if _place(request.referrer) != (self._host, ""):
            raise Skip(_IRRELEVANT)
        check_person(request.agent)
        time, visitor = self._seconds(request.time), self._normaliser.visitor(client)
        logged = [(search.time, search) for search in self._deduplicator.around(visitor, time)]
        views = [view for view in [*logged, *self._views.get(client, ())] if view[0] <= time]
        seen, search = sorted(views, key=itemgetter(0))[-1] if views else (0, None)
        if not search or time - seen >= WINDOW_SECONDS:
            raise Skip(_NO_SEARCH)
        return search

    def _note_view(self, client: str, time: int, search: Search | None) -> None:
        earlier = self._views.pop(client, [])[-_VIEWS_PER_CLIENT:]
        self._views[client] = [*earlier, (time, search)]
        if len(self._views) > _MAX_REMEMBERED:
            self._views.popitem(last=False)

    def _is_elsewhere(self, host: str | None) -> bool:
        """Whether a request was to another host than the search's. Without one it is the site's."""
        requested = host if host and _HOST.fullmatch(host) else self._site
        return _bare_host(requested) != _bare_host(self._host)

    def _check_host(self, host: str | None) -> None:
        """One server's log may hold the searches of other sites, an intranet's among them."""
        if host and _HOST.fullmatch(host) and self._is_elsewhere(host):
            raise Skip(_OTHER_HOST)

    def _referring_query(self, referrer: str) -> str | None:
        """The query, if `referrer` is the search page. Other engines have a /search?q= too."""
        page, _, parameters = referrer.partition("?")
        is_search_page = parameters and _place(page) == (self._host, self._path)
        return self._typed(parameters) if is_search_page else None

    def _read_typed(self, parameters: str) -> str | None:
        for pair in parameters.split("&"):
            name, _, value = pair.partition("=")
            if value and unquote_plus(name) == self._options.parameter:
                return self._decoded(value)
        return None

    def _decoded(self, value: str) -> str:
        """A form on an old page sends that page's encoding, and all else sends UTF-8."""
        for encoding in ("utf-8", self._options.encoding or "utf-8"):
            with suppress(UnicodeError):
                return unquote_plus(value, encoding, "strict")
        raise Skip(_UNDECODED)

    def _seconds(self, time: str) -> int:
        """A date such as 13/Apr/2026:12:34:56 +0000 is slow to read, so each hour is read once."""
        if not _COMBINED_TIME.fullmatch(time):
            return self._times.seconds(time)
        hour, minutes, seconds = f"{time[:14]}:00{time[20:]}", int(time[15:17]), int(time[18:20])
        return self._hour_seconds(hour) + 60 * minutes + seconds

    def _search(self, request: Request, typed: str, within: int) -> Search:
        """The visitor's same search `within` so many seconds, as in paging, or else a new one."""
        check_person(request.agent)
        client, time = self._client(request), self._seconds(request.time)
        key = self._normaliser.visitor(client), *self._normaliser.query(typed)
        search = self._last_searches.pop(key, None)
        if not search or abs(time - search.time) >= within:
            search = self._normaliser.search(time, client, typed)
            search = self._deduplicator.same_as(search) or search
        self._last_searches[key] = search
        if len(self._last_searches) > _MAX_REMEMBERED:
            self._last_searches.popitem(last=False)
        self._note_view(client, time, search)
        return search

    def _client(self, request: Request) -> str:
        return client_address(request.address, request.forwarded, self._options.trusted_proxies)

    def _clicked_url(self, host: str | None, target: str) -> str:
        """Some formats name each request's host, as uni.example or uni.example:443."""
        if not host or "." not in host:
            return target
        scheme = str(self._normaliser.origin).partition(":")[0]
        return f"{scheme}://{host.removesuffix(':80').removesuffix(':443')}{target}"


def _is_page_view(request: Request) -> bool:
    return request.method == "GET" and request.status in _SUCCESS and request.target.startswith("/")


def _bare_host(host: str) -> str:
    """Without its port, since behind a proxy the server's is not the public one."""
    return host.lower().partition(":")[0].removeprefix("www.")


def _place(url: str) -> tuple[str, str]:
    """The host and path, in a form that ignores `www.` and slashes at the ends."""
    host, _, path = url.partition("://")[2].partition("/")
    return host.lower().removeprefix("www."), path.strip("/")
