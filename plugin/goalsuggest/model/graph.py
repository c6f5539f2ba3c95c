"""The click graph: which queries led to which pages."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import Lists, pair, ranking, starts_of, unpair
from goalsuggest.model.distinct import latest, row_hashes
from goalsuggest.model.events import SEARCH, VISITOR, VOTE, Events, Windows
from goalsuggest.settings import Settings
from goaltext.units import DAY


@dataclass(frozen=True)
class Edges:
    """A row for each query and page with a click, in order of query, then of falling weight."""

    query: Array
    page: Array
    clicks: Array
    recent_clicks: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked the page."""
    weight: Array
    """Distinct visitors, each worth half as much with every half-life since their last click."""


@dataclass(frozen=True)
class Graph:
    edges: Edges

    # By query.
    first_edge: Array
    clicked_searches: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked a result."""
    weight: Array
    eligible: Array
    """Whether the query may be shown to others."""
    had_hits: Array
    """Whether some click came from a search that had hits, as far as the log knows."""
    best_edge: Array
    """The edge to the query's destination, the page with most visitors. -1 without clicks."""
    score: Array
    """As a way to its destination: greater with its visitors, and with the share who go there."""
    searched_next: Lists
    """Eligible queries that enough visitors went on to. The commonest first."""

    # By page.
    page_weight: Array
    incoming: Lists
    """The edges from eligible queries."""
    queries_for: Lists
    """The eligible queries whose destination it is, by falling score."""

    def outgoing(self, query: int) -> slice:
        return slice(self.first_edge.item(query), self.first_edge.item(query + 1))

    def top_pages(self, query: int, limit: int) -> Iterator[tuple[int, float]]:
        """The query's weightiest pages, each with its weight."""
        first, end = self.first_edge.item(query), self.first_edge.item(query + 1)
        top = slice(first, min(end, first + limit))
        return zip(self.edges.page[top].tolist(), self.edges.weight[top].tolist(), strict=True)

    def top_queries(self, page: int, limit: int) -> list[int]:
        """The eligible queries with most clicks on the page."""
        return list(self.edges.query[self.incoming[page][:limit]].tolist())

    def destination(self, query: int) -> int:
        """The page with most of the query's visitors. Without clicks 0, which is no page."""
        edge = self.best_edge.item(query)
        return 0 if edge < 0 else int(self.edges.page.item(edge))

    def focus(self, query: int) -> float:
        """For a query with clicks, the share of its visitors who go to its destination."""
        visitors = self.visitors.item(query) or 1  # none, if nobody typed it
        return float(self.edges.visitors.item(self.best_edge.item(query)) / visitors)

    def led_lately(self, query: int, page: int) -> bool:
        edge = self.edge(query, page)
        return edge is not None and bool(self.edges.recent_clicks[edge])

    def edge(self, query: int, page: int) -> int | None:
        edges = self.outgoing(query)
        (found,) = (self.edges.page[edges] == page).nonzero()
        return int(edges.start + found[0]) if len(found) else None


# A search this soon after another is taken for a second try at the same goal.
_SECOND_TRY_SECONDS = 300
# Then a click stops fading, or one new visitor would outweigh any number of last term's.
_MAX_HALF_LIVES = 4


def build_graph(events: Events, windows: Windows, settings: Settings, threads: Executor) -> Graph:
    size, pages = len(events.queries), len(events.pages)
    edges, clicked_searches, visitors, had_hits = _tally(events, windows, settings, threads)
    eligible = (visitors >= settings.min_visitors) & events.queries.filled()
    searched_next = threads.submit(_second_tries, events, windows, eligible, settings)
    best_edge = best_edges(edges, edges.visitors, size)
    shown, ways = np.flatnonzero(eligible[edges.query]), best_edge[eligible]
    score = np.zeros(size, np.float32)
    score[eligible] = (edges.visitors[ways] / visitors[eligible]) ** 2 * edges.visitors[ways]
    return Graph(
        edges=edges,
        first_edge=starts_of(edges.query, size),
        clicked_searches=clicked_searches,
        visitors=visitors,
        weight=np.bincount(edges.query, edges.weight, size).astype(np.float32),
        eligible=eligible,
        had_hits=had_hits,
        best_edge=best_edge,
        score=score,
        page_weight=np.bincount(edges.page, edges.weight, pages).astype(np.float32),
        incoming=Lists.ranked(edges.page[shown], shown, edges.clicks[shown], pages),
        queries_for=Lists.ranked(edges.page[ways], edges.query[ways], score[eligible], pages),
        searched_next=searched_next.result(),
    )


