"""`goal`: estimate which pages the searcher may want, and offer the best query for each."""

from collections.abc import Iterable
from itertools import islice

from goalsuggest.advice import Advice, Kind, Suggestion
from goalsuggest.snapshot.snapshot import HOT
from goalsuggest.strategies.fresh import fresh_forms
from goalsuggest.strategies.lenders import TWIN, lenders
from goalsuggest.strategies.published import more_specific
from goalsuggest.strategies.refinements import refinements
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wants import Want, is_sought, wanted_pages
from goalsuggest.strategies.wayin import reads_well, ways_in
from goalsuggest.strategies.wording import gist, is_bare_number
from goaltext import Site

_MOST_SITES = 2
_MOST_WANTS = 12
# Phrases fill the list up to the first number and, once the query has its own clicks, the second.
_FILL_WHEN_NEW = 4
_FILL_WHEN_KNOWN = 2


def goal(shortlist: Shortlist) -> Advice:
    return _Goal(shortlist).advice()


class _Goal:
    def __init__(self, shortlist: Shortlist) -> None:
        self.shortlist, self.snapshot = shortlist, shortlist.snapshot
        self.graph, self.asked = self.snapshot.graph, shortlist.asked
        self.key = shortlist.query.key
        self.own_url = self.snapshot.pages[self.graph.destination(self.asked)]
        self.served: set[str] = set()
        """The pages that the suggestions so far lead to."""
        self.intent = self.snapshot.intent(self.asked, "goal")
        if self.intent == "navigational" and shortlist.is_gone(self.own_url):
            self.intent = "other"

    def advice(self) -> Advice:
        shortlist, navigational = self.shortlist, self.intent == "navigational"
        if shortlist.sites is None and shortlist.catalog is not None:
            shortlist.sites = shortlist.catalog.sites(shortlist.query)
        sites = list(islice(refinements(shortlist, navigational), _MOST_SITES))
        first_sites, last_sites = (sites, []) if navigational else ([], sites)
        if self.intent == "hot":
            self._offer_fresh_form()
        self._offer_sites(first_sites)
        self._offer_wanted_pages(keep_room=bool(last_sites))
        self._offer_phrases(keep_room=bool(last_sites))
        self._offer_sites(last_sites)
        destination = shortlist.destination(self.own_url) if navigational else None
        return Advice(self.intent, shortlist.suggestions, destination)

    def _offer_fresh_form(self) -> None:
        for query, source in fresh_forms(self.snapshot, self.key, self.asked):
            if reads_well(self.shortlist, query) and self._offer(query, source, "trending"):
                return

    def _offer_wanted_pages(self, keep_room: int) -> None:
        shortlist, graph = self.shortlist, self.graph
        alike = lenders(self.snapshot, self.key, self.asked)
        # What is on topic is judged by the query's commonest spelling.
        twins = (query for query, likeness in alike.items() if likeness >= TWIN)
        witness = max([self.asked, *twins], key=graph.visitors.item)
        for want in wanted_pages(graph, self.asked, alike)[:_MOST_WANTS]:
            objection = self._objection(want, keep_room)
            if objection and not shortlist.explaining:
                continue
            source = f"leads to {self.snapshot.pages[want.page]}, {want.likelihood:.0%} likely"
            for query in ways_in(shortlist, want.page, alike, is_sought(graph, witness, want.page)):
                if objection:
                    shortlist.refuse(self.snapshot.queries[query], objection)
                hot = self.snapshot.intents.goal[query] == HOT
                if objection or self._offer(query, source, "trending" if hot else "related"):
                    break

    def _objection(self, want: Want, keep_room: int) -> str | None:
        """Why no query should be offered for this page."""
        shortlist = self.shortlist
        if want.likelihood < shortlist.settings.min_likelihood:
            return f"its page is only {want.likelihood:.1%} likely"
        if shortlist.room <= keep_room:
            return "better suggestions fill the list"
        url = self.snapshot.pages[want.page]
        if url == self.own_url and shortlist.finds(shortlist.query, url):
            return "it leads where the query already leads"
        if self.intent == "hot":
            edge = self.graph.edge(self.asked, want.page)
            if edge is None or not self.graph.edges.recent_clicks[edge]:
                return "the query is hot, and has not led to that page lately"
        return None

    def _offer(self, query: int, source: str, kind: Kind) -> bool:
        text, url = self.snapshot.queries[query], self.snapshot.pages[self.graph.destination(query)]
        if url in self.served:
            return self.shortlist.refuse(text, "a better suggestion leads to the same page")
        if self.shortlist.title(url) is None:
            return self.shortlist.refuse(text, "its page is gone, or lies outside this scope")
        if any(gist(text) == gist(taken.logged_as or "") for taken in self.shortlist.suggestions):
            return self.shortlist.refuse(text, "it reads the same as a better suggestion")
        longer = self._appended(text, url)
        if taken := self.shortlist.offer(
            Suggestion(longer or text, kind, source, text), vouched=bool(longer)
        ):
            self.served.add(url)
        return taken

    def _appended(self, text: str, url: str) -> str | None:
        """The append rule, where the longer query repeats no word and still finds the page."""
        if self.intent != "navigational" or self.shortlist.catalog is None:
            return None
        longer = more_specific(self.key, text)
        fits = longer != text and not gist(text) & gist(self.key)
        return longer if fits and self.shortlist.finds(longer, url) else None

    def _offer_phrases(self, keep_room: int) -> None:
        shortlist, known = self.shortlist, self.graph.eligible[self.asked]
        learned = sum(taken.kind in ("related", "trending") for taken in shortlist.suggestions)
        wanted = min(
            shortlist.room - keep_room, (_FILL_WHEN_KNOWN if known else _FILL_WHEN_NEW) - learned
        )
        if wanted <= 0 or shortlist.catalog is None:
            return
        served = self.served | {self.own_url} if known else self.served
        said = {gist(self.key), *(gist(taken.query) for taken in shortlist.suggestions)}
        for text, url in shortlist.catalog.phrases(shortlist.query, wanted + 2):
            if not wanted or url in served or gist(text) in said or is_bare_number(text):
                continue
            if shortlist.offer(
                Suggestion(text, "related", f"a title or heading of {url}"), vouched=True
            ):
                served.add(url)
                said.add(gist(text))
                wanted -= 1

    def _offer_sites(self, sites: Iterable[tuple[Site, str]]) -> None:
        shortlist = self.shortlist
        for site, source in sites:
            suggestion = Suggestion(shortlist.query.text, "site", source, self.key)
            shortlist.offer(suggestion, site, vouched=bool(shortlist.sites))
