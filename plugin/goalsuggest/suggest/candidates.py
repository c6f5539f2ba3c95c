"""The pages that a searcher may want, and the logged queries that lead to them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from goalsuggest.model.graph import Graph
from goalsuggest.model.intent import HOT
from goalsuggest.model.snapshot import Snapshot
from goalsuggest.model.wording import (
    compact_form,
    is_campaign_tag,
    is_typo,
    narrows,
    shares_subject,
)
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.filters import reads_well

# A query is about one page if this share of its visitors go there.
FOCUSED = 0.35
# The likeness of a typo, or of a second try: next to being the query itself.
TWIN = 0.8

# Trigram similarity. Above the first, two queries are alike. Above the second, their words decide.
_ALIKE = 0.55
_WORTH_READING = 0.2

# The less of the query a broader one keeps, the more it must be about one page.
_TELLING = 0.15
_NAMES_PAGE = 0.05
_MAX_SIMILAR = 12
_MAX_SECOND_TRIES = 3


def similar_queries(snapshot: Snapshot, key: str, asked: int) -> dict[int, float]:
    """Each with its likeness to the query, from 0 to 1."""
    queries, similarity = snapshot.similar.to(compact_form(key))
    (near,) = ((similarity >= _WORTH_READING) & (queries != asked)).nonzero()
    score = similarity[near] ** 6 * snapshot.graph.weight[queries[near]]
    near = near[score.argsort()[-_MAX_SIMILAR:]]
    alike = {
        query: likeness
        for query, cosine in zip(queries[near].tolist(), similarity[near].tolist(), strict=True)
        if (likeness := _likeness(snapshot, key, query, cosine))
    }
    second_tries = snapshot.graph.searched_next[asked][:_MAX_SECOND_TRIES].tolist()
    return alike | dict.fromkeys(second_tries, TWIN)


def _likeness(snapshot: Snapshot, key: str, query: int, cosine: float) -> float:
    text = snapshot.queries[query]
    if is_typo(compact_form(key), compact_form(text)):
        return max(cosine, TWIN)
    if narrows(key, text):
        # What is left when words are dropped may be a mere category, or a stray word.
        focus = snapshot.graph.focus(query)
        is_telling = focus >= FOCUSED and focus * cosine >= _TELLING
        return cosine if is_telling and names_page(snapshot.graph, query) else 0
    is_alike = cosine >= _ALIKE and shares_subject(text, key)
    return cosine if is_alike or narrows(text, key) else 0


def names_page(graph: Graph, query: int) -> bool:
    """Whether a fair share of the visitors of the query's destination come by this query."""
    brought = graph.edges.weight.item(graph.best_edge.item(query))
    return bool(brought >= _NAMES_PAGE * graph.page_weight.item(graph.destination(query)))


_OWN_PAGES = 16
_PAGES_PER_SIMILAR = 6
# All that is borrowed counts as much as this many of the query's own visitors.
_BORROWED_VISITORS = 3

# So many visitors may reach a busy page after any query, on a whim.
_STRAY_VISITORS = 2
# A page is not busy if this share of all its visitors come by the one query.
_MAIN_SOURCE = 0.2
_LEAST_SHARE = 0.1
# A query is broad if it has this many visitors, and no page has this share of them.
_BROAD_VISITORS = 20
_BROAD_FOCUS = 0.35


class Candidate(NamedTuple):
    likelihood: float
    """The chance that the searcher is after this page."""
    page: int


def candidate_pages(graph: Graph, asked: int, similar: Mapping[int, float]) -> list[Candidate]:
    """The query's own clicks, smoothed with those of its similar. The likeliest page first."""
    votes = defaultdict(float, graph.top_pages(asked, _OWN_PAGES))
    # A similar has more say the more alike it is and, less steeply, the more it is used.
    says = {query: like**3 * graph.weight.item(query) ** 0.5 for query, like in similar.items()}
    all_say = sum(says.values())
    for query, say in says.items():
        worth = _BORROWED_VISITORS * say / all_say / graph.weight.item(query)
        for page, weight in graph.top_pages(query, _PAGES_PER_SIMILAR):
            votes[page] += worth * weight
    total = graph.weight.item(asked) + _BORROWED_VISITORS * bool(similar)
    return sorted((Candidate(vote / total, page) for page, vote in votes.items()), reverse=True)


def is_sought(graph: Graph, query: int, page: int) -> bool:
    """Whether a good share of the query's visitors go to `page`. Any will do for a broad query."""
    edge, visitors = graph.edge(query, page), graph.visitors.item(query)
    if edge is None:
        return False
    broad = visitors >= _BROAD_VISITORS and graph.focus(query) < _BROAD_FOCUS
    needed = 0 if broad else _LEAST_SHARE * visitors
    busy = graph.edges.weight.item(edge) < _MAIN_SOURCE * graph.page_weight.item(page)
    went = graph.edges.visitors.item(edge)
    return bool(went > (needed + _STRAY_VISITORS if busy else max(needed, 1)))


