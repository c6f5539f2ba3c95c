"""Adding the ledger's clicks up into the click graph."""

from concurrent.futures import Executor

import numpy as np

from goalsuggest.recompute.distinct import latest, scramble
from goalsuggest.recompute.ledger import SEARCH, VISITOR, VOTE, Ledger
from goalsuggest.recompute.windows import DAY, Windows
from goalsuggest.settings import Settings
from goalsuggest.snapshot.graph import Edges, Graph
from goalsuggest.snapshot.lists import Lists, pair, ranking, starts_of, unpair
from goaltext.arrays import Array

# A search this soon after another is taken for a second try at the same goal.
_SECOND_TRY_SECONDS = 300
# Then a click stops fading, or one new visitor would outweigh any number of last term's.
_MOST_HALF_LIVES = 4


def build_graph(ledger: Ledger, windows: Windows, settings: Settings, aside: Executor) -> Graph:
    size, pages = len(ledger.queries), len(ledger.pages)
    edges, clicked_searches, visitors, had_hits = _tally(ledger, windows, settings, aside)
    eligible = (visitors >= settings.min_visitors) & ledger.queries.filled()
    searched_next = aside.submit(_second_tries, ledger, windows, eligible, settings)
    best_edge = best_edges(edges, edges.visitors, size)
    shown, ways = np.flatnonzero(eligible[edges.query]), best_edge[eligible]
    merit = np.zeros(size, np.float32)
    merit[eligible] = (edges.visitors[ways] / visitors[eligible]) ** 2 * edges.visitors[ways]
    return Graph(
        edges=edges,
        first_edge=starts_of(edges.query, size),
        clicked_searches=clicked_searches,
        visitors=visitors,
        weight=np.bincount(edges.query, edges.weight, size).astype(np.float32),
        eligible=eligible,
        had_hits=had_hits,
        best_edge=best_edge,
        merit=merit,
        page_weight=np.bincount(edges.page, edges.weight, pages).astype(np.float32),
        incoming=Lists.ranked(edges.page[shown], shown, edges.clicks[shown], pages),
        ways_in=Lists.ranked(edges.page[ways], edges.query[ways], merit[eligible], pages),
        searched_next=searched_next.result(),
    )


def best_edges(edges: Edges, counts: Array, size: int) -> Array:
    """Each query's edge with the highest count, the weightiest among equals. -1 if it has none."""
    best = np.zeros(size, np.int64)
    np.maximum.at(best, edges.query, pair(counts, ~np.arange(len(counts), dtype=np.uint32)))
    return ~best.astype(np.int32)


def _tally(
    ledger: Ledger, windows: Windows, settings: Settings, aside: Executor
) -> tuple[Edges, Array, Array, Array]:
    """The edges, and by query: searches with a click, distinct visitors, whether it had hits."""
    clicks = ledger.clicks
    query, page = unpair(ledger.edges)
    inside = (clicks.time <= windows.as_of) & (clicks.searched > windows.graph_since)

    def marked(mark: int) -> Array:
        return np.asarray(inside & (clicks.marks & mark != 0))

    votes = marked(VOTE)
    weighing = aside.submit(_weights, ledger, votes, windows, settings)
    everything = _counts(clicks.edge, len(query))

    def by_edge(rows: Array) -> Array:
        # Most rows count, so it is quicker to take away those that do not.
        return np.asarray(everything - _counts(clicks.edge[~rows], len(query)))

    def by_query(rows: Array) -> Array:
        return np.bincount(query, by_edge(rows), len(ledger.queries)).astype(np.int32)

    searches, visitors = by_query(marked(SEARCH)), by_query(marked(VISITOR) & clicks.typed)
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


def _weights(ledger: Ledger, votes: Array, windows: Windows, settings: Settings) -> Array:
    """For each edge, what its votes are worth now."""
    worth = (windows.as_of - ledger.clicks.searched).astype(np.float32)
    worth /= -settings.half_life_days * DAY
    np.exp2(worth.clip(min=-_MOST_HALF_LIVES, out=worth), out=worth)
    worth *= votes
    return np.bincount(ledger.clicks.edge, worth, len(ledger.edges)).astype(np.float32)


def _second_tries(ledger: Ledger, windows: Windows, eligible: Array, settings: Settings) -> Lists:
    """For each query, those that enough distinct visitors typed next."""
    searches = ledger.searches
    rows = np.flatnonzero(searches.between(windows.activity_since, windows.as_of))
    by_visitor = (scramble(searches.visitor[rows]) >> np.uint64(33)).astype(np.int32)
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
