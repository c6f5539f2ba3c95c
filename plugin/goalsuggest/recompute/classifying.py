"""Giving each query its intent, by the published rules and by `goal`'s."""

from typing import NamedTuple

import numpy as np

from goalsuggest.recompute.distinct import latest
from goalsuggest.recompute.graphing import best_edges
from goalsuggest.recompute.ledger import Ledger
from goalsuggest.recompute.windows import DAY, HOUR, Windows
from goalsuggest.settings import Settings
from goalsuggest.snapshot.activity import Activity
from goalsuggest.snapshot.graph import Graph
from goalsuggest.snapshot.lists import unpair
from goalsuggest.snapshot.snapshot import HOT, NAVIGATIONAL, Intents
from goalsuggest.strategies.bursts import Traffic, is_burst, is_rising
from goaltext.arrays import Array


class DailyCounts(NamedTuple):
    searches: Activity
    visitors: Activity
    last_hour: Activity


def count_days(ledger: Ledger, windows: Windows, settings: Settings) -> DailyCounts:
    days = settings.hot_history_days + 1
    return DailyCounts(_searches(ledger, windows, days), *_clicking_visitors(ledger, windows, days))


def classify(graph: Graph, daily: DailyCounts, days_logged: int, settings: Settings) -> Intents:
    searches, visitors, last_hour = daily
    edges, share = graph.edges, settings.navigational_share

    paper = np.zeros(len(graph.eligible), np.int8)
    top_clicks = _at(edges.clicks, best_edges(edges, edges.clicks, len(paper)))
    paper[top_clicks > share * graph.clicked_searches] = NAVIGATIONAL
    active = searches.active_today()
    counts = searches.table(active)
    paper[active[is_burst(counts[:, 0], counts[:, 1:], settings.hot_deviations)]] = HOT

    goal = np.zeros_like(paper)
    top = _at(edges.visitors, graph.best_edge)
    goal[(top > share * graph.visitors) & (top >= settings.min_visitors)] = NAVIGATIONAL
    active, traffic = visitors.active_today(), Traffic.of(visitors, days_logged)
    counts, rush = visitors.table(active), last_hour.table(active)[:, 0]
    goal[active[is_rising(counts, rush, traffic.besides(counts), traffic, settings)]] = HOT

    return Intents(paper, goal, searches, visitors, last_hour, np.array([days_logged]))


def _searches(ledger: Ledger, windows: Windows, days: int) -> Activity:
    time = ledger.searches.time
    rows = ledger.searches.between(windows.activity_since, windows.as_of)
    return Activity.of(ledger.searches.query[rows], (windows.as_of - time[rows]) // DAY, days)


def _clicking_visitors(ledger: Ledger, windows: Windows, days: int) -> tuple[Activity, Activity]:
    """Distinct visitors who typed each query and clicked: by day, and in the last hour."""
    clicks = ledger.clicks
    inside = (clicks.searched > windows.activity_since) & (clicks.time <= windows.as_of)
    rows = np.flatnonzero(inside & clicks.typed)
    query, age = unpair(ledger.edges)[0][clicks.edge[rows]], windows.as_of - clicks.searched[rows]
    once = latest(clicks.searched[rows], clicks.visitor[rows], query, age // DAY)
    query, age = query[once], age[once]
    fresh = age < HOUR
    return Activity.of(query, age // DAY, days), Activity.of(query[fresh], age[fresh] // DAY, 1)


def _at(by_edge: Array, edges: Array) -> Array:
    """The values at `edges`, and 0 where an edge is -1."""
    return np.asarray(np.pad(by_edge, (0, 1))[edges])
