"""BM25F, by which a back end retrieves the pages that are worth a closer look."""

from math import log

import numpy as np

from goalstore.arrays import Array

K1 = 1.2
B = 0.75

FIELD_WEIGHTS = {"title": 1, "headings": 2, "anchors": 2, "description": 1, "body": 1}
"""How many times a token counts in the page's whole text."""

TITLE_BOOST = 0.5
"""The title is scored again by itself, so that a long body cannot drown it."""
NAME_BOOST = 2.0
"""What a page gains, for each unit of IDF, by being called just what was typed."""


def idf(pages_with_term: int, pages: int) -> float:
    return log(1 + (pages - pages_with_term + 0.5) / (pages_with_term + 0.5))


def bm25f(counts: Array, lengths: Array, mean_lengths: Array) -> Array:
    """What a term scores before its IDF. Each row has a column for the title and the whole text."""
    saturated = counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths / mean_lengths))
    title, text = saturated.T
    scores: Array = (TITLE_BOOST * title + text).astype(np.float32)
    return scores
