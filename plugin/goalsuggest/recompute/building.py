"""Making a snapshot of a ledger."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from goalsuggest.recompute.classifying import classify, count_days
from goalsuggest.recompute.columns import Columns
from goalsuggest.recompute.graphing import build_graph
from goalsuggest.recompute.ledger import Clicks, Ledger, Searches
from goalsuggest.recompute.windows import DAY, Windows
from goalsuggest.settings import Settings
from goalsuggest.snapshot.graph import Graph
from goalsuggest.snapshot.prefixes import Prefixes
from goalsuggest.snapshot.similar import Similar
from goalsuggest.snapshot.snapshot import HOT, Intents, Snapshot
from goalsuggest.strategies.wording import spelling
from goaltext.arrays import Array, Strings

# Queries beyond the most used have too few clicks to lend.
_MOST_LENDERS = 50_000
# A count from elsewhere covers months, and says nothing of clicks here.
_SEED_MERIT = 0.01


def build_snapshot(
    ledger: Ledger, windows: Windows, log_start: int, seeds: Columns, settings: Settings
) -> Snapshot:
    # NumPy lets go of the interpreter, so threads give a run a second core.
    with ThreadPoolExecutor(2) as aside:
        counts = aside.submit(count_days, ledger, windows, settings)
        owners = aside.submit(np.argsort, ledger.fingerprints)
        graph = build_graph(ledger, windows, settings, aside)
        similar = aside.submit(_similar, ledger.queries, graph)
        intents = classify(
            graph, counts.result(), max(windows.as_of - log_start, 0) // DAY, settings
        )
        return Snapshot(
            queries=ledger.queries,
            pages=ledger.pages,
            fingerprints=ledger.fingerprints[owners.result()],
            fingerprint_owners=owners.result().astype(np.int32),
            graph=graph,
            intents=intents,
            prefixes=_prefixes(ledger.queries, graph, intents, seeds, settings),
            similar=similar.result(),
        )


def _similar(texts: Strings, graph: Graph) -> Similar:
    clicked = np.flatnonzero((graph.visitors > 0) & texts.filled())
    lenders = clicked[np.argsort(-graph.weight[clicked], kind="stable")[:_MOST_LENDERS]]
    return Similar.of(lenders, [spelling(texts[query]) for query in lenders.tolist()])


def _prefixes(
    texts: Strings, graph: Graph, intents: Intents, seeds: Columns, settings: Settings
) -> Prefixes:
    merits: Array = graph.weight * graph.eligible
    counted = seeds["count"] >= settings.min_visitors
    merits[seeds["query"][counted]] += _SEED_MERIT * np.log1p(seeds["count"][counted])
    merits[(intents.goal == HOT) & graph.eligible] += merits.max()
    queries = np.flatnonzero((merits > 0) & texts.filled())
    return Prefixes.of(queries, texts, merits[queries])


def empty_snapshot(settings: Settings) -> Snapshot:
    """What serves until the first recompute."""
    none, unseen = np.empty(0, np.int32), Strings.of([""])
    ledger = Ledger(
        Searches(none, none, none),
        Clicks(none, none, none, none, none.astype(bool), none.astype(bool), none),
        none,
        unseen,
        np.zeros(1, np.int64),
        unseen,
    )
    seeds = {"query": none, "count": none}
    return build_snapshot(ledger, Windows.ending(0, settings), 0, seeds, settings)