def best_edges(edges: Edges, counts: Array, size: int) -> Array:
    """Each query's edge with the highest count, the weightiest among equals. -1 if it has none."""
    best = np.zeros(size, np.int64)
    np.maximum.at(best, edges.query, pair(counts, ~np.arange(len(counts), dtype=np.uint32)))
    return ~best.astype(np.int32)


def _tally(
    events: Events, windows: Windows, settings: Settings, threads: Executor
) -> tuple[Edges, Array, Array, Array]:
    """The edges, and by query: searches with a click, distinct visitors, whether it had hits."""
    clicks = events.clicks
    query, page = unpair(events.edges)
    inside = (clicks.time <= windows.as_of) & (clicks.searched > windows.graph_since)

    def flagged(flag: int) -> Array:
        return np.asarray(inside & (clicks.flags & flag != 0))

    votes = flagged(VOTE)
    weighing = threads.submit(_weights, events, votes, windows, settings)
    everything = _counts(clicks.edge, len(query))

    def by_edge(rows: Array) -> Array:
        # Most rows count, so it is quicker to take away those that do not.
        return np.asarray(everything - _counts(clicks.edge[~rows], len(query)))

    def by_query(rows: Array) -> Array:
        return np.bincount(query, by_edge(rows), len(events.queries)).astype(np.int32)

    searches, visitors = by_query(flagged(SEARCH)), by_query(flagged(VISITOR) & clicks.typed)
    had_hits = by_query(inside & clicks.had_hits) > 0
    counts, voters = by_edge(inside), by_edge(votes & clicks.typed)
    recent = _counts(clicks.edge[inside & (clicks.searched > windows.recent_since)], len(query))
    kept, weight = np.flatnonzero(counts), weighing.result()
    order = kept[ranking(query[kept], weight[kept])]
    columns = query, page, counts, recent, voters, weight
    return Edges(*(column[order] for column in columns)), searches, visitors, had_hits


def _counts(edges: Array, size: int) -> Array:
    # Unlike `bincount`, this makes no 64-bit copy of the clicks.
    counts = np.zeros(size, np.int32)
    np.add.at(counts, edges, np.int32(1))
    return counts


def _weights(events: Events, votes: Array, windows: Windows, settings: Settings) -> Array:
    """For each edge, what its votes are worth now."""
    worth = (windows.as_of - events.clicks.searched).astype(np.float32)
    worth /= -settings.half_life_days * DAY
    np.exp2(worth.clip(min=-_MAX_HALF_LIVES, out=worth), out=worth)
    worth *= votes
    return np.bincount(events.clicks.edge, worth, len(events.edges)).astype(np.float32)


def _second_tries(events: Events, windows: Windows, eligible: Array, settings: Settings) -> Lists:
    """For each query, those that enough distinct visitors typed next."""
    searches = events.searches
    rows = np.flatnonzero(searches.between(windows.activity_since, windows.as_of))
    by_visitor = (row_hashes(searches.visitor[rows]) >> np.uint64(33)).astype(np.int32)
    rows = rows[np.argsort(pair(by_visitor, searches.time[rows]))]
    time, visitor, query = searches.time[rows], searches.visitor[rows], searches.query[rows]
    tries = np.flatnonzero(
        (visitor[1:] == visitor[:-1])
        & (np.diff(time) <= _SECOND_TRY_SECONDS)
        & (query[1:] != query[:-1])
        & eligible[query[1:]]
    )
    steps = pair(query[tries], query[tries + 1])
    steps, counts = np.unique(steps[latest(time[tries], visitor[tries], steps)], return_counts=True)
    common = counts >= settings.min_visitors
    (first, second), counts = unpair(steps[common]), counts[common]
    return Lists.ranked(first, second, counts, len(eligible))
