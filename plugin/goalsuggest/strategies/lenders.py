"""The logged queries that stand for the same goal as a searcher's, and so may lend it clicks."""

from goalsuggest.snapshot.graph import Graph
from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.wording import is_slip, narrows, shares_subject, spelling

# A query is about one page if this share of its visitors go there.
FOCUSED = 0.35
# The likeness of a slip, or of a second try: next to being the query itself.
TWIN = 0.8

# Trigram similarity. Above the first, two queries are alike. Above the second, their words decide.
_ALIKE = 0.55
_WORTH_READING = 0.2

# The less of the query a broader one keeps, the more it must be about one page.
_TELLING = 0.15
_NAMES_PAGE = 0.05
_MOST_LENDERS = 12
_MOST_SECOND_TRIES = 3


def lenders(snapshot: Snapshot, key: str, asked: int) -> dict[int, float]:
    """Each with its likeness to the query, from 0 to 1."""
    queries, similarity = snapshot.similar.to(spelling(key))
    (near,) = ((similarity >= _WORTH_READING) & (queries != asked)).nonzero()
    merit = similarity[near] ** 6 * snapshot.graph.weight[queries[near]]
    near = near[merit.argsort()[-_MOST_LENDERS:]]
    alike = {
        query: likeness
        for query, cosine in zip(queries[near].tolist(), similarity[near].tolist(), strict=True)
        if (likeness := _likeness(snapshot, key, query, cosine))
    }
    second_tries = snapshot.graph.searched_next[asked][:_MOST_SECOND_TRIES].tolist()
    return alike | dict.fromkeys(second_tries, TWIN)


def _likeness(snapshot: Snapshot, key: str, query: int, cosine: float) -> float:
    text = snapshot.queries[query]
    if is_slip(spelling(key), spelling(text)):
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
