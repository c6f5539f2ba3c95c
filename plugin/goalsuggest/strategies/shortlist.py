"""The rules that every suggestion must pass, whichever strategy offers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from goalsuggest.advice import Destination, NearMiss, Suggestion
from goalsuggest.catalog import Catalog
from goalsuggest.rules import Rules
from goalsuggest.settings import Settings
from goalsuggest.snapshot.snapshot import Snapshot
from goaltext import InputError, Query, parse


@dataclass(slots=True)
class Shortlist:
    """One searcher's query, all that is known to answer it, and the suggestions so far."""

    query: Query
    snapshot: Snapshot
    settings: Settings
    rules: Rules
    catalog: Catalog | None = None
    sites: Mapping[str, int] | None = None
    """The query's hits per site, if the caller has them at hand."""
    explaining: bool = False
    suggestions: list[Suggestion] = field(default_factory=list)
    near_misses: list[NearMiss] = field(default_factory=list)
    asked: int = field(init=False)
    """The query's id in the snapshot."""

    def __post_init__(self) -> None:
        self.asked = self.snapshot.find(self.query.key)

    @property
    def room(self) -> int:
        return self.settings.max_suggestions - len(self.suggestions)

    def offer(self, suggestion: Suggestion) -> bool:
        """Take a suggestion, in the searcher's scope, unless a rule stops it."""
        try:
            candidate = self.scoped(suggestion.query)
        except InputError:
            return self.refuse(suggestion.query, "it is too long to search for")
        if reason := self._objection(candidate):
            return self.refuse(suggestion.query, reason)
        self.suggestions.append(suggestion._replace(query=str(candidate)))
        return True

    def refuse(self, text: str, reason: str) -> bool:
        if self.explaining:
            self.near_misses.append(NearMiss(text, reason))
        return False

    def scoped(self, text: str) -> Query:
        """`text` within the searcher's scope. A site that it names takes the place of theirs."""
        candidate, theirs = parse(text), self.query.scope
        if not theirs:
            return candidate
        scope = replace(theirs, sites=candidate.scope.sites or theirs.sites)
        return replace(candidate, scope=scope)

    def finds(self, query: str | Query, url: str) -> bool:
        """Whether every word of `query` is on this page. Without a catalog, the log is trusted."""
        try:
            return self.catalog is None or self.catalog.has_hits(parse(query), url)
        except InputError:
            return False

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

    def _objection(self, candidate: Query) -> str | None:
        if not self.room:
            return f"there are {self.settings.max_suggestions} better suggestions"
        if (candidate.key, candidate.scope) == (self.query.key, self.query.scope):
            return "it is the query over again"
        if any(str(candidate).lower() == taken.query.lower() for taken in self.suggestions):
            return "it is suggested already"
        if self.rules.blocks(candidate.key):
            return "a rule blocks it"
        if self.catalog is not None and not self.catalog.has_hits(candidate):
            return "it has no hits in this scope" if candidate.scope else "it has no hits"
        return None
