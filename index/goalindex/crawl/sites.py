"""The sites to crawl, and which URLs belong to them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from goalindex.crawl.reasons import Code, Reason, SiteProblem
from goaltext import InputError, canonical_url
from goaltext.urls import host_and_path, matches

_MAX_SEGMENT_REPEATS = 3
_NOT_A_PAGE = re.compile(
    r"\.(css|mjs|png|jpe?g|gif|svg|ico|webp|avif|bmp|tiff?|mp[34]|mov|avi|webm|ogg|wav|zip|t?gz"
    r"|bz2|xz|7z|rar|tar|exe|msi|dmg|iso|deb|rpm|woff2?|[ot]tf|doc|xls|ppt|od[tsp]|ics)$",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"/[^/]*\.[a-z]\w{1,4}$", re.IGNORECASE)


@dataclass
class CrawlSite:
    """Everything on the start page's host, in its folder or below."""

    url: str
    """The start page."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    round: int = 0
    """The number of its latest crawl. A resumed crawl keeps its number."""
    interrupted: bool = False
    crawled: int | None = None
    """When a crawl last reached it and came to an end."""
    problems: tuple[SiteProblem, ...] = ()

    @property
    def fault(self) -> SiteProblem | None:
        """Set if the site is dead or its last crawl is held."""
        return next((problem for problem in self.problems if problem.is_fault), None)

    @cached_property
    def host(self) -> str:
        return host_and_path(self.url)[0]

    @cached_property
    def folder(self) -> str:
        return _FILE_NAME.sub("", host_and_path(self.url)[1]).rstrip("/") + "/"

    def refusal(self, url: str) -> Reason | None:
        """Why a URL on this site is not to be fetched, if it is not."""
        if url == self.url:
            return None
        if excluding := next((p for p in self.exclude if matches(p, url)), None):
            return Reason(Code.EXCLUDED, excluding)
        if self.include and not any(matches(pattern, url) for pattern in self.include):
            return Reason(Code.NOT_INCLUDED)
        path = host_and_path(url)[1]
        if _NOT_A_PAGE.search(path):
            return Reason(Code.FILE_EXTENSION)
        if max(Counter(path.split("/")).values()) > _MAX_SEGMENT_REPEATS:
            return Reason(Code.REPEATING_PATH)
        return None


class Sites:
    def __init__(self, sites: Iterable[CrawlSite]) -> None:
        self._by_host: dict[str, list[CrawlSite]] = {}
        for site in sorted(sites, key=lambda site: -len(site.folder)):
            self._by_host.setdefault(site.host, []).append(site)

    def of(self, url: str) -> CrawlSite | None:
        """The narrowest site that holds `url`."""
        host, path = host_and_path(url)
        holding = (s for s in self._by_host.get(host, ()) if f"{path}/".startswith(s.folder))
        return next(holding, None)

    def refusal(self, url: str) -> Reason | None:
        site = self.of(url)
        return site.refusal(url) if site else Reason(Code.OUTSIDE)

    def trusts_canonical(self, url: str, canonical: str) -> bool:
        """False for a canonical link to the page itself, to the home page, or outside the sites."""
        site, path = self.of(canonical), host_and_path(canonical)[1]
        # A common mistake in templates names the home page on every page.
        to_home = site and path == site.folder and path != host_and_path(url)[1]
        return bool(site and canonical != url and not to_home)


def start_url(typed: str) -> str:
    return canonical_url(typed if "://" in typed else f"https://{typed}")


@lru_cache(50_000)
def resolve(base: str, written: str) -> str | None:
    """The canonical URL of a link, or None for mailto: and anything else that is no web page."""
    try:
        return canonical_url(written, base)
    except InputError:
        return None
