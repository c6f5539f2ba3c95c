"""One recompute's result. It never changes, so any number of requests read it without a lock."""

from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from goalstore.arrays import Array, Strings
from goalsuggest.model.bursts import SiteTraffic, threshold
from goalsuggest.model.events import Clicks, Events, Searches, Windows
from goalsuggest.model.graph import Graph, build_graph, tally
from goalsuggest.model.intent import HOT, OTHER, Intents, classify, count_days
from goalsuggest.model.prefixes import Prefixes
from goalsuggest.model.reading import Columns
from goalsuggest.model.sessions import Retries, read_sessions
from goalsuggest.model.similarity import Similar
from goalsuggest.settings import Settings
from goalsuggest.types import INTENTS, Intent, Strategy, Trend
from goaltext import fingerprint

# No query has this id, so it stands for any that the log has not seen, and has no edges.
UNSEEN = 0


@dataclass(frozen=True, eq=False)
class Snapshot:
    queries: Strings
    pages: Strings
    fingerprints: Array
    """Of every query, sorted."""
    fingerprint_owners: Array
    graph: Graph
    retries: Retries
    intents: Intents
    similar: Similar
    prefixes: Prefixes
    as_of: Array
    """One number: the moment that it shows, or 0 before the first recompute."""

    @cached_property
    def text(self) -> Callable[[int], str]:
        """A query's text, by its id. Advice asks for the same few again and again."""
        return lru_cache(maxsize=20_000)(self.queries.__getitem__)

    def find(self, key: str) -> int:
        """The id of the query with this key."""
        wanted, known = fingerprint(key), self.fingerprints.data
        place = bisect_right(known, wanted) - 1
        return int(self.fingerprint_owners.item(place)) if known[place] == wanted else UNSEEN

    def intent(self, query: int, strategy: Strategy) -> Intent:
        """The intent that searchers may see: none until the query is eligible."""
        if strategy == "baseline" or not self.graph.eligible.item(query):
            return "other"
        return INTENTS[int(self._intents_by(strategy).item(query))]

    def count_intents(self, strategy: Strategy) -> dict[Intent, int]:
        """How many of the queries in the window have each intent, as searchers see it."""
        active = self.graph.clicked_searches > 0
        active[self.intents.searches.query] = True
        shown = self.graph.eligible & (strategy != "baseline")
        intents = np.where(shown, self._intents_by(strategy), OTHER)
        counts = np.bincount(intents[active], minlength=len(INTENTS))
        return dict(zip(INTENTS, counts.tolist(), strict=True))

    def _intents_by(self, strategy: Strategy) -> Array:
        return self.intents.paper if strategy == "paper" else self.intents.goal


# Queries beyond the most used have too few clicks to inform a similar one.
_MAX_SIMILAR = 50_000
# A count from elsewhere covers months, and says nothing of clicks here.
_SEED_WEIGHT = 0.01


def build_snapshot(
    events: Events, windows: Windows, log_start: int, seeds: Columns, settings: Settings
) -> Snapshot:
    # NumPy releases the GIL, so threads give a run a second core.
    with ThreadPoolExecutor(2) as threads:
        daily = threads.submit(count_days, events, windows, log_start, settings)
        sessions = threads.submit(read_sessions, events, windows)
        counts = tally(events, windows, settings, threads)
        owners = threads.submit(np.argsort, events.fingerprints)
        similar = threads.submit(_similar, events.queries, counts.visitors, settings)
        unclicked, retries = sessions.result()
        is_hot = daily.result().is_hot
        graph = build_graph(events, counts, unclicked, is_hot, windows, settings, threads)
        intents = classify(graph, daily.result(), settings)
        return Snapshot(
            queries=events.queries,
            pages=events.pages,
            fingerprints=events.fingerprints[owners.result()],
            fingerprint_owners=owners.result().astype(np.int32),
            graph=graph,
            retries=retries,
            intents=intents,
            prefixes=_prefixes(events.queries, graph, intents, seeds, settings),
            similar=similar.result(),
            as_of=np.array([windows.as_of]),
        )


def _similar(texts: Strings, visitors: Array, settings: Settings) -> Similar:
    eligible = np.flatnonzero((visitors >= settings.min_visitors) & texts.filled())
    used = eligible[np.argsort(-visitors[eligible], kind="stable")[:_MAX_SIMILAR]]
    return Similar.of(used, [texts[query] for query in used.tolist()])


def _prefixes(
    texts: Strings, graph: Graph, intents: Intents, seeds: Columns, settings: Settings
) -> Prefixes:
    # A query's weight, less the visitors who found nothing to click.
    shares = np.bincount(graph.edges.query, graph.edges.share, len(texts)).astype(np.float32)
    scores = shares.clip(max=1) * graph.weight * graph.eligible
    counted = seeds["count"] >= settings.min_visitors
    scores[seeds["query"][counted]] += _SEED_WEIGHT * np.log1p(seeds["count"][counted])
    scores[(intents.goal == HOT) & graph.eligible] += scores.max()
    queries = np.flatnonzero((scores > 0) & texts.filled())
    return Prefixes.of(queries, texts, scores[queries])


def empty_snapshot(settings: Settings) -> Snapshot:
    """What serves until the first recompute."""
    none, unseen = np.empty(0, np.int32), Strings.of([""])
    flags, positions = none.astype(bool), none.astype(np.uint8)
    clicks = Clicks(none, none, none, none, positions, flags, flags, none)
    events = Events(Searches(none, none, none), clicks, none, unseen, np.zeros(1, np.int64), unseen)
    seeds = {"query": none, "count": none}
    return build_snapshot(events, Windows.ending(0, settings), 0, seeds, settings)


def trend(snapshot: Snapshot, key: str, settings: Settings) -> Trend:
    intents, query = snapshot.intents, np.array([snapshot.find(key)])
    visitors, last_hour = intents.visitors.table(query)[0], intents.last_hour.table(query)[0, 0]
    days_logged = int(intents.days_logged[0])
    traffic = SiteTraffic.of(intents.visitors, days_logged)
    history = visitors[1 : days_logged + 1][::-1].tolist()
    return Trend(key, int(visitors[0]), history, threshold(visitors, last_hour, traffic, settings))


def hot_queries(snapshot: Snapshot) -> list[int]:
    """Those with most visitors today first."""
    queries = np.flatnonzero((snapshot.intents.goal == HOT) & snapshot.graph.eligible)
    today = snapshot.intents.visitors.table(queries)[:, 0]
    return list(queries[np.argsort(-today, kind="stable")].tolist())
