"""Choosing the query to offer for a page: one that leads there, and that is on topic here."""

from collections.abc import Iterator, Mapping

from goalsuggest.snapshot.snapshot import HOT
from goalsuggest.strategies.lenders import FOCUSED, TWIN, names_page
from goalsuggest.strategies.screening import reads_well
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wants import is_sought
from goalsuggest.strategies.wording import is_campaign_tag, narrows

# A page's best few ways are read. Lesser ones count only if they are like the query.
_WAYS_READ = 4
_WAYS_IF_ALIKE = 32
_COMMONEST_QUERIES = 3
# A broader query gives the topic if it is well used, and keeps the telling words.
_PARENT_VISITORS = 20
_PARENT_LIKENESS = 0.4


class WaysIn:
    """A way to a page is a query that has it as its destination.

    A way is on topic if it is *related*: a narrower form of the searcher's query, or a lender. So
    is a sibling, as `halo reach` is for `halo odst`. Any other must name its page, and the log
    must show that the page belongs to the searcher's topic.
    """

    def __init__(self, shortlist: Shortlist, alike: Mapping[int, float]) -> None:
        self._shortlist, self._alike, self._key = shortlist, alike, shortlist.query.key
        self._graph, self._texts = shortlist.snapshot.graph, shortlist.snapshot.queries
        self._twins = {query for query, likeness in alike.items() if likeness >= TWIN}
        self._commonest_twin = max([shortlist.asked, *self._twins], key=self._graph.visitors.item)
        self._parents = [self._texts[query] for query in alike if self._is_parent(query)]

    def to(self, page: int) -> Iterator[int]:
        """The queries fit to offer for `page`, best first."""
        ways = self._worth_reading(page)
        narrower = {way for way in ways if narrows(self._texts[way], self._key)}
        if related := narrower | (self._alike.keys() & ways):
            ways.sort(key=lambda way: self._standing(way, way in related), reverse=True)
        belongs = ways and self._belongs(page, kin=narrower | self._twins.intersection(ways))
        for way in ways:
            if way in related or self._is_sibling(way) or (belongs and self._names(way, page)):
                if reads_well(self._shortlist, way):
                    yield way
            elif way == ways[0]:  # the lesser ways to such a page are no near misses
                self._shortlist.refuse(self._texts[way], "it is off topic")

    def _worth_reading(self, page: int) -> list[int]:
        ways = self._graph.ways_in[page][:_WAYS_IF_ALIKE].tolist()
        best = [way for way in ways[:_WAYS_READ] if way != self._shortlist.asked]
        return best + [way for way in ways[_WAYS_READ:] if way in self._alike]

    def _standing(self, way: int, is_related: bool) -> tuple[bool, bool, float]:
        intents = self._shortlist.snapshot.intents.goal
        trending_too = intents.item(way) == intents.item(self._shortlist.asked) == HOT
        return trending_too, is_related, self._graph.merit.item(way)

    def _is_parent(self, lender: int) -> bool:
        return (
            self._alike[lender] >= _PARENT_LIKENESS
            and self._graph.visitors.item(lender) >= _PARENT_VISITORS
            and narrows(self._key, self._texts[lender])
        )

    def _is_sibling(self, way: int) -> bool:
        for parent in self._parents:
            if narrows(self._texts[way], parent):
                return self._graph.focus(way) >= FOCUSED
        return False

    def _belongs(self, page: int, kin: set[int]) -> bool:
        """Whether the query's visitors seek the page, or its twin or narrower form is about it."""
        for way in kin:
            if self._graph.focus(way) >= FOCUSED and not is_campaign_tag(self._texts[way]):
                return True
        return is_sought(self._graph, self._commonest_twin, page)

    def _names(self, way: int, page: int) -> bool:
        """Whether the query is about the page, and says what the page's other visitors say."""
        graph, texts = self._graph, self._texts
        visitors = graph.edges.visitors.item(graph.best_edge.item(way))
        if visitors < self._shortlist.settings.min_visitors or graph.focus(way) < FOCUSED:
            return False
        return names_page(graph, way) or any(
            narrows(texts[way], texts[other])
            for other in graph.top_queries(page, _COMMONEST_QUERIES)
        )
