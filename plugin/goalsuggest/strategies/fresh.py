"""The fresh, more specific forms of a hot query: `china earthquake` for `china`."""

from collections.abc import Iterator

import numpy as np

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.wording import narrows, spelling

_PAGES_READ = 3
_QUERIES_PER_PAGE = 100
_LEAST_SURPRISE = 2


def fresh_forms(snapshot: Snapshot, key: str, asked: int) -> Iterator[tuple[int, str]]:
    """Those that have far more visitors today than usual, the most surprising first, with why."""
    graph, intents = snapshot.graph, snapshot.intents
    similar, _ = snapshot.similar.to(spelling(key))
    neighbours = [
        graph.edges.query[graph.incoming[page][:_QUERIES_PER_PAGE]]
        for page, _ in graph.top_pages(asked, _PAGES_READ)
    ]
    queries = np.unique(np.concatenate([similar[graph.eligible[similar]], *neighbours]))
    visitors = intents.visitors.table(queries)
    today, usual = visitors[:, 0], visitors[:, 1 : intents.days_logged[0] + 1].mean(axis=1)
    # In standard deviations, so that a new query beats a common one that has a good day.
    surprise = (today - usual) / np.sqrt(usual + 0.5)
    (risen,) = ((today > 2 * usual) & (surprise > _LEAST_SURPRISE)).nonzero()
    for place in risen[np.argsort(-surprise[risen], kind="stable")].tolist():
        query = queries.item(place)
        if narrows(snapshot.queries[query], key):
            yield (
                query,
                f"its fresh form: {today[place]} visitors today, {usual[place]:.1f} as a rule",
            )
