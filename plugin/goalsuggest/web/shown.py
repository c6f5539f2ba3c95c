"""A search as its page shows it: the advice, with links that tell the log what came next."""

from dataclasses import dataclass, field
from typing import NamedTuple

from goalsuggest.log.events import Origin
from goalsuggest.types import Advice, Kind
from goalsuggest.web.links import Links
from goaltext import Query


class SuggestionLink(NamedTuple):
    query: str
    kind: Kind
    url: str
    text: str
    """The query without its scope."""
    scope: str
    """The scope, where it is not the searcher's own."""


@dataclass(frozen=True, slots=True)
class ShownSearch:
    query: Query
    advice: Advice = field(default_factory=Advice)
    links: Links = field(default_factory=Links)
    id: int = 0
    """The search's id in the log, or 0 if it was not logged."""
    visitor: int = 0
    origin: Origin = Origin.TYPED

    def click_url(self, url: str, position: int | None = None) -> str:
        """The link for a result. `position` is its rank from 1, or 0 for the destination."""
        return self.links.to_page(url, self.id, position)

    def suggestions(self) -> list[SuggestionLink]:
        via = self.links.via(Origin.SUGGESTION, self.id, self.visitor)
        own_scope = f" {self.query.scope}" if self.query.scope else ""
        shown = []
        for suggestion in self.advice.suggestions:
            text, site, place = suggestion.query.removesuffix(own_scope).partition(" site:")
            url = self.links.to_results(suggestion.query, via)
            shown.append(SuggestionLink(suggestion.query, suggestion.kind, url, text, site + place))
        return shown

    def suggestions_by_kind(self) -> dict[Kind, list[SuggestionLink]]:
        kinds: dict[Kind, list[SuggestionLink]] = {}
        for suggestion in self.suggestions():
            kinds.setdefault(suggestion.kind, []).append(suggestion)
        return kinds

    def correction_url(self, corrected: str) -> str:
        via = self.links.via(Origin.CORRECTION, self.id, self.visitor)
        return self.links.to_results(corrected, via)

    def variant_url(self, query: str) -> str:
        """A link to this search in another scope. What was not typed stays so."""
        return self.links.to_results(query, self.links.via(self.origin))
