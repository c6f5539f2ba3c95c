"""How likely each page is to be the goal of a query.

The estimate is a mixture of what the click model says of several logged queries, its sources.
The query and its rewordings are pooled, each by its visitors. Visitors who tried again count for
the query that they went on to. Similar queries form a Dirichlet prior.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct

from goalsuggest.model.click_model import PRIOR_VISITORS
from goalsuggest.model.snapshot import Snapshot
from goalsuggest.model.wording import (
    contains,
    has_operators,
    is_respelling,
    reads_alike,
    word_set,
)

# A rewording counts as so many visitors at most, so that a query's own clicks can tell it apart.
MAX_REWORDING_VISITORS = 20
# A similar query's weight is its trigram cosine to this power, times the root of its visitors.
SIMILARITY_POWER = 3
LEAST_SIMILARITY = 0.2
# The weight of "none of these pages", so that a few old clicks make nothing likely.
DOUBT = 0.5
# How many similar queries, next queries and pages are read. This bounds the cost.
READ = 12
_LIKELIHOOD = attrgetter("likelihood")

Relation = Literal["itself", "rewording", "searched next", "similar"]


class Source(Struct, frozen=True):
    query: int
    relation: Relation
    weight: float
    visitors: float = float("inf")
    """The most visitors that it can speak for."""
    similarity: float = 1


class LikelyPage(Struct):
    url: str
    likelihood: float = 0
    visitors: float = 0
    """How many stand behind it. One visitor may be in several sources, so this is the largest."""
    share: float = 0
    """Of the visitors of the query and its rewordings, those who clicked it and stayed."""
    position: float = 1
    """Where they found it."""
    ids: tuple[int, ...] = ()
    """In the snapshot, where a page that has moved has several."""


class Estimate(NamedTuple):
    sources: list[Source]
    pages: list[LikelyPage]
    """The likeliest first."""


def estimate(
    snapshot: Snapshot,
    key: str,
    corrected: str | None,
    has_hits: Callable[[], bool],
    min_visitors: int,
) -> Estimate:
    """`corrected` is the engine's respelling of `key`. `has_hits` says if the pages know `key`."""
    graph, asked = snapshot.graph, snapshot.find(key)
    sources, own_weight = [], DOUBT
    # The other queries would tell of a hot one's usual sense, which is not wanted today.
    is_hot = snapshot.intent(asked, "goal") == "hot"
    retries, stayed = ([], 1.0) if is_hot else _retries(snapshot, key, asked, min_visitors)
    if graph.eligible[asked]:
        sources.append(Source(asked, "itself", stayed * graph.weight.item(asked)))
    if sources or retries:
        own_weight += graph.weight.item(asked)
    alike = [] if is_hot else _alike(snapshot, key, corrected, has_hits)
    own_weight += sum(source.weight for source in alike if source.relation == "rewording")
    prior = sum(source.weight for source in alike if source.relation == "similar")
    sources += retries + alike
    return Estimate(sources, _mixed(snapshot, sources, own_weight, prior))


def _mixed(
    snapshot: Snapshot, sources: list[Source], own_weight: float, prior: float
) -> list[LikelyPage]:
    edges, pages = snapshot.graph.edges, dict[int, LikelyPage]()
    for source in sources:
        is_own = source.relation in ("itself", "rewording")
        rows = snapshot.graph.outgoing(source.query, READ)
        for row, number in enumerate(edges.page[rows].tolist(), rows.start):
            if (page := pages.get(number)) is None:
                url, position = snapshot.pages[number], edges.position.item(row)
                page = pages[number] = LikelyPage(url, position=position, ids=(number,))
            page.likelihood += source.weight * edges.likelihood.item(row) / (own_weight + prior)
            page.visitors = max(page.visitors, min(edges.visitors.item(row), source.visitors))
            if is_own:
                page.share += source.weight * edges.share.item(row) / own_weight
    return likeliest_first(pages.values())[:READ]


def likeliest_first(pages: Iterable[LikelyPage]) -> list[LikelyPage]:
    return sorted(filter(_LIKELIHOOD, pages), key=_LIKELIHOOD, reverse=True)


def _retries(snapshot: Snapshot, key: str, asked: int, needed: int) -> tuple[list[Source], float]:
    """The queries that enough visitors went on to, and the share of clicks that were the end.

    After a click, the next search is a second try only if it keeps a word. Else it is a new task.
    """
    graph, sources, unsatisfied = snapshot.graph, [], 0
    clickers = graph.visitors.item(asked)
    for query, without_click, after_click in snapshot.retries.of(asked, READ):
        again = after_click if word_set(key) & word_set(snapshot.text(query)) else 0
        unsatisfied += again
        if (visitors := without_click + again) >= needed and graph.eligible[query]:
            share = visitors / max(clickers + graph.unclicked.item(asked), visitors)
            weight = share * graph.weight.item(asked)
            sources.append(Source(query, "searched next", weight, visitors))
    return sources, max(1 - unsatisfied / max(clickers, 1), 0)


def _alike(
    snapshot: Snapshot, key: str, corrected: str | None, has_hits: Callable[[], bool]
) -> list[Source]:
    """The query's rewordings, and the similar queries that make its prior."""
    if has_operators(key):
        return []
    graph, asked, meant = snapshot.graph, snapshot.find(key), corrected or key
    own_pages = set(graph.top_pages(asked, READ)) if graph.eligible[asked] else set()
    close = [one for one in snapshot.similar.to(meant, LEAST_SIMILARITY, READ) if one[0] != asked]
    # `contract` is no typo of `contact` if the pages use it, or if its visitors go elsewhere.
    may_be_typo = bool(close) and not (corrected or own_pages or has_hits())
    rewordings, similar, said = [], [], word_set(meant)
    for query, cosine in close:
        text, weight = snapshot.text(query), graph.weight.item(query)
        if has_operators(text):
            continue
        top_page = graph.top_page.item(query)
        is_reworded = reads_alike(meant, text)
        if is_reworded or is_respelling(meant, text):
            if may_be_typo or (top_page in own_pages if own_pages else is_reworded):
                rewordings.append(Source(query, "rewording", min(weight, MAX_REWORDING_VISITORS)))
        elif (
            contains(meant, text)
            or (top_page == graph.top_page.item(asked) and said & word_set(text))
            or (may_be_typo and contains(meant, text, loosely=True))
        ):
            similar.append((query, cosine**SIMILARITY_POWER * weight**0.5, cosine))
    scale = PRIOR_VISITORS / max(sum(weight for _, weight, _ in similar), PRIOR_VISITORS)
    return rewordings + [
        Source(query, "similar", scale * weight, scale * weight, cosine)
        for query, weight, cosine in similar
    ]
