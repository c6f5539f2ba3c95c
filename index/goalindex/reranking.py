"""Reranking: a closer look at the best few dozen pages, as a weighted sum of signals.

`python -m bench.fitting` fits the weights by a softmax loss, so a score is a logarithm of odds:
one point more makes a page e times as likely to be the right one.
"""

import numpy as np

from goalindex.occurrences import Occurrences, Sought, by_kind
from goalindex.tokens import BODY, Zone
from goalstore.arrays import Array

DEPTH = 40
WEIGHTS = {
    "whole page": 1.7,
    "best passage": 1.7,
    "words together": 3.1,
    "early in the page": 2.6,
    "title and link texts": 0.6,
    "as typed": 1.3,
    "opens a line": 1.9,
    "exact name": 2.5,
    "links to the page": 3.9,
    "length": -2.4,
}
_WEIGHTS = np.array(list(WEIGHTS.values()), np.float32)

_PASSAGE_TOKENS = 80
_NEAR_TOKENS = 4
_EARLY_TOKENS = 50
# What the first tokens of a body count, with a 0 for those before it and those far into it.
_EARLINESS = np.pad((1 + np.arange(20 * _EARLY_TOKENS) / _EARLY_TOKENS) ** -2, 1)
_IN_BODY = by_kind({zone: 1 for zone in Zone if zone not in (Zone.HEADINGS, Zone.ANCHORS)})
_NAMING = {Zone.TITLE: 3, Zone.HEADINGS: 1, Zone.ANCHORS: 1}
_OPENING = (Zone.TITLE, Zone.PROSE_START, Zone.SHORT_LINE_START, Zone.SECTION_HEADING)
_BY_KIND = np.column_stack(
    [
        by_kind({}),
        by_kind({Zone.TITLE: 1, Zone.DESCRIPTION: 1}),
        by_kind({Zone.TITLE: 2, Zone.ANCHORS: 1}),
        by_kind(dict.fromkeys(Zone, 1), otherwise=0),
        by_kind(dict.fromkeys(_OPENING, 1), otherwise=0),
        by_kind(_NAMING),
    ]
)
# For each of those signals, the count at which a word has half of its full worth.
_K1 = np.array([3, 0.8, 1.2, 1.2, 0.5, 0.5], np.float32)


def signals(retrieved: Array, sought: Sought, found: Occurrences) -> Array:
    """A row for each page and a column for each of `WEIGHTS`, mostly from 0 to 1."""
    pages, words, kinds = len(retrieved), len(sought.weights), len(_BY_KIND)
    cell = found.page * words + found.word
    counts = np.bincount(cell * kinds + found.kind, minlength=pages * words * kinds)
    counts = counts.astype(np.float32).reshape(-1, kinds) @ _BY_KIND
    counts[:, 1] += np.bincount(
        cell, _EARLINESS.take(found.offsets() + 1, mode="clip"), len(counts)
    )
    if words > 2:
        (near,) = _is_near_next(sought, found).nonzero()
        counts[:, 0] = np.bincount(cell.take(np.append(near, near + 1)), minlength=len(counts))
    saturated = (counts / (counts + _K1)).reshape(pages, words, -1)

    table = np.zeros((pages, len(WEIGHTS)), np.float32)
    table[:, 0] = retrieved / (retrieved.max() or 1)
    in_body = _IN_BODY.take(found.kind)
    best = np.zeros(pages, np.float32)
    np.maximum.at(best, found.page, found.passages(sought.weights, in_body, _PASSAGE_TOKENS))
    table[:, 1] = best
    table[:, 2:7] = sought.weights @ saturated[..., :-1]
    table[:, 7] = saturated[:, -1, -1]
    sizes = found.lengths[:, Zone.ANCHORS :: BODY - Zone.ANCHORS] - 1
    table[:, 8:] = sizes / (sizes + _HALF_SIZES)
    return table


_HALF_SIZES = np.array([20, 3000], np.float32)


def scores(table: Array) -> Array:
    total: Array = table @ _WEIGHTS
    return total


def contributions(row: Array) -> dict[str, float]:
    return dict(zip(WEIGHTS, (row * _WEIGHTS).tolist(), strict=True))


def _is_near_next(sought: Sought, found: Occurrences) -> Array:
    """For each occurrence but the last, whether another word of the query follows closely."""
    gaps = found.address[1:] - found.address[:-1] - sought.table[2].take(found.phrase[:-1])
    others = found.word[1:]
    is_near: Array = (
        (gaps <= _NEAR_TOKENS) & (others != found.word[:-1]) & (others < len(sought.weights) - 1)
    )
    return is_near
