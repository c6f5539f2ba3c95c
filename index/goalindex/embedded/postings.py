"""Sorted lists of scored pages, and the set algebra over them."""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from goalstore.arrays import Array

# A binary search costs about this many times as much as touching one item in a plain pass.
_SEARCH_COST = 12


class Postings:
    """Pages with their scores."""

    __slots__ = ("_scores", "pages")

    def __init__(self, pages: Array, scores: Array) -> None:
        self.pages, self._scores = pages, scores

    def scores(self, at: Array | None = None) -> Array:
        """The scores of the pages at these places in the list, or of them all."""
        return self._scores if at is None else self._scores.take(at)

    def only(self, keep: Array) -> "Postings":
        (at,) = keep.nonzero()
        return Postings(self.pages.take(at), self.scores(at))


class TermPostings(Postings):
    """The pages that hold a term. Only those whose scores are asked for are scored."""

    __slots__ = ("_impact_scores", "_impacts", "idf")

    def __init__(self, pages: Array, impacts: Array, impact_scores: Array) -> None:
        self.pages, self._impacts, self._impact_scores = pages, impacts, impact_scores
        self.idf = 1.0

    def scores(self, at: Array | None = None) -> Array:
        scores = self._impact_scores.take(self._impacts if at is None else self._impacts.take(at))
        scores *= self.idf
        return scores


NOTHING = Postings(np.empty(0, np.uint32), np.empty(0, np.float32))

by_length = attrgetter("pages.size")


def intersection(lists: Sequence[Postings]) -> Postings:
    # Start from the rarest: each later step only probes the survivors.
    result, *others = sorted(lists, key=by_length)
    for other in others:
        if not len(result.pages):
            break
        present, places = locate(result.pages, other.pages)
        (at,) = present.nonzero()
        result = Postings(result.pages.take(at), result.scores(at) + other.scores(places.take(at)))
    return result


def union(lists: Sequence[Postings]) -> Postings:
    lists = [postings for postings in lists if len(postings.pages)]
    if len(lists) < 2:
        return lists[0] if lists else NOTHING
    pages = np.concatenate([postings.pages for postings in lists])
    scores = np.bincount(pages, np.concatenate([postings.scores() for postings in lists]))
    (pages,) = (scores > 0).nonzero()
    return Postings(pages.astype(np.uint32), scores.take(pages).astype(np.float32))


def distinct(ordered: Array) -> Array:
    return ordered.compress(np.diff(ordered, prepend=-1))


def locate(pages: Array, among: Array) -> tuple[Array, Array]:
    """For each of `pages`, whether it is in `among`, which is not empty, and if so where."""
    if len(pages) < 500 or len(pages) * _SEARCH_COST < len(among) + among[-1] // 8:
        places = among.searchsorted(pages)
    else:
        place_of = np.zeros(among[-1] + 1, np.int32)
        place_of[among.astype(np.intp)] = np.arange(len(among), dtype=np.int32)
        places = place_of.take(pages, mode="clip")
    return among.take(places, mode="clip") == pages, places


def best(scores: Array, count: int) -> Array:
    """The places of the `count` highest scores, best first. Equals keep their order."""
    if len(scores) <= 2 * count + 100:
        return (-scores).argsort(kind="stable")[:count]
    cut = scores.copy()
    cut.partition(-count)
    (contenders,) = (scores >= cut[-count]).nonzero()
    order = (-scores.take(contenders)).argsort(kind="stable")
    top: Array = contenders.take(order[:count])
    return top
