"""One searcher's query, the suggestions so far, and the rules that each must pass."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from goalsuggest.suggest.filters import unvouched
from goalsuggest.suggest.view import View
from goalsuggest.types import Destination, NearMiss, Suggestion
from goaltext import Query, Scope, Site


@dataclass(slots=True)
class Context:
    query: Query
    view: View
    corrected: Query | None = None
    """The engine's respelling of the query, if the results are for that."""
    sites: Mapping[str, int] | None = None
    """The query's hits per site, partial matches aside, if the caller has them at hand."""
    site_refinements: bool = True
    """Whether the search understands `site:`."""
    explaining: bool = False
    suggestions: list[Suggestion] = field(default_factory=list)
    near_misses: list[NearMiss] = field(default_factory=list)
    asked: int = field(init=False)
    """The query's id in the snapshot."""

    def __post_init__(self) -> None:
        self.asked = self.view.snapshot.find(self.query.key)

    @property
    def meant(self) -> Query:
        return self.corrected or self.query

    @property
    def keys(self) -> tuple[str, str | None]:
        return self.query.key, self.corrected.key if self.corrected else None

    @property
    def room(self) -> int:
        return self.view.settings.max_suggestions - len(self.suggestions)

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

    def page(self, url: str) -> Destination | None:
        """None if the page has left the index, or lies outside the searcher's scope."""
        page, scope = self.view.locate(url), self.query.scope
        return page if page and (not scope or scope.covers(page.url)) else None

    def destination(self, url: str) -> Destination | None:
        page = self.page(url)
        return None if page is None or self.view.rules.blocks(page.title) else page

    def _objection(
        self, suggestion: Suggestion, text: str, narrowed: bool, checked: bool
    ) -> str | None:
        view, words, logged = self.view, suggestion.query, suggestion.logged_as
        if self.room <= 0:
            return f"there are {view.settings.max_suggestions} better suggestions"
        if not narrowed and words.lower() == self.query.key.lower():
            return "it is the query over again"
        if text.lower() in [taken.query.lower() for taken in self.suggestions]:
            return "it is suggested already"
        if view.rules.blocks(text):
            return "a rule blocks it"
        if logged and logged != self.query.key:
            if objection := unvouched(view, view.snapshot.find(logged)):
                return objection
            checked |= text == logged
        if not (checked or view.finds(text)):
            return "it has no hits" if text == words else "it has no hits in this scope"
        return None