# A page's best few queries are read. Lesser ones count only if they are like the query.
_QUERIES_READ = 4
_QUERIES_IF_ALIKE = 32
_COMMONEST_QUERIES = 3
# A broader query gives the topic if it is well used, and keeps the telling words.
_PARENT_VISITORS = 20
_PARENT_LIKENESS = 0.4


class PageQueries:
    """The queries for a page are those that have it as their destination.

    One is on topic if it is a narrower form of the searcher's query, or similar to it. So is a
    sibling, as `halo reach` is for `halo odst`. Any other must name its page, and the log must
    show that the page belongs to the searcher's topic.
    """

    def __init__(self, context: Context, alike: Mapping[int, float]) -> None:
        self._context, self._alike, self._key = context, alike, context.query.key
        self._graph, self._texts = context.snapshot.graph, context.snapshot.queries
        self._twins = {query for query, likeness in alike.items() if likeness >= TWIN}
        self._commonest_twin = max([context.asked, *self._twins], key=self._graph.visitors.item)
        self._parents = [self._texts[query] for query in alike if self._is_parent(query)]

    def to(self, page: int) -> Iterator[int]:
        """The queries fit to offer for `page`, best first."""
        queries = self._worth_reading(page)
        narrower = {query for query in queries if narrows(self._texts[query], self._key)}
        if related := narrower | (self._alike.keys() & queries):
            queries.sort(key=lambda query: self._standing(query, query in related), reverse=True)
        belongs = queries and self._belongs(page, kin=narrower | self._twins.intersection(queries))
        for query in queries:
            if (
                query in related
                or self._is_sibling(query)
                or (belongs and self._names(query, page))
            ):
                if reads_well(self._context, query):
                    yield query
            elif query == queries[0]:  # the lesser queries to such a page are no near misses
                self._context.refuse(self._texts[query], "it is off topic")

    def _worth_reading(self, page: int) -> list[int]:
        queries = self._graph.queries_for[page][:_QUERIES_IF_ALIKE].tolist()
        best = [query for query in queries[:_QUERIES_READ] if query != self._context.asked]
        return best + [query for query in queries[_QUERIES_READ:] if query in self._alike]

    def _standing(self, query: int, is_related: bool) -> tuple[bool, bool, float]:
        intents = self._context.snapshot.intents.goal
        trending_too = intents.item(query) == intents.item(self._context.asked) == HOT
        return trending_too, is_related, self._graph.score.item(query)

    def _is_parent(self, similar: int) -> bool:
        return (
            self._alike[similar] >= _PARENT_LIKENESS
            and self._graph.visitors.item(similar) >= _PARENT_VISITORS
            and narrows(self._key, self._texts[similar])
        )

    def _is_sibling(self, query: int) -> bool:
        for parent in self._parents:
            if narrows(self._texts[query], parent):
                return self._graph.focus(query) >= FOCUSED
        return False

    def _belongs(self, page: int, kin: set[int]) -> bool:
        """Whether the query's visitors seek the page, or its twin or narrower form is about it."""
        for query in kin:
            if self._graph.focus(query) >= FOCUSED and not is_campaign_tag(self._texts[query]):
                return True
        return is_sought(self._graph, self._commonest_twin, page)

    def _names(self, query: int, page: int) -> bool:
        """Whether the query is about the page, and says what the page's other visitors say."""
        graph, texts = self._graph, self._texts
        visitors = graph.edges.visitors.item(graph.best_edge.item(query))
        if visitors < self._context.settings.min_visitors or graph.focus(query) < FOCUSED:
            return False
        return names_page(graph, query) or any(
            narrows(texts[query], texts[other])
            for other in graph.top_queries(page, _COMMONEST_QUERIES)
        )


_PAGES_READ = 3
_QUERIES_PER_PAGE = 100
_LEAST_SURPRISE = 2


def fresh_forms(snapshot: Snapshot, key: str, asked: int) -> Iterator[tuple[int, str]]:
    """Those that have far more visitors today than usual, the most surprising first, with why."""
    graph, intents = snapshot.graph, snapshot.intents
    similar, _ = snapshot.similar.to(compact_form(key))
    neighbours = [
        graph.edges.query[graph.incoming[page][:_QUERIES_PER_PAGE]]
        for page, _ in graph.top_pages(asked, _PAGES_READ)
    ]
    queries = np.unique(np.concatenate([similar[graph.eligible[similar]], *neighbours]))
    visitors = intents.visitors.table(queries)
    today, usual = visitors[:, 0], visitors[:, 1 : intents.days_logged[0] + 1].mean(axis=1)
    # In standard deviations, so that a new query beats a common one that has a good day.
    surprise = (today - usual) / np.sqrt(usual + 0.5)
    (risen,) = ((today > 2 * usual) & (surprise > _LEAST_SURPRISE)).nonzero()
    for place in risen[np.argsort(-surprise[risen], kind="stable")].tolist():
        query = queries.item(place)
        if narrows(snapshot.queries[query], key):
            yield (
                query,
                f"its fresh form: {today[place]} visitors today, {usual[place]:.1f} as a rule",
            )
