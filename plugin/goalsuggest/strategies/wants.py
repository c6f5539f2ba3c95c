"""Estimating which pages a searcher may want."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.wording import spelling

P = dict(least=0.25, lenders=16, pages=6, own=16, power=3, prior=3.0, use=0.5, claim=0.3)


class Want(NamedTuple):
    page: int
    likelihood: float
    """The chance that the searcher is after this page."""
    affinity: float
    """The share of the page's visitors who came by this query, or by one like it."""


def likenesses(snapshot: Snapshot, key: str, asked: int) -> dict[int, float]:
    """The logged queries most like this one, and how like it each is, from 0 to 1."""
    queries, similarity = snapshot.similar.to(spelling(key), P["least"])
    merit = similarity ** P["power"] * snapshot.graph.weight[queries] ** P["use"]
    best = np.argsort(-merit)[: P["lenders"]]
    alike = dict(zip(queries[best].tolist(), similarity[best].tolist(), strict=True))
    alike.pop(asked, None)
    return alike


def wanted_pages(snapshot: Snapshot, asked: int, alike: dict[int, float]) -> list[Want]:
    """The query's own clicks, smoothed with those of queries like it. The likeliest page first."""
    graph = snapshot.graph
    borrowed: dict[int, float] = defaultdict(float)
    arrivals: dict[int, float] = defaultdict(float)
    trust = 1e-9
    for query, likeness in alike.items():
        total = float(graph.weight[query])
        say = likeness ** P["power"] * total ** P["use"]
        trust += say
        for page, weight in graph.top_pages(query, P["pages"]):
            borrowed[page] += say * weight / total
            arrivals[page] += weight * (likeness > P["claim"])
    own = dict(graph.top_pages(asked, P["own"]))
    total = float(graph.weight[asked]) + P["prior"]
    wants = [
        Want(
            page,
            (own.get(page, 0) + P["prior"] * borrowed[page] / trust) / total,
            (own.get(page, 0) + arrivals[page]) / float(graph.page_weight[page]),
        )
        for page in own.keys() | borrowed.keys()
    ]
    return sorted(wants, key=lambda want: -want.likelihood)
