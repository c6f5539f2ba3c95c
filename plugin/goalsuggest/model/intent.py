"""Each query's intent, by the published rules and by `goal`'s."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import unpair
from goalsuggest.model.bursts import Activity, SiteTraffic, is_burst, is_rising
from goalsuggest.model.distinct import latest
from goalsuggest.model.events import Events, Windows
from goalsuggest.model.graph import Graph
from goalsuggest.settings import Settings
from goalsuggest.types import INTENTS
from goaltext.units import DAY, HOUR

HOT, NAVIGATIONAL, OTHER = range(len(INTENTS))


@dataclass(frozen=True)
class Intents:
    """Each query's intent under each classifier, and the counts that decide what is hot."""

    paper: Array
    goal: Array
    """By the query's own clicks. What is navigational for a searcher, the estimate decides."""
    searches: Activity
    visitors: Activity
    """Distinct visitors who typed the query and clicked."""
    last_hour: Activity
    days_logged: Array


class DailyCounts(NamedTuple):
    searches: Activity
    visitors: Activity
    last_hour: Activity
    days_logged: int
    is_hot: Array
    """By query, under `goal`."""


def count_days(events: Events, windows: Windows, log_start: int, settings: Settings) -> DailyCounts:
    days, days_logged = settings.hot_history_days + 1, max(windows.as_of - log_start, 0) // DAY
    visitors, last_hour = _clicking_visitors(events, windows, days)
    active, traffic = visitors.active_today(), SiteTraffic.of(visitors, days_logged)
    counts, in_hour = visitors.table(active), last_hour.table(active)[:, 0]
    is_hot = np.zeros(len(events.queries), bool)
    is_hot[active] = is_rising(counts, in_hour, traffic.besides(counts), traffic, settings)
    return DailyCounts(_searches(events, windows, days), visitors, last_hour, days_logged, is_hot)


def classify(graph: Graph, daily: DailyCounts, settings: Settings) -> Intents:
    searches, visitors, last_hour, days_logged, is_hot = daily
    edges, share = graph.edges, settings.navigational_share

    paper = np.full(len(graph.eligible), OTHER, np.int8)
    paper[edges.query[edges.clicks > share * graph.clicked_searches[edges.query]]] = NAVIGATIONAL
    active = searches.active_today()
    counts = searches.table(active)
    paper[active[is_burst(counts[:, 0], counts[:, 1:], settings.hot_deviations)]] = HOT

    goal = np.full_like(paper, OTHER)
    goal[edges.query[(edges.share > share) & (edges.visitors >= settings.min_visitors)]] = (
        NAVIGATIONAL
    )
    goal[is_hot] = HOT
    return Intents(paper, goal, searches, visitors, last_hour, np.array([days_logged]))


def _searches(events: Events, windows: Windows, days: int) -> Activity:
    time = events.searches.time
    rows = events.searches.between(windows.activity_since, windows.as_of)
    return Activity.of(events.searches.query[rows], (windows.as_of - time[rows]) // DAY, days)


def _clicking_visitors(events: Events, windows: Windows, days: int) -> tuple[Activity, Activity]:
    """Distinct visitors who typed each query and clicked: by day, and in the last hour."""
    clicks = events.clicks
    inside = (clicks.searched > windows.activity_since) & (clicks.time <= windows.as_of)
    rows = np.flatnonzero(inside & clicks.typed)
    query, age = unpair(events.edges)[0][clicks.edge[rows]], windows.as_of - clicks.searched[rows]
    once = latest(clicks.searched[rows], clicks.visitor[rows], query, age // DAY)
    query, age = query[once], age[once]
    fresh = age < HOUR
    return Activity.of(query, age // DAY, days), Activity.of(query[fresh], age[fresh] // DAY, 1)
