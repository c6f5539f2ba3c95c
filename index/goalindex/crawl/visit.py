"""Visiting the URLs of one host: within its robots.txt, and no longer than it answers."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from secrets import token_hex
from ssl import SSLContext

from goalindex.crawl.fetch import (
    Download,
    Fetcher,
    FetchError,
    FetchFailed,
    HostDown,
    Unusable,
)
from goalindex.crawl.likeness import is_alike, quotes_its_path, says_not_found
from goalindex.crawl.reasons import Code, Reason
from goalindex.crawl.response import Visit, is_wanted, read_response
from goalindex.crawl.robots import Robots
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import CrawlSite, resolve
from goalindex.crawl.state import UrlRecord, UrlState
from goalindex.pages import Page
from goaltext import canonical_url

_FAILURES_BEFORE_PROBE = 5
_SELF_REDIRECTS = 2


class Host:
    """One host for the length of one crawl. Only one thread uses it at a time."""

    def __init__(self, site: CrawlSite, settings: CrawlSettings, tls: SSLContext) -> None:
        """`site` is any on the host."""
        self._site, self._settings = site, settings
        self._fetcher = Fetcher(site.url, settings, tls)
        self._robots = Robots(site.url, self._fetcher)
        self._failures = 0

    def visit(
        self, url: str, earlier: UrlRecord | None, indexed: bool, circle: Collection[str] = ()
    ) -> Visit | None:
        """Fetch and read `url`. None means that it has not changed since the `earlier` record.

        Redirects are followed only if they lead back to `url`, at once or through `circle`.
        """
        try:
            download = self._fetch(url, _conditional_headers(earlier), circle)
        except Unusable as error:
            disallowed = error.reason.code == Code.DISALLOWED
            return Visit(UrlState.WITHDRAWN if disallowed else UrlState.MISSING, error.reason)
        visit = read_response(url, download, self._settings)
        if visit and visit.page and self._is_soft_404(visit.page, indexed):
            return Visit(UrlState.MISSING, Reason(Code.SOFT_404))
        return visit

    def sitemap_urls(self, start: str) -> tuple[list[str], dict[str, Reason]]:
        return self._robots.sitemap_urls(start, self._settings.crawl_max_pages)

    def close(self) -> None:
        self._fetcher.close()

    def _fetch(self, url: str, conditions: Mapping[str, str], circle: Collection[str]) -> Download:
        for step in (url, *circle):
            self._robots.check_allowed(step)
        try:
            download = self._get_page(url, conditions, circle)
        except FetchFailed:
            self._count_failure()
            raise
        self._failures = 0
        if download.response.status_code == 304 and not conditions:
            raise FetchFailed(Reason(Code.UNASKED_304))
        return download

    def _get_page(
        self, url: str, conditions: Mapping[str, str], circle: Collection[str]
    ) -> Download:
        """Cookies last for this one URL, so that a link such as /lang?to=de changes no other."""
        self._fetcher.forget_cookies()
        address, limit = url, self._settings.crawl_max_megabytes
        for _ in range(1 + _SELF_REDIRECTS + len(circle)):
            download = self._fetcher.get(address, limit, conditions, is_wanted)
            if resolve(url, address) == url:
                own = download
            # A redirect that only adds a session id or sets a cookie leads to the same page.
            location = download.response.next_request
            if not location or resolve(url, address := str(location.url)) not in (url, *circle):
                return own
        raise Unusable(Reason(Code.REDIRECT_LOOP if circle else Code.SELF_REDIRECT))

    def _is_soft_404(self, page: Page, indexed: bool) -> bool:
        """Either sign raises a suspicion, which the other or a made-up URL must confirm.

        For a page in the index a quoted path is no sign: a site in trouble quotes paths too.
        """
        if page.type != "html" or page.url == self._site.url:
            return False
        says, quotes = says_not_found(page), quotes_its_path(page)
        if says and quotes:
            return True
        suspect = says or (quotes and not indexed)
        return bool(suspect and self._not_found_page and is_alike(page, self._not_found_page))

    @cached_property
    def _not_found_page(self) -> Page | None:
        """What the host shows at a URL that cannot exist, if it shows a page."""
        url = canonical_url(f"{self._site.folder}{token_hex(6)}", self._site.url)
        with suppress(FetchError):
            visit = read_response(url, self._fetch(url, {}, ()), self._settings)
            return visit.page if visit else None
        return None

    def _count_failure(self) -> None:
        """After several failures in a row, see whether anything on the host still answers."""
        self._failures += 1
        if self._failures % _FAILURES_BEFORE_PROBE == 0:
            try:
                self._fetcher.get(self._site.url, 0, wanted=lambda *_: False)
            except FetchFailed as error:
                raise HostDown(error.reason) from error


def _conditional_headers(earlier: UrlRecord | None) -> dict[str, str]:
    if not earlier:
        return {}
    headers = {"If-None-Match": earlier.etag, "If-Modified-Since": earlier.modified}
    return {name: value for name, value in headers.items() if value}
