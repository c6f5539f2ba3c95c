"""`baseline` and `paper`, as Mostert and Hollink describe them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from goalsuggest.advice import Advice, Suggestion
from goalsuggest.snapshot.graph import Graph
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wording import is_url
from goaltext import Site
from goaltext.arrays import Array
from goaltext.urls import host_and_path

# Each candidate may cost a search, so the tail of a long list is not tried.
_MOST_CANDIDATES = 40


def baseline(shortlist: Shortlist) -> Advice:
    for neighbour in _neighbours(shortlist, shortlist.snapshot.graph.edges.clicks):
        shortlist.offer(neighbour)
    return Advice("other", shortlist.suggestions)


def paper(shortlist: Shortlist) -> Advice:
    intent = shortlist.snapshot.intent(shortlist.asked, "paper")
    edges, key = shortlist.snapshot.graph.edges, shortlist.query.key
    if intent == "other":
        return baseline(shortlist)
    if intent == "hot":
        for neighbour in _neighbours(shortlist, edges.recent_clicks):
            shortlist.offer(neighbour._replace(kind="trending"))
    else:
        for domain in _domains(shortlist) if shortlist.site_refinements else ():
            shortlist.offer(Suggestion(key, "site", "a domain clicked", key), domain)
        for neighbour in _neighbours(shortlist, edges.clicks):
            shortlist.offer(neighbour._replace(query=more_specific(key, neighbour.query)))
    return Advice(intent, shortlist.suggestions)


def more_specific(query: str, neighbour: str) -> str:
    """The append rule."""
    return neighbour if query in neighbour or is_url(neighbour) else f"{query} {neighbour}"


def _neighbours(shortlist: Shortlist, clicks: Array) -> Iterator[Suggestion]:
    """The other queries that led to this one's most clicked pages, by their clicks on them."""
    snapshot, pages = shortlist.snapshot, _top_pages(shortlist, clicks)
    if not pages:
        return
    edges = np.concatenate([snapshot.graph.incoming[page] for page in pages])
    queries, slot = np.unique(snapshot.graph.edges.query[edges], return_inverse=True)
    totals = np.bincount(slot, clicks[edges], len(queries)) * (queries != shortlist.asked)
    for best in np.argsort(-totals, kind="stable")[:_MOST_CANDIDATES]:
        if not totals[best] or not (shortlist.room or shortlist.explaining):
            return
        text = snapshot.queries[queries[best]]
        yield Suggestion(text, "related", f"{totals[best]:.0f} clicks on the same pages", text)


def _top_pages(shortlist: Shortlist, clicks: Array) -> list[int]:
    urls = shortlist.snapshot.pages
    pages = most_clicked(shortlist.snapshot.graph, shortlist.asked, clicks)
    present = (page for page in map(int, pages) if shortlist.title(urls[page]) is not None)
    return list(islice(present, shortlist.settings.top_pages))


def most_clicked(graph: Graph, query: int, clicks: Array) -> Array:
    """The pages clicked after `query`, most first. Among equals, the first that the log saw."""
    edges = graph.outgoing(query)
    pages, counts = graph.edges.page[edges], clicks[edges]
    return np.asarray(pages[np.lexsort((pages, -counts))][: np.count_nonzero(counts)])


def _domains(shortlist: Shortlist) -> list[Site]:
    pages = _top_pages(shortlist, shortlist.snapshot.graph.edges.clicks)
    hosts = dict.fromkeys(host_and_path(shortlist.snapshot.pages[page])[0] for page in pages)
    return list(filter(shortlist.query.scope.narrowed_by, map(Site, filter(None, hosts))))
