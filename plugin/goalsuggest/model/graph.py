"""The click graph: which queries led to which pages, and what that says of each query's goal."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import Lists, pair, ranking, starts_of, unpair
from goalsuggest.model import click_model
from goalsuggest.model.events import SEARCH, VISITOR, VOTE, Events, Searches, Windows
from goalsuggest.settings import Settings
from goaltext.units import DAY

Number = TypeVar("Number", float, Array)


@dataclass(frozen=True)
class Edges:
    """A row for each query and page with a click, in order of query, then of falling share."""

    query: Array
    page: Array
    clicks: Array
    recent_clicks: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked the page or, if more, who came by links."""
    position: Array
    """Where the page stood when they clicked it, on average."""
    share: Array
    """Of the query's visitors, with or without a click. Recent ones count more."""
    likelihood: Array
    """That share, less stray clicks and as if every visitor had seen the page."""


@dataclass(frozen=True)
class Graph:
    edges: Edges

    # By query.
    first_edge: Array
    clicked_searches: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked a result."""
    unclicked: Array
    """Distinct visitors who typed it lately, and clicked nothing."""
    weight: Array
    """Of all its visitors, each faded by age."""
    eligible: Array
    """Whether the query may teach others, and be shown to them."""
    had_hits: Array
    """Whether some click came from a search that had hits, as far as the log knows."""
    top_page: Array
    """The page with most of its visitors in the whole window. 0 unless it is eligible."""
    focus: Array
    """That page's part of the query's clicks, of which recent ones count more."""

    # By page.
    incoming: Lists
    """The edges from eligible queries, by falling clicks."""
    queries_for: Lists
    """The eligible queries whose top page it is, by falling `merit`."""

    def outgoing(self, query: int, limit: int | None = None) -> slice:
        first, end = self.first_edge.item(query), self.first_edge.item(query + 1)
        return slice(first, end if limit is None else min(end, first + limit))

    def top_pages(self, query: int, limit: int) -> list[int]:
        return list(self.edges.page[self.outgoing(query, limit)].tolist())

    def merit(self, query: int) -> float:
        return _merit(float(self.focus.item(query)), self.visitors.item(query))

    def top_queries(self, page: int, limit: int) -> list[int]:
        """The eligible queries with most clicks on the page."""
        return list(self.edges.query.take(self.incoming[page][:limit]).tolist())


def _merit(focus: Number, visitors: Number) -> Number:
    """Of a query as a way to its top page: it should be common, and above all lead there."""
    merit: Number = focus**3 * visitors
    return merit


class Tally(NamedTuple):
    """The window's clicks, summed. The fields are those of `Edges` and `Graph`."""

    # By edge, in the order of `Events.edges`.
    clicks: Array
    recent_clicks: Array
    voters: Array
    weight: Array
    position: Array
    # By query.
    clicked_searches: Array
    visitors: Array
    had_hits: Array
    pages_per_visitor: Array


def tally(events: Events, windows: Windows, settings: Settings, threads: Executor) -> Tally:
    clicks, query = events.clicks, unpair(events.edges)[0]
    inside = (clicks.time <= windows.as_of) & (clicks.searched > windows.graph_since)

    def flagged(flag: int) -> Array:
        return np.asarray(inside & (clicks.flags & flag != 0))

    votes = flagged(VOTE)
    weighing = threads.submit(_weigh, events, votes, windows, settings)
    everything = _sums(clicks.edge, np.int32(1), len(query))

    def by_edge(rows: Array) -> Array:
        # Most rows count, so it is quicker to take away those that do not.
        return np.asarray(everything - _sums(clicks.edge[~rows], np.int32(1), len(query)))

    def by_query(counts: Array) -> Array:
        return np.bincount(query, counts, len(events.queries)).astype(np.int32)

    typists, linked = by_edge(votes & clicks.typed), clicks.edge[votes & ~clicks.typed]
    recent = clicks.edge[inside & (clicks.searched > windows.recent_since)]
    visitors = by_query(by_edge(flagged(VISITOR) & clicks.typed))
    return Tally(
        clicks=by_edge(inside),
        recent_clicks=_sums(recent, np.int32(1), len(query)),
        # One visitor may be in both counts, so they are not added.
        voters=np.maximum(typists, _sums(linked, np.int32(1), len(query))),
        clicked_searches=by_query(by_edge(flagged(SEARCH))),
        visitors=visitors,
        had_hits=by_query(by_edge(inside & clicks.had_hits)) > 0,
        pages_per_visitor=(by_query(typists) / visitors.clip(1)).clip(1),
        weight=weighing.result()[0],
        position=weighing.result()[1],
    )


