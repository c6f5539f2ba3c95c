"""What visitors did besides clicking: who clicked nothing, and what they searched for next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import pair, ranking, starts_of, unpair
from goalsuggest.model.distinct import latest, repeated, row_hashes, sorted_hashes
from goalsuggest.model.events import Events, Searches, Windows

# A search this soon after another may be a second try at the same goal.
_RETRY_SECONDS = 300
# After a click, only if the visitor came back at once. A longer dwell time means success.
_DWELL_SECONDS = 60


class Retry(NamedTuple):
    query: int
    without_click: int
    """Distinct visitors who went on to it after clicking nothing."""
    after_click: int


@dataclass(frozen=True)
class Retries:
    """For each query, those that its visitors typed next. The commonest first."""

    starts: Array
    rows: Array
    """The fields of a `Retry`."""

    def of(self, query: int, limit: int) -> Iterator[Retry]:
        first, end = self.starts.item(query), self.starts.item(query + 1)
        return map(Retry._make, self.rows[first : min(end, first + limit)].tolist())


class Sessions(NamedTuple):
    unclicked: Searches
    """For each visitor who typed a query and clicked nothing after it, their last such search."""
    retries: Retries


def read_sessions(events: Events, windows: Windows) -> Sessions:
    rows = events.searches.between(windows.activity_since, windows.as_of)
    searches = events.searches.picked(rows)
    has_click = _has_click(searches, events, windows)
    unclicked = searches.picked(~has_click)
    unclicked = unclicked.picked(latest(unclicked.time, unclicked.visitor, unclicked.query))
    return Sessions(unclicked, _retries(searches, has_click, len(events.queries)))


def _has_click(searches: Searches, events: Events, windows: Windows) -> Array:
    """For each search, whether its visitor has clicked after that query: a sort-merge join."""
    clicks = events.clicks
    rows = (clicks.searched > windows.activity_since) & (clicks.time <= windows.as_of)
    clicked = row_hashes(clicks.visitor[rows], unpair(events.edges)[0][clicks.edge[rows]])
    clicked.sort()
    typed, order = sorted_hashes(row_hashes(searches.visitor, searches.query))
    found = np.zeros(len(typed), bool)
    if len(clicked):
        found[order] = clicked.take(clicked.searchsorted(typed), mode="clip") == typed
    return found


def _retries(searches: Searches, has_click: Array, size: int) -> Retries:
    rows = np.flatnonzero(repeated(searches.visitor))
    # The sort is stable, so searches within one second stay in the order of the log.
    rows = rows[np.lexsort((searches.time[rows], searches.visitor[rows]))]
    time, visitor, query = searches.time[rows], searches.visitor[rows], searches.query[rows]
    first = np.flatnonzero(
        (visitor[1:] == visitor[:-1])
        & (np.diff(time) <= np.where(has_click[rows[:-1]], _DWELL_SECONDS, _RETRY_SECONDS))
        & (query[1:] != query[:-1])
    )
    steps = pair(query[first], query[first + 1])
    once = latest(time[first], visitor[first], steps)
    steps, step, visitors = np.unique(steps[once], return_inverse=True, return_counts=True)
    after_click = np.bincount(step[has_click[rows[first[once]]]], minlength=len(steps))
    source, target = unpair(steps)
    table = np.column_stack([target, visitors - after_click, after_click]).astype(np.int32)
    return Retries(starts_of(source, size), table[ranking(source, visitors)])
