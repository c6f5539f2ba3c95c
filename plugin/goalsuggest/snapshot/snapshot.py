"""One recompute's result. It never changes, so any number of requests read it without a lock."""

from dataclasses import dataclass

import numpy as np

from goalsuggest.advice import Intent, Strategy
from goalsuggest.log.fingerprints import fingerprint
from goalsuggest.snapshot.activity import Activity
from goalsuggest.snapshot.graph import Graph
from goalsuggest.snapshot.prefixes import Prefixes
from goalsuggest.snapshot.similar import Similar
from goaltext.arrays import Array, Strings

INTENTS: tuple[Intent, ...] = ("other", "navigational", "hot")
NAVIGATIONAL, HOT = INTENTS.index("navigational"), INTENTS.index("hot")

# No query has this id, so it stands for any that the log has not seen, and has no edges.
UNSEEN = 0


@dataclass(frozen=True)
class Intents:
    """Each query's intent under each classifier, and the counts that decide what is hot."""

    paper: Array
    goal: Array
    searches: Activity
    visitors: Activity
    """Distinct visitors who typed the query and clicked."""
    last_hour: Activity
    days_logged: Array


@dataclass(frozen=True, eq=False)
class Snapshot:
    queries: Strings
    pages: Strings
    fingerprints: Array
    """Of every query, sorted."""
    fingerprint_owners: Array
    graph: Graph
    intents: Intents
    similar: Similar
    prefixes: Prefixes

    def find(self, key: str) -> int:
        """The id of the query with this key."""
        wanted = fingerprint(key)
        place = self.fingerprints.searchsorted(wanted, "right") - 1
        return int(self.fingerprint_owners[place]) if self.fingerprints[place] == wanted else UNSEEN

    def intent(self, query: int, strategy: Strategy) -> Intent:
        """The intent that searchers may see: none until the query is eligible."""
        if strategy == "baseline" or not self.graph.eligible[query]:
            return "other"
        return INTENTS[int(self._intents_by(strategy)[query])]

    def count_intents(self, strategy: Strategy) -> dict[Intent, int]:
        """How many of the queries in the window have each intent, as searchers see it."""
        active = self.graph.best_edge >= 0
        active[self.intents.searches.query] = True
        shown = self.graph.eligible & (strategy != "baseline")
        counts = np.bincount((self._intents_by(strategy) * shown)[active], minlength=len(INTENTS))
        return dict(zip(INTENTS, counts.tolist(), strict=True))

    def _intents_by(self, strategy: Strategy) -> Array:
        return self.intents.paper if strategy == "paper" else self.intents.goal
