"""Reranking: a closer look at the best few dozen pages, as a weighted sum of signals.

`python -m bench.fitting` fits the weights by a softmax loss, so a score is a logarithm of odds:
one point more makes a page e times as likely to be the right one.
"""

from math import log

import numpy as np

from goalindex.occurrences import Occurrences, by_kind
from goalindex.pages import FIELDS
from goalindex.tokens import BODY, Zone
from goalstore.arrays import Array

DEPTH = 30
WEIGHTS = {
    "whole page": 0.8,
    "best passage": 2.6,
    "words together": 3.2,
    "early in the page": 2.6,
    "title and link texts": 0.6,
    "as typed": 1.3,
    "opens a line": 1.9,
    "exact name": 2.5,
    "links to the page": 3.2,
    "length": -2.6,
}
MEANING_WEIGHT = 10.0
"""For a question. A word or two mostly name the thing that is wanted, so there it counts less."""
_WEIGHTS = np.array(list(WEIGHTS.values()))

_NEAR_TOKENS = 4
_EARLY_TOKENS = 50
# What the first tokens of a body count, with a 0 for those before it and those far into it.
_EARLINESS = np.pad((1 + np.arange(20 * _EARLY_TOKENS) / _EARLY_TOKENS) ** -2, 1)
_OPENING = (Zone.TITLE, Zone.PROSE_START, Zone.SHORT_LINE_START, Zone.SECTION_HEADING)
# Six signals are BM25 on a count of their own. These are the counts that depend on the kind alone.
_BY_KIND = np.column_stack(
    [
        by_kind({}),  # words together
        by_kind({Zone.TITLE: 1, Zone.DESCRIPTION: 1}),  # early in the page
        by_kind({Zone.TITLE: 2, Zone.ANCHORS: 1}),  # title and link texts
        by_kind(dict.fromkeys(Zone, 1), otherwise=0),  # as typed
        by_kind(dict.fromkeys(_OPENING, 1), otherwise=0),  # opens a line
        by_kind({Zone.TITLE: 3, Zone.HEADINGS: 1, Zone.ANCHORS: 1}),  # exact name
    ]
).astype(float)
# For each of those, the count at which a word has half of its full worth.
_K1 = np.array([3, 0.8, 1.2, 1.2, 0.5, 0.5])
# Likewise the tokens in a page's link texts, and in its body.
_HALF_SIZES = np.array([20.0, 3000.0])
# A page's bounds times this are those two sizes: each field's end less its start.
_SIZES = np.diff(np.eye(len(FIELDS) + 1))[:, [Zone.ANCHORS, BODY]]


class Reranked:
    """Some candidates with their scores. The others follow them in the order retrieved."""

    def __init__(self, places: Array, found: Occurrences, retrieved: Array) -> None:
        self.places, self.found, self._signals = places, found, signals(retrieved, found)
        self.scores: Array = self._signals.dot(_WEIGHTS)
        self._added: dict[str, Array] = {}

    def add(self, reason: str, points: Array) -> None:
        self._added[reason] = points
        self.scores += points

    def reasons(self, row: int) -> dict[str, float]:
        """What each signal adds to one score."""
        own = dict(zip(WEIGHTS, (self._signals[row] * _WEIGHTS).tolist(), strict=True))
        return own | {why: points.item(row) for why, points in self._added.items() if points[row]}


def signals(retrieved: Array, found: Occurrences) -> Array:
    """A row for each page and a column for each of `WEIGHTS`, from 0 to 1."""
    weights = found.sought.weights
    pages, words, kinds = len(retrieved), len(weights), len(_BY_KIND)
    cell = found.page * words + found.word
    by_cell = np.bincount(cell * kinds + found.kind, minlength=pages * words * kinds)
    counts = by_cell.reshape(-1, kinds).dot(_BY_KIND)
    counts[:, 1] += np.bincount(cell, _EARLINESS.take(found.offset + 1, mode="clip"), len(counts))
    if words > 2:
        counts[:, 0] = np.bincount(cell, _neighbours(found), len(counts))
    saturated = (counts / (counts + _K1)).reshape(pages, words, -1)

    best = np.zeros(pages, np.float32)
    np.maximum.at(best, found.page, found.passage)
    sizes = found.bounds.dot(_SIZES) - 1  # less each field's break
    table = np.empty((pages, len(WEIGHTS)))
    table[:, 0] = retrieved / (max(retrieved.data) or 1)
    table[:, 1] = best
    table[:, 2:8] = weights.dot(saturated)
    table[:, 7] = saturated[:, -1, -1]  # the name stands after the words, and has no weight
    table[:, 8:] = sizes / (sizes + _HALF_SIZES)
    return table


def meaning_weight(words: int, has_full_match: bool) -> float:
    return MEANING_WEIGHT * (min(max((words - 2) / 3, 0.1), 1) if has_full_match else 1)


def _neighbours(found: Occurrences) -> Array:
    """For each occurrence, on how many sides a different word stands within a few tokens."""
    reach = np.array([len(phrase.tokens) + _NEAR_TOKENS for phrase in found.sought.phrases])
    reach[0] = -1  # the name is no word
    is_pair = found.address[1:] - found.address[:-1] <= reach.take(found.phrase[:-1])
    is_pair &= (found.word[1:] != found.word[:-1]) & (found.phrase[1:] != 0)
    sides = np.zeros(len(found.word))
    sides[1:] = is_pair
    sides[:-1] += sides[1:]
    return sides


def boost_points(scores: list[float], boosts: list[float], depth: int) -> Array:
    """What boosts add to `scores`. However close those are, rank r needs log(r) to reach the top.

    Pages past `depth` were reranked only for their boosts, so they start from behind the others.
    """
    order = sorted(range(len(scores))[:depth], key=scores.__getitem__, reverse=True)
    added, top = [0.0] * len(scores), scores[order[0]]

    def handicap(row: int, rank: int) -> float:
        return max(scores[row] - top + log(rank), 0)

    for rank, row in enumerate(order, 1):
        if boost := boosts[row]:
            added[row] = max(boost - handicap(row, rank), min(boost, 0))
    for row in range(depth, len(scores)):
        added[row] = boosts[row] - handicap(row, depth + 1)
    return np.array(added)
