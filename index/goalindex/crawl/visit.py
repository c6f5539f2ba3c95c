"""Visiting one URL: fetching it, and reading its page, links and directives from the response."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from ssl import SSLContext

import httpx

from goalindex.crawl.fetch import Download, Fetcher, FetchFailed, HostDown, Unusable, http_time
from goalindex.crawl.reasons import NO_REASON, Code, Reason
from goalindex.crawl.robots import Robots
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import resolve
from goalindex.crawl.state import Links, UrlRecord, UrlState
from goalindex.pages import Page
from goalindex.sources.dates import first_date
from goalindex.sources.document import Document
from goalindex.sources.formats import MEDIA_TYPES
from goalindex.sources.html import ROBOT_NAME, robot_rules
from goalindex.sources.workers import extract
from goaltext import InputError

MAX_LINKS_PER_PAGE = 20_000

_FAILURES_BEFORE_PROBE = 5
_JUST_NOW_SECONDS = 60
_INDEXED_TYPES = ("text/html", "application/xhtml+xml", "application/pdf")
_UNTYPED = ("", "application/octet-stream", "application/x-pdf")
# `googlebot: noindex` speaks to one crawler; `max-snippet: 20` is an instruction with a value.
_ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.IGNORECASE)
_MAX_ANCHOR_CHARACTERS = 100
_GENERIC_ANCHOR = re.compile(
    r"\W*((click |see )?here|(read |learn |see |find out )?more|next|prev(ious)?|up|back|top|home"
    r"|link|this( page| link)?|download|pdf|\d+|https?://\S+)?\W*",
    re.IGNORECASE,
)
_PLAIN_PATH = re.compile(r"[\w./]")


@dataclass(frozen=True, slots=True)
class Visit:
    state: UrlState
    reason: Reason = NO_REASON
    target: str = ""
    """Where it redirects or, for a page, what it names as its canonical URL."""
    page: Page | None = None
    links: Links = field(default_factory=dict)
    etag: str = ""
    modified: str = ""


class Host:
    """One host for the length of one crawl. Only one thread uses it at a time."""

    def __init__(self, start: str, settings: CrawlSettings, tls: SSLContext) -> None:
        self._start, self._settings = start, settings
        self._fetcher = Fetcher(settings, tls)
        self._robots = Robots(start, self._fetcher)
        self._failures = 0

    def visit(self, url: str, earlier: UrlRecord | None) -> Visit | None:
        """Fetch and read `url`. None means that it has not changed since the `earlier` record."""
        try:
            download = self._fetch(url, _conditional_headers(earlier))
        except Unusable as error:
            disallowed = error.reason.code == Code.DISALLOWED
            return Visit(UrlState.WITHDRAWN if disallowed else UrlState.MISSING, error.reason)
        return _read_response(url, download, self._settings)

    def sitemap_urls(self, start: str) -> tuple[list[str], dict[str, Reason]]:
        return self._robots.sitemap_urls(start, self._settings.crawl_max_pages)

    def close(self) -> None:
        self._fetcher.close()

    def _fetch(self, url: str, conditions: Mapping[str, str]) -> Download:
        self._robots.check_allowed(url)
        try:
            download = self._get_page(url, conditions)
        except FetchFailed:
            self._count_failure()
            raise
        self._failures = 0
        if download.response.status_code == 304 and not conditions:
            raise FetchFailed(Reason(Code.UNASKED_304))
        return download

    def _get_page(self, url: str, conditions: Mapping[str, str]) -> Download:
        address, limit = url, self._settings.crawl_max_megabytes
        for _ in range(3):
            download = self._fetcher.get(address, limit, conditions, _is_indexable)
            location = download.response.next_request
            # A redirect that only adds a session id or sets a cookie leads to the same page.
            if not location or resolve(url, str(location.url)) != url:
                return download
            address = str(location.url)
        raise Unusable(Reason(Code.SELF_REDIRECT))

    def _count_failure(self) -> None:
        """After several failures in a row, see whether anything on the host still answers."""
        self._failures += 1
        if self._failures % _FAILURES_BEFORE_PROBE == 0:
            try:
                self._fetcher.get(self._start, 0, wanted=lambda _: False)
            except FetchFailed as error:
                raise HostDown(error.reason) from error


def _conditional_headers(earlier: UrlRecord | None) -> dict[str, str]:
    if not earlier:
        return {}
    headers = {"If-None-Match": earlier.etag, "If-Modified-Since": earlier.modified}
    return {name: value for name, value in headers.items() if value}


def _is_indexable(response: httpx.Response) -> bool:
    return _media_type(response) in _INDEXED_TYPES


def _read_response(url: str, download: Download, settings: CrawlSettings) -> Visit | None:
    """None means that nothing has changed since the last visit."""
    response, status = download.response, download.response.status_code
    if status == 304:
        noindex = "noindex" in _header_rules(response)
        return Visit(UrlState.WITHDRAWN, Reason(Code.NOINDEX)) if noindex else None
    if response.has_redirect_location:
        return _redirect(resolve(url, response.headers["location"]))
    if status not in (200, 203):
        state = UrlState.WITHDRAWN if status == 410 else UrlState.MISSING
        return Visit(state, Reason(Code.STATUS, str(status)))
    if not _is_indexable(response):
        kind = _printable(_media_type(response))[:60]
        return Visit(UrlState.MISSING, Reason(Code.MEDIA_TYPE, kind))
    try:
        document = extract(
            download.content,
            MEDIA_TYPES[_media_type(response)],
            response.charset_encoding,
            settings.crawl_timeout_seconds,
        )
    except InputError as error:
        visit = Visit(UrlState.MISSING, Reason(Code.UNREADABLE, _printable(str(error))))
    else:
        visit = _read_document(url, document, response, settings.url_labels)
    etag, modified = (_printable(response.headers.get(n, "")) for n in ("etag", "last-modified"))
    return replace(visit, etag=etag, modified=modified)


def _read_document(
    url: str, document: Document, response: httpx.Response, url_labels: Sequence[str]
) -> Visit:
    base, rules = _base_of(document, url), document.robots | _header_rules(response)
    if document.refresh and (target := resolve(base, document.refresh)) != url:
        return _redirect(target)
    links = {} if "nofollow" in rules else _links_of(document, url)
    if "noindex" in rules:
        return Visit(UrlState.WITHDRAWN, Reason(Code.NOINDEX), links=links)
    if not (document.title or document.body):
        return Visit(UrlState.MISSING, Reason(Code.NO_TEXT), links=links)
    named = document.canonical or response.links.get("canonical", {}).get("url")
    canonical = (named and resolve(base, named)) or ""
    page = replace(
        document,
        language=document.language or response.headers.get("content-language", ""),
        date=document.date or _last_modified(response),
    ).page(url, url_labels)
    return Visit(UrlState.PAGE, target=canonical, page=page, links=links)


def _last_modified(response: httpx.Response) -> date | None:
    """A page that is made for each request claims to have changed just now, which says nothing."""
    modified, now = (http_time(response.headers.get(n, "")) for n in ("last-modified", "date"))
    if modified and modified < (now or time.time()) - _JUST_NOW_SECONDS:
        return first_date(response.headers["last-modified"])
    return None


def _links_of(document: Document, url: str) -> Links:
    base = _base_of(document, url)
    # Resolving against the folder, not the page, lets a site's menus hit the cache of `resolve`.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    links: dict[str, str] = {}
    for written, text in list(document.links.items())[:MAX_LINKS_PER_PAGE]:
        start = "" if written.startswith(("http://", "https://")) else folder
        target = resolve(start if _PLAIN_PATH.match(written) else base, written)
        if target and target != url and not links.get(target):
            links[target] = text if _is_descriptive(text) else ""
    return links


def _base_of(document: Document, url: str) -> str:
    return (document.base and resolve(url, document.base)) or url


def _is_descriptive(text: str) -> bool:
    return 0 < len(text) <= _MAX_ANCHOR_CHARACTERS and not _GENERIC_ANCHOR.fullmatch(text)


def _redirect(target: str | None) -> Visit:
    if not target:
        return Visit(UrlState.MISSING, Reason(Code.BAD_REDIRECT))
    return Visit(UrlState.REDIRECT, Reason(Code.REDIRECT, target), target)


def _media_type(response: httpx.Response) -> str:
    declared = str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()
    if declared not in _UNTYPED:
        return declared
    return "application/pdf" if response.url.path.lower().endswith(".pdf") else "text/html"


def _header_rules(response: httpx.Response) -> frozenset[str]:
    lists = []
    for value in response.headers.get_list("x-robots-tag"):
        addressed = _ADDRESSED.match(value)
        if not addressed or addressed[1].lower() == ROBOT_NAME:
            lists.append(addressed[2] if addressed else value)
    return robot_rules(lists)


def _printable(text: str) -> str:
    """What a server sent, fit to store, to print and to send back in a header."""
    return re.sub(r"[^ -~]", "", text)[:500]
