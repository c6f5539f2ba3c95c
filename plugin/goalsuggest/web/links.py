"""The links and the form of a results page: how each is written, and read when it is followed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from hmac import compare_digest
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, quote_plus, urljoin, urlsplit

from goalsuggest.log import Origin
from goalsuggest.types import Advice, Kind
from goaltext import Query, parse

if TYPE_CHECKING:
    from werkzeug.datastructures import MultiDict

_ORIGINS = {origin.name.lower(): origin for origin in Origin}
_RESERVED = re.compile(r"[^A-Za-z0-9_.~:/-]+")
_quote = lru_cache(maxsize=256)(quote)


class Signer:
    """Signs with keyed BLAKE2, which takes a microsecond for each of a page's dozen links."""

    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=12, person=b"links")

    def sign(self, payload: str, context: str) -> str:
        """A token that holds `payload`. The signature also covers `context`, which it omits."""
        digest = self._keyed.copy()
        digest.update(f"{payload}\n{context}".encode(errors="replace"))
        return f"{payload}.{digest.hexdigest()}"

    def verify(self, token: str, context: str) -> str | None:
        """The token's payload, or None if the token or the context was altered."""
        payload = token.rpartition(".")[0]
        genuine = token.isascii() and compare_digest(token, self.sign(payload, context))
        return payload if genuine and "\n" not in payload else None


class Links(NamedTuple):
    """Writes a page's links. Without a signer, result links are direct and nothing is logged."""

    results: str = "/search?q="
    """The results page's URL, up to the query."""
    redirect: str = "/click"
    signer: Signer | None = None
    cross_origin: bool = False
    """Whether a script on another site asked, which may not have sent the admin's sign-in."""

    def to_results(self, query: str, via: str = "") -> str:
        url = self.results + query_parameter(query)
        return f"{url}&via={via}" if via else url

    def to_page(self, url: str, search: int, position: int | None, fragment: str = "") -> str:
        """A link to `url` that logs the click, or "#" if `url` is no web address."""
        target = url if url.startswith(("https://", "http://")) else self._resolve(url)
        target = f"{target}#{fragment}" if target and fragment else target
        if target is None or self.signer is None:
            return target or "#"
        page = "" if url == target else url
        payload = f"{search}.{'' if position is None else position}{'x' * self.cross_origin}"
        token = self.signer.sign(payload, _click_context(target, page))
        link = f"{self.redirect}?to={as_parameter(target)}&token={token}"
        return f"{link}&page={as_parameter(page)}" if page else link

    def via(self, origin: Origin, parent: int = 0, visitor: int = 0) -> str:
        """The `via` parameter: the next search's origin, and its parent signed for one visitor."""
        name = origin.name.lower() if origin else ""
        if self.signer and parent:
            return self.signer.sign(f"{name}.{parent}", str(visitor))
        return name

    def _resolve(self, url: str) -> str | None:
        # Against the path alone. With the Host header in the target, anyone could have a
        # redirect to their own host signed.
        try:
            target = urljoin(urlsplit(self.results).path, url)
            return target if urlsplit(target).scheme in ("", "http", "https") else None
        except ValueError:
            return None


class SuggestionLink(NamedTuple):
    query: str
    kind: Kind
    url: str
    text: str
    """The query without its scope."""
    scope: str
    """The scope, if it differs from the searcher's own."""


@dataclass(frozen=True, slots=True)
class ShownSearch:
    """A search as its page shows it: the advice, with links that tell the log what came next."""

    query: Query
    advice: Advice = field(default_factory=Advice)
    links: Links = field(default_factory=Links)
    id: int = 0
    """The search's id in the log, or 0 if it was not logged."""
    visitor: int = 0
    origin: Origin = Origin.TYPED

    def click_url(self, url: str, position: int | None = None, fragment: str = "") -> str:
        """The link for a result. `position` is its rank from 1, or 0 for the destination.

        It leads on to any `fragment`, and the click still counts for the page.
        """
        if position == 0 and self.advice.destination_is_pinned:
            url, _, fragment = url.partition("#")
        return self.links.to_page(url, self.id, position, fragment)

    def suggestions(self) -> list[SuggestionLink]:
        via = self.links.via(Origin.SUGGESTION, self.id, self.visitor)
        own_scope = f" {self.query.scope}" if self.query.scope else ""
        shown = []
        for suggestion in self.advice.suggestions:
            text, prefix, site = suggestion.query.removesuffix(own_scope).partition(" site:")
            url = self.links.to_results(suggestion.query, via)
            shown.append(
                SuggestionLink(suggestion.query, suggestion.kind, url, text, prefix + site)
            )
        return shown

    def suggestions_by_kind(self) -> dict[Kind, list[SuggestionLink]]:
        kinds: dict[Kind, list[SuggestionLink]] = {}
        for suggestion in self.suggestions():
            kinds.setdefault(suggestion.kind, []).append(suggestion)
        return kinds

    def correction_url(self, corrected: str) -> str:
        via = self.links.via(Origin.CORRECTION, self.id, self.visitor)
        return self.links.to_results(corrected, via)


class ClickedLink(NamedTuple):
    target: str
    page: str
    """The target as the host wrote it, which may be relative to the results page."""
    search: int
    position: int | None
    cross_origin: bool


def read_click(signer: Signer, parameters: Mapping[str, str]) -> ClickedLink | None:
    """What a link from `Links.to_page` holds, or None if we did not write it."""
    target, page = parameters.get("to", ""), parameters.get("page", "")
    payload = signer.verify(parameters.get("token", ""), _click_context(target, page))
    search, _, position = (payload or "").partition(".")
    if not search.isdigit():
        return None
    rank = position.removesuffix("x")
    return ClickedLink(
        target, page or target, int(search), int(rank) if rank else None, rank != position
    )


def read_via(signer: Signer, via: str, visitor: int) -> tuple[Origin, int | None]:
    """A search's origin and parent. A link passed on to someone else keeps only its origin."""
    origin = _ORIGINS.get(via.partition(".")[0], Origin.TYPED)
    payload = signer.verify(via, str(visitor)) if origin else None
    return origin, int(payload.partition(".")[2]) if payload else None


def form_query(fields: "MultiDict[str, str]") -> Query:
    """The query in a search form's `q`, within its `site` fields unless it names a site itself."""
    query = parse(fields.get("q", ""))
    if "site" not in fields or query.scope.sites:
        return query
    sites = " ".join(f"site:{site}" for value in fields.getlist("site") for site in value.split())
    return parse(f"{sites} {query}")


@lru_cache(maxsize=8192)
def as_parameter(url: str) -> str:
    """`url` escaped for a query string. `quote` would visit every character, to change a few."""
    return _RESERVED.sub(lambda part: _quote(part[0]), url)


@lru_cache(maxsize=1024)
def query_parameter(query: str) -> str:
    return quote_plus(query, safe=":/")


def _click_context(target: str, page: str) -> str:
    return f"{target}\0{page}" if page else target
