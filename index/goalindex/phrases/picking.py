"""The phrases by which a batch of pages can be offered, and what each is worth."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import chain
from math import log
from operator import attrgetter
from typing import NamedTuple

import msgspec

from goalindex.analysis import Analyzer
from goalindex.model import Page
from goalindex.phrases.wording import natural_phrases

MAX_HEADINGS = 40
BOILERPLATE_PAGES = 6
"""A heading or part of a title on this many pages, like "See also", says nothing about any."""

_TITLE_SEPARATOR = re.compile(r"\s+(?:[-–—·•»/]+|::)\s+|\s*[|｜]\s*|[:：]\s+")


class Phrase(msgspec.Struct, frozen=True):
    text: str
    page: int
    """Its page's place in the batch."""
    worth: float


class Picked(NamedTuple):
    phrases: list[Phrase]
    """Best first."""
    boilerplate: list[str]


def pick_phrases(pages: Sequence[Page], analyzer: Analyzer) -> Picked:
    """The more pages there are, the better boilerplate is told apart."""
    read = cache(partial(natural_phrases, stop_words=analyzer.stop_words))
    titles = [_TITLE_SEPARATOR.split(page.title) for page in pages]
    part_spread = Counter(chain.from_iterable(map(set, titles)))
    found: list[tuple[str, int, bool]] = []
    for number, (page, parts) in enumerate(zip(pages, titles, strict=True)):
        texts = {text: False for line in page.headings[:MAX_HEADINGS] for text in read(line)}
        texts |= {text: True for part in _own_parts(parts, part_spread) for text in read(part)}
        found += [(text, number, in_title) for text, in_title in texts.items()]
    site_names = [part for part, spread in part_spread.items() if spread >= BOILERPLATE_PAGES]
    boilerplate = _boilerplate(found, {text for part in site_names for text in read(part)})
    usage = Counter(" ".join({text for text, _, _ in found}).split())
    phrases = [
        Phrase(text, number, _worth(text, in_title, pages[number], usage))
        for text, number, in_title in found
        if text not in boilerplate
    ]
    return Picked(sorted(phrases, key=attrgetter("worth"), reverse=True), sorted(boilerplate))


def _own_parts(parts: list[str], spread: Counter[str]) -> list[str]:
    """The parts of a title that name the page, and not its site."""
    if len(parts) == 1:
        return parts
    rarest = min(spread[part] for part in parts)
    own = [part for part in parts if spread[part] == rarest]
    return own[:-1] if len(own) > 1 and own[-1] == parts[-1] else own


def _boilerplate(found: list[tuple[str, int, bool]], site_names: set[str]) -> set[str]:
    """What is on many pages, yet names few of them or none."""
    spread = Counter([text for text, _, _ in found])
    named = Counter([text for text, _, in_title in found if in_title])
    common = (text for text, pages in spread.items() if pages >= BOILERPLATE_PAGES)
    headings = {text for text in common if spread[text] >= BOILERPLATE_PAGES * (1 + named[text])}
    return headings | site_names.difference(named)


def _worth(text: str, in_title: bool, page: Page, usage: Counter[str]) -> float:
    """Higher for a title, a well-linked page, two or three words, and words in common use."""
    words = text.split()
    familiarity = log(min(min(map(usage.__getitem__, words)), 20))
    standing = log(1 + len(page.anchors)) - 0.3 * page.url.count("/")
    oddness = abs(len(words) - 2.3) + 2 * (not text.replace(" ", "").isalpha())
    return 2 * in_title + 0.5 * familiarity + standing - 0.6 * oddness
