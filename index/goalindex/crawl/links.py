"""From links as a page writes them to canonical URLs, and the anchor texts that they give."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from urllib.parse import urljoin

from goalindex.crawl.records import Links
from goalindex.sources.document import Document
from goaltext import InputError, canonical_url

MAX_LINKS_PER_PAGE = 20_000
MAX_ANCHORS = 10

_MAX_ANCHOR_CHARACTERS = 100
_SAYS_NOTHING = re.compile(
    r"\W*((click |see )?here|(read |learn |see |find out )?more|next|prev(ious)?|up|back|top|home"
    r"|link|this( page| link)?|download|pdf|\d+|https?://\S+)?\W*",
    re.IGNORECASE,
)
_PLAIN_PATH = re.compile(r"[\w./]")


def links_of(document: Document, url: str) -> Links:
    base = base_of(document, url)
    # A site's menus repeat on every page, so most links have been resolved before.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    links: dict[str, str] = {}
    for written, text in list(document.links.items())[:MAX_LINKS_PER_PAGE]:
        start = "" if written.startswith(("http://", "https://")) else folder
        target = resolve(start if _PLAIN_PATH.match(written) else base, written)
        if target and target != url and not links.get(target):
            links[target] = text if _describes(text) else ""
    return links


def base_of(document: Document, url: str) -> str:
    return (document.base and resolve(url, document.base)) or url


@lru_cache(50_000)
def resolve(base: str, written: str) -> str | None:
    """The canonical URL of a link, or None for mailto: and anything else that is no web page."""
    try:
        return canonical_url(urljoin(base, written))
    except (InputError, ValueError):
        return None


def _describes(text: str) -> bool:
    return 0 < len(text) <= _MAX_ANCHOR_CHARACTERS and not _SAYS_NOTHING.fullmatch(text)


class Anchors:
    """What pages call the URLs that they link to."""

    def __init__(self) -> None:
        self._texts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, links: Links) -> None:
        for target, text in links.items():
            if text:
                self._texts[target][text] += 1

    def move(self, alias: str, url: str) -> None:
        if alias in self._texts:
            self._texts[url].update(self._texts.pop(alias))

    def of(self, url: str) -> tuple[str, ...]:
        """The commonest texts, in an order that does not depend on the crawl's."""
        texts = self._texts.get(url, Counter())
        return tuple(sorted(sorted(texts, key=lambda text: (-texts[text], text))[:MAX_ANCHORS]))
