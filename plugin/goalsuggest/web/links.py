"""The links on a results page: how each is written, and how it is read when it is followed."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, quote_plus, urljoin, urlsplit

from goalsuggest.log.events import Origin
from goalsuggest.web.signing import Signer

_VIA = {origin.name.lower(): origin for origin in Origin}


class Links(NamedTuple):
    """Where links lead. Without a signer, result links are direct and nothing is tracked."""

    results: str = "/search?q="
    """The results page's URL, up to the query."""
    redirect: str = "/click"
    signer: Signer | None = None

    def to_results(self, query: str, via: str = "") -> str:
        url = self.results + quote_plus(query, safe=":/")
        return f"{url}&via={via}" if via else url

    def to_page(self, url: str, search: int, position: int | None) -> str:
        """A link to `url` that logs the click. It is dead unless `url` is a web address."""
        target = url if url.startswith(("https://", "http://")) else self._local(url)
        if target is None or self.signer is None:
            return target or "#"
        page = "" if url == target else url
        facts = f"{search}.{'' if position is None else position}"
        token = self.signer.seal(facts, _subject(target, page))
        link = f"{self.redirect}?to={quote(target, safe=':/')}&token={token}"
        return f"{link}&page={quote(page)}" if page else link

    def via(self, origin: Origin, parent: int = 0, visitor: int = 0) -> str:
        """What a link says of its own origin. Only this visitor can claim this parent."""
        name = origin.name.lower() if origin else ""
        if self.signer and parent:
            return self.signer.seal(f"{name}.{parent}", str(visitor))
        return name

    def _local(self, url: str) -> str | None:
        # A host's relative link stays relative. Were the Host header part of what is signed,
        # anyone could have a redirect to their own host signed.
        try:
            target = urljoin(urlsplit(self.results).path, url)
            return target if urlsplit(target).scheme in ("", "http", "https") else None
        except ValueError:
            return None


class ClickedLink(NamedTuple):
    target: str
    page: str
    """The target as the host wrote it, which may be relative to the results page."""
    search: int
    position: int | None


def read_click(signer: Signer, parameters: Mapping[str, str]) -> ClickedLink | None:
    """What a link to a page says, or None unless it is one that we wrote."""
    target, page = parameters.get("to", ""), parameters.get("page", "")
    facts = signer.unseal(parameters.get("token", ""), _subject(target, page))
    search, _, position = (facts or "").partition(".")
    if not search.isdigit():
        return None
    return ClickedLink(target, page or target, int(search), int(position) if position else None)


def _subject(target: str, page: str) -> str:
    return f"{target}\0{page}" if page else target


def read_via(signer: Signer, via: str, visitor: int) -> tuple[Origin, int | None]:
    """A search's origin and parent. A link passed on to someone else keeps only its origin."""
    origin = _VIA.get(via.partition(".")[0], Origin.TYPED)
    facts = signer.unseal(via, str(visitor)) if origin else None
    return origin, int(facts.partition(".")[2]) if facts else None
