"""Visiting the URLs of one host: as its robots.txt allows, and until it stops answering."""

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
from goalindex.crawl.reasons import Code, Reason
from goalindex.crawl.response import Visit, is_wanted, read_response
from goalindex.crawl.robots import Robots
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.similarity import is_near_duplicate, quotes_its_path, says_not_found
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
        self, url: str, earlier: UrlRecord | None, indexed: bool, loop: Collection[str] = ()
    ) -> Visit | None:
        """Fetch and read `url`. None means that it has not changed since the `earlier` record.

        Redirects are followed only if they lead back to `url`, at once or through `loop`.
        """
        try:
            download = self._fetch(url, _conditional_headers(earlier), loop)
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

    def _fetch(self, url: str, conditions: Mapping[str, str], loop: Collection[str]) -> Download:
        for step in (url, *loop):
            self._robots.check_allowed(step)
        try:
            download = self._get_page(url, conditions, loop)
        except FetchFailed:
            self._count_failure()
            raise
        self._failures = 0
        if download.response.status_code == 304 and not conditions:
            raise FetchFailed(Reason(Code.UNASKED_304))
        return download

    def _get_page(self, url: str, conditions: Mapping[str, str], loop: Collection[str]) -> Download:
        """Cookies last for this one URL, so that a link such as /lang?to=de changes no other."""
        self._fetcher.forget_cookies()
        address, limit = url, self._settings.crawl_max_megabytes
        for _ in range(1 + _SELF_REDIRECTS + len(loop)):
            download = self._fetcher.get(address, limit, conditions, is_wanted)
            if resolve(url, address) == url:
                download_of_url = download
            # A redirect that only adds a session id or sets a cookie leads to the same page.
            location = download.response.next_request
            if not location or resolve(url, address := str(location.url)) not in (url, *loop):
                return download_of_url
        raise Unusable(Reason(Code.REDIRECT_LOOP if loop else Code.SELF_REDIRECT))

    def _is_soft_404(self, page: Page, indexed: bool) -> bool:
        """A page that says "not found" and quotes its own path is one.

        If it does only one of these, it must resemble the host's answer to a made-up URL. For an
        indexed page a quoted path alone is not enough: an outage notice may quote paths too.
        """
        if page.type != "html" or page.url == self._site.url:
            return False
        says, quotes = says_not_found(page), quotes_its_path(page)
        if says and quotes:
            return True
        if not (says or (quotes and not indexed)):
            return False
        return self._not_found_page is not None and is_near_duplicate(page, self._not_found_page)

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
