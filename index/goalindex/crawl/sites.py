"""The sites to crawl, and which URLs belong to them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from urllib.parse import unquote

from goaltext import canonical_url
from goaltext.urls import host_and_path

OUTSIDE = "it is outside the sites that are crawled"

_MAX_SEGMENT_REPEATS = 3
_NOT_A_PAGE = re.compile(
    r"\.(css|mjs|png|jpe?g|gif|svg|ico|webp|avif|bmp|tiff?|mp[34]|mov|avi|webm|ogg|wav|zip|t?gz"
    r"|bz2|xz|7z|rar|tar|exe|msi|dmg|iso|deb|rpm|woff2?|[ot]tf|docx?|xlsx?|pptx?|od[tsp]|ics)$",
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
    """Crawls begun. One that is resumed keeps its number."""
    interrupted: bool = False
    crawled: int | None = None
    """When a crawl last reached it and came to an end."""
    warnings: tuple[str, ...] = ()

    @cached_property
    def host(self) -> str:
        return host_and_path(self.url)[0]

    @cached_property
    def folder(self) -> str:
        return _FILE_NAME.sub("", host_and_path(self.url)[1]).rstrip("/") + "/"

    def refusal(self, url: str) -> str | None:
        """Why a URL on this site is not to be fetched, if it is not."""
        if url == self.url:
            return None
        if excluding := next((p for p in self.exclude if _matches(p, url)), None):
            return f"it matches the exclude pattern {excluding}"
        if self.include and not any(_matches(pattern, url) for pattern in self.include):
            return "it matches no include pattern"
        path = host_and_path(url)[1]
        if _NOT_A_PAGE.search(path):
            return "by its name, it is neither HTML nor PDF"
        if max(Counter(path.split("/")).values()) > _MAX_SEGMENT_REPEATS:
            return "its path repeats itself, as an endless chain of links does"
        return None


class FaultKind(StrEnum):
    DEAD = "dead"
    WITHDRAWAL = "withdrawal"
    NOTICE = "notice"


@dataclass(frozen=True)
class Fault:
    """Why a site's last crawl did not bring its pages up to date."""

    url: str
    """The site's."""
    kind: FaultKind
    message: str
    crawls: int = 1
    """How many crawls in a row were held for this kind of change."""

    @property
    def is_hold(self) -> bool:
        return self.kind != FaultKind.DEAD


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


def start_url(typed: str) -> str:
    return canonical_url(typed if "://" in typed else f"https://{typed}")


def _matches(pattern: str, url: str) -> bool:
    """A pattern matches any part of a URL. `*` stands for anything, and a last `$` for its end."""
    text, position = f"{unquote(url)}$", 0
    for part in unquote(pattern).split("*"):
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True
