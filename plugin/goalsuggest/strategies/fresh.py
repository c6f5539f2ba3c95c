"""The fresh, more specific forms of a hot query: `china earthquake` for `china`."""

from collections.abc import Iterator

import numpy as np

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.wording import narrows, spelling

_PAGES_READ = 3
_QUERIES_PER_PAGE = 100


def fresh_forms(snapshot: Snapshot, key: str, asked: int) -> Iterator[tuple[int, str]]:
    """Those with over twice their usual visitors today, the greatest gain first, each with why."""
    graph, intents = snapshot.graph, snapshot.intents
    similar, _ = snapshot.similar.to(spelling(key))
    neighbours = [
        graph.edges.query[graph.incoming[page][:_QUERIES_PER_PAGE]]
        for page, _ in graph.top_pages(asked, _PAGES_READ)
    ]
    queries = np.unique(np.concatenate([similar[graph.eligible[similar]], *neighbours]))
    visitors = intents.visitors.table(queries)
    today, usual = visitors[:, 0], visitors[:, 1 : intents.days_logged[0] + 1].mean(axis=1)
    for place in np.argsort(usual - today, kind="stable").tolist():
        query = queries.item(place)
        if today[place] > 2 * usual[place] and narrows(snapshot.queries[query], key):
            yield (
                query,
                f"its fresh form: {today[place]} visitors today, {usual[place]:.1f} as a rule",
            )
