"""`goal`: what each intent is offered, and in which order."""

from collections.abc import Iterable, Set
from itertools import islice

from goalsuggest.model.intent import HOT
from goalsuggest.model.wording import is_bare_number, narrows, reads_alike, says_too, word_set
from goalsuggest.suggest.candidates import (
    Candidate,
    PageQueries,
    candidate_pages,
    fresh_forms,
    similar_queries,
)
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.filters import reads_well
from goalsuggest.suggest.published import more_specific
from goalsuggest.suggest.refinements import refinements
from goalsuggest.types import Advice, Intent, Kind, Suggestion
from goaltext import Site

_MAX_SITES = 2
# Phrases fill the list up to the first number and, once the query has its own clicks, the second.
_FILL_WHEN_NEW = 4
_FILL_WHEN_KNOWN = 2
_SPARE_PHRASES = 2


def goal(context: Context) -> Advice:
    intent = context.snapshot.intent(context.asked, "goal")
    destination = context.url_for(context.asked)
    if intent == "navigational" and context.is_gone(destination):
        intent = "other"
    learned = Learned(context, intent)
    sites = list(islice(refinements(context, intent == "navigational"), _MAX_SITES))

    if intent == "navigational":
        _offer_sites(context, sites)
        _offer_queries(context, learned)
        return Advice(intent, context.suggestions, context.destination(destination))

    if intent == "hot":
        learned.offer_fresh_form()
    context.reserved = 1 if sites else 0
    _offer_queries(context, learned)
    context.reserved = 0
    _offer_sites(context, sites)
    return Advice(intent, context.suggestions)


def _offer_queries(context: Context, learned: "Learned") -> None:
    """Those from the log and then, if they are few, phrases from the pages."""
    learned.offer_candidate_pages()
    served, fill = learned.served, _FILL_WHEN_NEW
    if context.snapshot.graph.eligible[context.asked]:
        served, fill = served | {context.url_for(context.asked)}, _FILL_WHEN_KNOWN
    _offer_phrases(context, min(context.room, fill - len(learned.served)), served)


def _offer_phrases(context: Context, places: int, served: Set[str]) -> None:
    if places <= 0 or context.catalog is None:
        return
    key = context.query.key
    said = {word_set(key), *(word_set(taken.query) for taken in context.suggestions)}
    for text, url in context.catalog.phrases(context.query, places + _SPARE_PHRASES):
        is_new = url not in served and word_set(text) not in said and not is_bare_number(text)
        phrase = Suggestion(text, "related", f"a title or heading of {url}")
        if places and is_new and says_too(text, key) and context.offer(phrase, checked=True):
            served, said, places = served | {url}, said | {word_set(text)}, places - 1


def _offer_sites(context: Context, sites: Iterable[tuple[Site, str]]) -> None:
    for site, source in sites:
        suggestion = Suggestion(context.query.text, "site", source, context.query.key)
        context.offer(suggestion, site, checked=bool(context.sites))


_MAX_CANDIDATES = 12


class Learned:
    def __init__(self, context: Context, intent: Intent) -> None:
        self._context, self._intent = context, intent
        self._snapshot, self._asked = context.snapshot, context.asked
        self._key = context.query.key
        self.served: set[str] = set()
        """The pages that the suggestions so far lead to."""

    def offer_fresh_form(self) -> None:
        for query, source in fresh_forms(self._snapshot, self._key, self._asked):
            if reads_well(self._context, query) and self._offer(query, source, "trending"):
                return

    def offer_candidate_pages(self) -> None:
        alike = similar_queries(self._snapshot, self._key, self._asked)
        ways = PageQueries(self._context, alike)
        for candidate in candidate_pages(self._snapshot.graph, self._asked, alike)[
            :_MAX_CANDIDATES
        ]:
            if not (objection := self._objection(candidate)):
                self._offer_page(candidate, ways)
            elif self._context.explaining and (best := next(ways.to(candidate.page), None)):
                self._context.refuse(self._snapshot.queries[best], objection)

    def _objection(self, candidate: Candidate) -> str | None:
        """Why no query should be offered for this page."""
        if candidate.likelihood < self._context.settings.min_likelihood:
            return f"its page is only {candidate.likelihood:.1%} likely"
        if self._context.room <= 0:
            return "better suggestions fill the list"
        if self._is_at_hand(candidate.page):
            return "it leads where the query already leads"
        if self._intent == "hot" and not self._snapshot.graph.led_lately(
            self._asked, candidate.page
        ):
            return "the query is hot, and has not led to that page lately"
        return None

    def _is_at_hand(self, page: int) -> bool:
        """Whether most visitors reach this page unaided. A divided query gets all its senses."""
        context, graph = self._context, self._snapshot.graph
        if page != graph.destination(self._asked):
            return False
        return self._intent == "navigational" or (
            graph.focus(self._asked) > context.settings.navigational_share
            and context.finds(context.query, self._snapshot.pages[page])
        )

    def _offer_page(self, candidate: Candidate, ways: PageQueries) -> None:
        url = self._snapshot.pages[candidate.page]
        for query in ways.to(candidate.page):
            source = f"leads to {url}, {candidate.likelihood:.0%} likely"
            is_hot = self._snapshot.intents.goal.item(query) == HOT
            if self._offer(query, source, "trending" if is_hot else "related"):
                return

    def _offer(self, query: int, source: str, kind: Kind) -> bool:
        context = self._context
        text, url = self._snapshot.queries[query], context.url_for(query)
        if url in self.served:
            return context.refuse(text, "a better suggestion leads to the same page")
        if context.title(url) is None:
            return context.refuse(text, "its page is gone, or lies outside this scope")
        if narrows(self._key, text) and url == context.url_for(self._asked):
            return context.refuse(text, "it says less than the query, and leads to the same page")
        if any(reads_alike(text, taken.logged_as or "") for taken in context.suggestions):
            return context.refuse(text, "it reads the same as a better suggestion")
        longer = self._appended(text, url)
        if taken := context.offer(
            Suggestion(longer or text, kind, source, text), checked=bool(longer)
        ):
            self.served.add(url)
        return taken

    def _appended(self, text: str, url: str) -> str | None:
        """The append rule, where the longer query repeats no word and still finds the page."""
        if self._intent != "navigational" or self._context.catalog is None:
            return None
        longer = more_specific(self._key, text)
        fits = longer != text and not word_set(text) & word_set(self._key)
        return longer if fits and self._context.finds(longer, url) else None
