"""`baseline` and `paper`, as Mostert and Hollink describe them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from goalstore.arrays import Array
from goalsuggest.model.graph import Graph
from goalsuggest.model.wording import is_url
from goalsuggest.suggest.context import Context
from goalsuggest.types import Advice, Suggestion
from goaltext import Site
from goaltext.urls import host_and_path

# Each candidate may cost a search, so the tail of a long list is not tried.
_MAX_CANDIDATES = 40


def baseline(context: Context) -> Advice:
    for neighbour in _neighbours(context, context.view.snapshot.graph.edges.clicks):
        context.offer(neighbour)
    return Advice("other", context.suggestions)


def paper(context: Context) -> Advice:
    intent = context.view.snapshot.intent(context.asked, "paper")
    edges, key = context.view.snapshot.graph.edges, context.query.key
    if intent == "other":
        return baseline(context)
    if intent == "hot":
        for neighbour in _neighbours(context, edges.recent_clicks):
            context.offer(neighbour._replace(kind="trending"))
    else:
        for domain in _domains(context) if context.site_refinements else ():
            context.offer(Suggestion(key, "site", "a domain clicked", key), domain)
        for neighbour in _neighbours(context, edges.clicks):
            context.offer(neighbour._replace(query=more_specific(key, neighbour.query)))
    return Advice(intent, context.suggestions)


def more_specific(query: str, neighbour: str) -> str:
    """The paper's rule: append the neighbour, unless it contains the query or is a URL."""
    return neighbour if query in neighbour or is_url(neighbour) else f"{query} {neighbour}"


def _neighbours(context: Context, clicks: Array) -> Iterator[Suggestion]:
    """The other queries that led to this one's most clicked pages, by their clicks on them."""
    snapshot, pages = context.view.snapshot, _top_pages(context, clicks)
    if not pages:
        return
    edges = np.concatenate([snapshot.graph.incoming[page] for page in pages])
    queries, query_of_edge = np.unique(snapshot.graph.edges.query[edges], return_inverse=True)
    totals = np.bincount(query_of_edge, clicks[edges], len(queries)) * (queries != context.asked)
    for best in np.argsort(-totals, kind="stable")[:_MAX_CANDIDATES]:
        if not totals[best] or not (context.room or context.explaining):
            return
        text = snapshot.queries[queries[best]]
        yield Suggestion(text, "related", f"{totals[best]:.0f} clicks on the same pages", text)


def _top_pages(context: Context, clicks: Array) -> list[int]:
    urls = context.view.snapshot.pages
    pages = most_clicked(context.view.snapshot.graph, context.asked, clicks)
    present = (page for page in map(int, pages) if context.page(urls[page]))
    return list(islice(present, context.view.settings.top_pages))


def most_clicked(graph: Graph, query: int, clicks: Array) -> Array:
    """The pages clicked after `query`, most first. Among equals, the first that the log saw."""
    edges = graph.outgoing(query)
    pages, counts = graph.edges.page[edges], clicks[edges]
    return np.asarray(pages[np.lexsort((pages, -counts))][: np.count_nonzero(counts)])


def _domains(context: Context) -> list[Site]:
    pages = _top_pages(context, context.view.snapshot.graph.edges.clicks)
    hosts = dict.fromkeys(host_and_path(context.view.snapshot.pages[page])[0] for page in pages)
    return list(filter(context.query.scope.narrowed_by, map(Site, filter(None, hosts))))
