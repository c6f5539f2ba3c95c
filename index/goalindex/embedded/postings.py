"""Sorted lists of scored pages, and the set algebra over them."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from goalstore.arrays import Array

# A binary search costs about this many times as much as touching one item in a plain pass.
_SEARCH_COST = 12


class Postings(Struct, frozen=True):
    """Pages in order, with their scores."""

    pages: Array
    scores: Array

    def only(self, keep: Array) -> "Postings":
        (at,) = keep.nonzero()
        return Postings(self.pages.take(at), self.scores.take(at))

    def place_of(self, page: int) -> int | None:
        pages = self.pages.data
        at = bisect_left(pages, page)
        return at if at < len(pages) and pages[at] == page else None


NOTHING = Postings(np.empty(0, np.intp), np.empty(0, np.float32))


def intersection(lists: Sequence[Postings], weights: Sequence[float]) -> Postings:
    """The pages in every list, scored by the weighted sum."""
    # Start from the rarest: each later step only probes the survivors.
    (_, rarest), *others = sorted([(len(one.pages), at) for at, one in enumerate(lists)])
    pages, scores = lists[rarest].pages, lists[rarest].scores * weights[rarest]
    for _, other in others:
        if not len(pages):
            break
        present, places = locate(pages, lists[other].pages)
        (at,) = present.nonzero()
        pages = pages.take(at)
        scores = scores.take(at) + lists[other].scores.take(places.take(at)) * weights[other]
    return Postings(pages, scores)


def in_some(
    lists: Sequence[Postings], weights: Sequence[float], least: int, size: int
) -> tuple[Postings, Array]:
    """The pages in at least `least` lists, scored by the weighted sum, and in how many each is."""
    pages = np.concatenate([postings.pages for postings in lists])
    weighted = np.concatenate([p.scores * w for p, w in zip(lists, weights, strict=True)])
    counts, scores = np.bincount(pages, minlength=size), np.bincount(pages, weighted, size)
    (pages,) = (counts >= least).nonzero()
    return Postings(pages, scores.take(pages).astype(np.float32)), counts


def union(lists: Sequence[Postings]) -> Postings:
    """The pages in any list, each with its best score."""
    if len(lists) > 1:
        lists = [postings for postings in lists if len(postings.pages)]
    if len(lists) < 2:
        return lists[0] if lists else NOTHING
    pages = np.concatenate([postings.pages for postings in lists])
    scores = np.zeros(max([postings.pages.item(-1) for postings in lists]) + 1, np.float32)
    np.maximum.at(scores, pages, np.concatenate([postings.scores for postings in lists]))
    (pages,) = (scores > 0).nonzero()
    return Postings(pages, scores.take(pages))


def locate(pages: Array, among: Array) -> tuple[Array, Array]:
    """For each of `pages`, whether it is in `among`, which is not empty, and if so where."""
    if len(pages) < 500 or len(pages) * _SEARCH_COST < len(among) + among[-1] // 8:
        places = among.searchsorted(pages)
    else:
        place_of = np.zeros(among[-1] + 1, np.int32)
        place_of[among] = np.arange(len(among), dtype=np.int32)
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
