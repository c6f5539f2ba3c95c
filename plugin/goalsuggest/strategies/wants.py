"""Estimating which pages a searcher may want."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from goalsuggest.snapshot.graph import Graph

_OWN_PAGES = 16
_PAGES_PER_LENDER = 6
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


class Want(NamedTuple):
    likelihood: float
    """The chance that the searcher is after this page."""
    page: int


def wanted_pages(graph: Graph, asked: int, lenders: Mapping[int, float]) -> list[Want]:
    """The query's own clicks, smoothed with those of its lenders. The likeliest page first."""
    votes = defaultdict(float, graph.top_pages(asked, _OWN_PAGES))
    # A lender has more say the more alike it is and, less steeply, the more it is used.
    says = {query: like**3 * graph.weight.item(query) ** 0.5 for query, like in lenders.items()}
    all_say = sum(says.values())
    for query, say in says.items():
        worth = _BORROWED_VISITORS * say / all_say / graph.weight.item(query)
        for page, weight in graph.top_pages(query, _PAGES_PER_LENDER):
            votes[page] += worth * weight
    total = graph.weight.item(asked) + _BORROWED_VISITORS * bool(lenders)
    return sorted((Want(vote / total, page) for page, vote in votes.items()), reverse=True)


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
