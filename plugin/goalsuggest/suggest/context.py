"""One searcher's query, the suggestions so far, and the rules that each must pass."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goalsuggest.model.snapshot import Snapshot
from goalsuggest.rules import Rules
from goalsuggest.settings import Settings
from goalsuggest.suggest.vouching import is_vouched
from goalsuggest.types import Catalog, Destination, NearMiss, Suggestion
from goaltext import InputError, Query, Scope, Site, parse


@dataclass(slots=True)
class Context:
    """One searcher's query, all that is known to answer it, and the suggestions so far."""

    query: Query
    snapshot: Snapshot
    settings: Settings
    rules: Rules
    catalog: Catalog | None = None
    sites: Mapping[str, int] | None = None
    """The query's hits per site, partial matches aside, if the caller has them at hand."""
    site_refinements: bool = True
    """Whether the search understands `site:`."""
    explaining: bool = False
    reserved: int = 0
    """Places held for suggestions that come later."""
    suggestions: list[Suggestion] = field(default_factory=list)
    near_misses: list[NearMiss] = field(default_factory=list)
    asked: int = field(init=False)
    """The query's id in the snapshot."""

    def __post_init__(self) -> None:
        self.asked = self.snapshot.find(self.query.key)

    @property
    def room(self) -> int:
        return self.settings.max_suggestions - len(self.suggestions) - self.reserved

    def offer(
        self, suggestion: Suggestion, site: Site | None = None, checked: bool = False
    ) -> bool:
        """Take a suggestion unless a rule stops it.

        It keeps the searcher's scope, narrowed to any `site`. `checked` is for one that the catalog
        has just given as having hits.
        """
        scope = Scope((site,), self.query.scope.excluded) if site else self.query.scope
        text = f"{suggestion.query} {scope}" if scope else suggestion.query
        if reason := self._objection(suggestion, text, narrowed=bool(site), checked=checked):
            return self.refuse(text, reason)
        self.suggestions.append(Suggestion(text, *suggestion[1:]))
        return True

    def refuse(self, text: str, reason: str) -> bool:
        if self.explaining:
            self.near_misses.append(NearMiss(text, reason))
        return False

    def finds(self, query: str | Query, url: str | None = None) -> bool:
        """Whether `query` has hits, or finds this page. Without a catalog, the log is trusted."""
        try:
            parsed = parse(query)
        except InputError:  # too long, once a scope or a neighbour is added
            return False
        return self.catalog is None or self.catalog.has_hits(parsed, url)

    def url_for(self, query: int) -> str:
        """Of a logged query's destination."""
        return self.snapshot.pages[self.snapshot.graph.destination(query)]

    def is_gone(self, url: str) -> bool:
        return self.catalog is not None and self.catalog.title(url) is None

    def title(self, url: str) -> str | None:
        """None if the page has left the index, or lies outside the searcher's scope."""
        if self.query.scope and not self.query.scope.covers(url):
            return None
        return self.catalog.title(url) if self.catalog is not None else url

    def destination(self, url: str) -> Destination | None:
        title = self.title(url)
        return None if title is None or self.rules.blocks(title) else Destination(url, title or url)

    def _objection(
        self, suggestion: Suggestion, text: str, narrowed: bool, checked: bool
    ) -> str | None:
        words, logged = suggestion.query, suggestion.logged_as
        if self.room <= 0:
            return f"there are {self.settings.max_suggestions} better suggestions"
        if not narrowed and words.lower() == self.query.key:
            return "it is the query over again"
        if text.lower() in [taken.query.lower() for taken in self.suggestions]:
            return "it is suggested already"
        if self.rules.blocks(text):
            return "a rule blocks it"
        if logged and logged != self.query.key:
            if not is_vouched(self.snapshot, self.snapshot.find(logged), self.catalog):
                return "no page that its visitors reached has all of it"
            checked |= text == logged
        if not (checked or self.finds(text)):
            return "it has no hits" if text == words else "it has no hits in this scope"
        return None
