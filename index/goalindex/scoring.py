"""BM25F: how much a term counts, by where it stands in a page and how rare it is."""

from math import log

K1 = 1.2
B = 0.75

PART_WEIGHTS = (1, 2, 2, 1)
"""How many times a token counts in the `text` field: title, headings, anchors, body."""

PARTS = len(PART_WEIGHTS)

TITLE_BOOST = 0.5
"""The title is scored again as a field of its own, so that a long body cannot drown it."""


def rarity(pages_with_term: int, pages: int) -> float:
    return log(1 + (pages - pages_with_term + 0.5) / (pages_with_term + 0.5))
