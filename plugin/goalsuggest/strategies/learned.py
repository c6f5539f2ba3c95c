"""What `goal` offers from the log: the best query for each page that the searcher may want."""

from goalsuggest.advice import Intent, Kind, Suggestion
from goalsuggest.snapshot.snapshot import HOT
from goalsuggest.strategies.fresh import fresh_forms
from goalsuggest.strategies.lenders import lenders
from goalsuggest.strategies.published import more_specific
from goalsuggest.strategies.screening import reads_well
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wants import Want, wanted_pages
from goalsuggest.strategies.wayin import WaysIn
from goalsuggest.strategies.wording import gist, narrows, reads_alike

_MOST_WANTS = 12


class Learned:
    def __init__(self, shortlist: Shortlist, intent: Intent) -> None:
        self._shortlist, self._intent = shortlist, intent
        self._snapshot, self._asked = shortlist.snapshot, shortlist.asked
        self._key = shortlist.query.key
        self.served: set[str] = set()
        """The pages that the suggestions so far lead to."""

    def offer_fresh_form(self) -> None:
        for query, source in fresh_forms(self._snapshot, self._key, self._asked):
            if reads_well(self._shortlist, query) and self._offer(query, source, "trending"):
                return

    def offer_wanted_pages(self) -> None:
        alike = lenders(self._snapshot, self._key, self._asked)
        ways = WaysIn(self._shortlist, alike)
        for want in wanted_pages(self._snapshot.graph, self._asked, alike)[:_MOST_WANTS]:
            if not (objection := self._objection(want)):
                self._offer_page(want, ways)
            elif self._shortlist.explaining and (best := next(ways.to(want.page), None)):
                self._shortlist.refuse(self._snapshot.queries[best], objection)

    def _objection(self, want: Want) -> str | None:
        """Why no query should be offered for this page."""
        if want.likelihood < self._shortlist.settings.min_likelihood:
            return f"its page is only {want.likelihood:.1%} likely"
        if self._shortlist.room <= 0:
            return "better suggestions fill the list"
        if self._is_at_hand(want.page):
            return "it leads where the query already leads"
        if self._intent == "hot" and not self._snapshot.graph.led_lately(self._asked, want.page):
            return "the query is hot, and has not led to that page lately"
        return None

    def _is_at_hand(self, page: int) -> bool:
        """Whether most visitors reach this page unaided. A divided query gets all its senses."""
        shortlist, graph = self._shortlist, self._snapshot.graph
        if page != graph.destination(self._asked):
            return False
        return self._intent == "navigational" or (
            graph.focus(self._asked) > shortlist.settings.navigational_share
            and shortlist.finds(shortlist.query, self._snapshot.pages[page])
        )

    def _offer_page(self, want: Want, ways: WaysIn) -> None:
        for query in ways.to(want.page):
            source = f"leads to {self._snapshot.pages[want.page]}, {want.likelihood:.0%} likely"
            is_hot = self._snapshot.intents.goal.item(query) == HOT
            if self._offer(query, source, "trending" if is_hot else "related"):
                return

    def _offer(self, query: int, source: str, kind: Kind) -> bool:
        shortlist = self._shortlist
        text, url = self._snapshot.queries[query], shortlist.url_for(query)
        if url in self.served:
            return shortlist.refuse(text, "a better suggestion leads to the same page")
        if shortlist.title(url) is None:
            return shortlist.refuse(text, "its page is gone, or lies outside this scope")
        if narrows(self._key, text) and url == shortlist.url_for(self._asked):
            return shortlist.refuse(text, "it says less than the query, and leads to the same page")
        if any(reads_alike(text, taken.logged_as or "") for taken in shortlist.suggestions):
            return shortlist.refuse(text, "it reads the same as a better suggestion")
        longer = self._appended(text, url)
        if taken := shortlist.offer(
            Suggestion(longer or text, kind, source, text), checked=bool(longer)
        ):
            self.served.add(url)
        return taken

    def _appended(self, text: str, url: str) -> str | None:
        """The append rule, where the longer query repeats no word and still finds the page."""
        if self._intent != "navigational" or self._shortlist.catalog is None:
            return None
        longer = more_specific(self._key, text)
        fits = longer != text and not gist(text) & gist(self._key)
        return longer if fits and self._shortlist.finds(longer, url) else None
