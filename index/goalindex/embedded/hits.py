"""From the matching pages of every segment to one page of hits."""

from bisect import bisect_right
from functools import partial
from itertools import accumulate

import numpy as np

from goalindex.embedded.matching import Matcher
from goalindex.embedded.postings import Postings, best
from goalindex.model import Hit
from goalindex.plan import Run
from goalindex.snippets import snippets

Matches = list[tuple[Matcher, Postings]]

_hit = partial(tuple.__new__, Hit)  # as Hit._make, in half the time


def ranked_hits(matches: Matches, ranks: slice, marked: list[Run] | None) -> list[Hit]:
    """The hits of those ranks. They have snippets if there are runs to be `marked`."""
    if len(matches) != 1:
        return _from_several(matches, ranks, marked) if matches else []
    matcher, found = matches[0]
    scores = found.scores()
    top = best(scores, ranks.stop)[ranks]
    return _describe(matcher, found.pages.take(top).tolist(), scores.take(top).tolist(), marked)


def _from_several(matches: Matches, ranks: slice, marked: list[Run] | None) -> list[Hit]:
    scores = np.concatenate([found.scores() for _, found in matches])
    starts = [0, *accumulate(len(found.pages) for _, found in matches)]
    top = best(scores, ranks.stop)[ranks].tolist()
    by_segment: dict[int, list[int]] = {}
    for place in top:
        by_segment.setdefault(bisect_right(starts, place) - 1, []).append(place)
    hits: dict[int, Hit] = {}
    for number, places in by_segment.items():
        matcher, found = matches[number]
        pages = [found.pages.item(place - starts[number]) for place in places]
        described = _describe(matcher, pages, [*map(scores.item, places)], marked)
        hits.update(zip(places, described, strict=True))
    return [hits[place] for place in top]


def _describe(
    matcher: Matcher, pages: list[int], scores: list[float], marked: list[Run] | None
) -> list[Hit]:
    segment = matcher.live.segment
    passages = [""] * len(pages)
    if marked is not None:
        passages = snippets(segment.text, matcher.sought(marked), map(segment.body, pages))
    return list(map(_hit, zip(*segment.labels(pages), passages, scores, strict=True)))
