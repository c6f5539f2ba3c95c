"""A query's recent days as the hot rule sees them."""

import numpy as np

from goalsuggest.advice import Trend
from goalsuggest.settings import Settings
from goalsuggest.snapshot.snapshot import HOT, Snapshot
from goalsuggest.strategies.bursts import Traffic, threshold


def trend(snapshot: Snapshot, key: str, settings: Settings) -> Trend:
    intents, query = snapshot.intents, np.array([snapshot.find(key)])
    visitors, last_hour = intents.visitors.table(query)[0], intents.last_hour.table(query)[0, 0]
    days_logged = int(intents.days_logged[0])
    traffic = Traffic.of(intents.visitors, days_logged)
    history = visitors[1 : days_logged + 1][::-1].tolist()
    return Trend(key, int(visitors[0]), history, threshold(visitors, last_hour, traffic, settings))


def hot_queries(snapshot: Snapshot) -> list[int]:
    """Those with most visitors today first."""
    queries = np.flatnonzero((snapshot.intents.goal == HOT) & snapshot.graph.eligible)
    today = snapshot.intents.visitors.table(queries)[:, 0]
    return list(queries[np.argsort(-today, kind="stable")].tolist())