def _weigh(
    events: Events, votes: Array, windows: Windows, settings: Settings
) -> tuple[Array, Array]:
    """For each edge, what its votes are worth now, and their mean position."""
    clicks, size = events.clicks, len(events.edges)
    worth = click_model.faded(windows.as_of - clicks.searched, settings)
    worth *= votes
    weight = _sums(clicks.edge, worth, size)
    worth *= clicks.position
    return weight, (_sums(clicks.edge, worth, size) / weight.clip(1e-6)).clip(1)


def _sums(edges: Array, values: Array | np.int32, size: int) -> Array:
    # Unlike `bincount`, this makes no 64-bit copy of the clicks.
    sums = np.zeros(size, values.dtype)
    np.add.at(sums, edges, values)
    return sums


def build_graph(
    events: Events,
    counts: Tally,
    unclicked: Searches,
    is_hot: Array,
    windows: Windows,
    settings: Settings,
    threads: Executor,
) -> Graph:
    size, pages = len(events.queries), len(events.pages)
    query, page = unpair(events.edges)
    by_edge, unclicked_weight = _weights(events, counts, unclicked, is_hot, windows, settings)
    clicked = np.bincount(query, by_edge, size)
    weight = (clicked / counts.pages_per_visitor + unclicked_weight).astype(np.float32)
    without_click = np.bincount(unclicked.query, minlength=size).astype(np.int32)

    kept = np.flatnonzero(counts.clicks)
    order = kept[ranking(query[kept], by_edge[kept])]
    query, page, by_edge, position = (row[order] for row in (query, page, by_edge, counts.position))
    clicks, recent, voters = counts.clicks[order], counts.recent_clicks[order], counts.voters[order]
    eligible = (counts.visitors >= settings.min_visitors) & events.queries.filled()
    shown = np.flatnonzero(eligible[query])
    incoming = threads.submit(Lists.ranked, page[shown], shown, clicks[shown], pages)

    share = (by_edge / weight[query].clip(1e-6)).clip(max=1)
    intended = click_model.without_strays(share, click_model.popularity(query, page, by_edge))
    seen_by = (counts.visitors + without_click)[query]
    likelihood = click_model.without_position_bias(intended, position, seen_by)
    likelihood /= np.bincount(query, likelihood, size).clip(1).astype(np.float32)[query]
    edges = Edges(query, page, clicks, recent, voters, position, share, likelihood)

    top = _best_edges(query[shown], shown, voters[shown], size)[eligible]
    top_page, focus = np.zeros(size, np.int32), np.zeros(size, np.float32)
    top_page[eligible] = page[top]
    focus[eligible] = by_edge[top] / clicked[eligible].clip(1e-6)
    merit = _merit(focus[eligible], counts.visitors[eligible])
    return Graph(
        edges=edges,
        first_edge=starts_of(query, size),
        clicked_searches=counts.clicked_searches,
        visitors=counts.visitors,
        unclicked=without_click,
        weight=weight,
        eligible=eligible,
        had_hits=counts.had_hits,
        top_page=top_page,
        focus=focus,
        incoming=incoming.result(),
        queries_for=Lists.ranked(page[top], query[top], merit, pages),
    )


def _best_edges(query: Array, edge: Array, counts: Array, size: int) -> Array:
    """Each query's edge with the highest count, the first among equals."""
    best = np.zeros(size, np.int64)
    np.maximum.at(best, query, pair(counts, ~edge.astype(np.uint32)))
    return ~best.astype(np.int32)


def _weights(
    events: Events,
    counts: Tally,
    unclicked: Searches,
    is_hot: Array,
    windows: Windows,
    settings: Settings,
) -> tuple[Array, Array]:
    """The weight of each edge's visitors, and of each query's without a click.

    A hot query means something new, so only its last day counts.
    """
    by_edge, age = counts.weight, windows.as_of - unclicked.time
    if is_hot.any():
        clicks, hot_edge = events.clicks, is_hot[unpair(events.edges)[0]]
        rows = np.flatnonzero(clicks.searched > windows.as_of - DAY)
        rows = rows[(clicks.flags[rows] & VOTE != 0) & (clicks.time[rows] <= windows.as_of)]
        today = _sums(clicks.edge[rows], np.ones(len(rows), np.float32), len(by_edge))
        by_edge = np.where(hot_edge, today, by_edge)
    worth = np.where(is_hot[unclicked.query], age < DAY, click_model.faded(age, settings))
    return by_edge, np.bincount(unclicked.query, worth, len(is_hot))
