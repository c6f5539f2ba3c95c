"""Short things that a searcher might type, picked from titles and headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import log
from typing import NamedTuple

from goalindex.analysis import UNSPACED, Analyzer, is_unspaced
from goalindex.model import Page
from goalindex.offers import key

MAX_WORDS = 5
MAX_CHARACTERS = 44
MAX_HEADINGS = 40
BOILERPLATE_PAGES = 6
"""A heading or part of a title on this many pages, like "See also", says nothing about any."""

_TITLE_SEPARATOR = re.compile(r"\s+(?:[-–—·•»/]+|::)\s+|\s*[|｜]\s*|[:：]\s+")
_CLAUSE_SEPARATOR = re.compile(r"\s[-–—]+\s|[:;,，：、]\s*(?=\D)|\s\(.*?\)|（.*?）|[.!?。]\s")
_NUMBERING = re.compile(
    r"""^(?: (?:chapter|part|section|appendix|step|table|figure)\s+
             (?:[\d.]+|[a-z]|[ivx]+)(?:[.:)]|$)
           | 第\s*\w{1,3}\s*[章节節部]
           | (?:\d{1,3}|[a-z])(?:\.\d+)*[.)](?=\s) | (?:\d{1,3}|[a-z])(?:\.\d+)+(?=\s) )\s*""",
    re.VERBOSE,
)
_ORNAMENTS = " .:!?¶#*。？！"
_UNQUOTED = str.maketrans({"’": "'", **dict.fromkeys('"“”„‘', " ")})
# Anything that marks code or would act as query syntax.
_UNNATURAL = re.compile(r"[][(){}<>=*$%@\\|~^`:;,_]|(?<!\S)[-./']")
_HAS_WORD = re.compile(rf"[^\W\d_]{{2}}|[{UNSPACED}]")


class Phrase(NamedTuple):
    text: str
    page: int
    """Its page's place in the batch."""
    worth: float


class Picked(NamedTuple):
    phrases: list[Phrase]
    """Best first."""
    boilerplate: list[str]


def pick_phrases(pages: Sequence[Page], analyzer: Analyzer) -> Picked:
    """The phrases of a batch of pages. The more pages, the better boilerplate is told apart."""
    read = lru_cache(maxsize=10_000)(lambda text: tuple(_natural_phrases(text, analyzer)))
    titles = [_TITLE_SEPARATOR.split(page.title) for page in pages]
    part_spread = Counter(part for parts in titles for part in set(parts))
    names = [
        {text for part in _own_parts(parts, part_spread) for text in read(part)} for parts in titles
    ]
    headings = [
        {text for line in page.headings[:MAX_HEADINGS] for text in read(line)} for page in pages
    ]
    spread = Counter(
        text for both in zip(names, headings, strict=True) for text in set.union(*both)
    )
    named = Counter(text for texts in names for text in texts)
    boilerplate = {
        text for text, pages in spread.items() if pages >= BOILERPLATE_PAGES * (1 + named[text])
    }
    boilerplate.update(
        text
        for part, pages in part_spread.items()
        if pages >= BOILERPLATE_PAGES
        for text in read(part)
        if not named[text]
    )
    usage = Counter(word for text in spread for word in text.split())
    phrases = [
        Phrase(text, number, _worth(text, text in names[number], page, usage))
        for number, page in enumerate(pages)
        for text in sorted((names[number] | headings[number]) - boilerplate)
    ]
    return Picked(sorted(phrases, key=lambda phrase: -phrase.worth), sorted(boilerplate))


def _own_parts(parts: list[str], spread: Counter[str]) -> list[str]:
    """The parts of a title that name the page, and not its site."""
    if len(parts) == 1:
        return parts
    rarest = min(spread[part] for part in parts)
    own = [part for part in parts if spread[part] == rarest]
    return own[:-1] if len(own) > 1 and own[-1] == parts[-1] else own


def _natural_phrases(line: str, analyzer: Analyzer) -> Iterator[str]:
    line = _NUMBERING.sub("", " ".join(line.lower().translate(_UNQUOTED).split()))
    for clause in _CLAUSE_SEPARATOR.split(line):
        for words in _short_runs(clause.strip(_ORNAMENTS).split(), analyzer.stop_words):
            if _is_natural(text := " ".join(words)):
                yield text


def _is_natural(text: str) -> bool:
    width = len(text) * (3 if is_unspaced(text[-1]) else 1)
    if width > MAX_CHARACTERS or not _HAS_WORD.search(text) or _UNNATURAL.search(text):
        return False
    # As a query it will be normalised, and must still find its page: `™` would become `TM`.
    return text.isascii() or key(text) == key(unicodedata.normalize("NFKC", text))


def _short_runs(words: list[str], stop_words: frozenset[str]) -> Iterator[list[str]]:
    """A short clause whole, and of a long one the runs of words between its stop words."""
    if len(words) <= MAX_WORDS:
        if not stop_words.issuperset(words):
            yield words[1:] if words[0] in ("the", "a", "an") else words
        return
    run: list[str] = []
    for word in [*words, ""]:
        if word and word not in stop_words:
            run.append(word)
            continue
        if 2 <= len(run) < MAX_WORDS:
            yield run
        run = []


def _worth(text: str, in_title: bool, page: Page, usage: Counter[str]) -> float:
    """Higher for a title, a well-linked page, two or three words, and words in common use."""
    words = text.split()
    familiarity = log(min(min(map(usage.__getitem__, words)), 20))
    standing = log(1 + len(page.anchors)) - 0.3 * page.url.count("/")
    oddness = abs(len(words) - 2.3) + 2 * (not text.replace(" ", "").isalpha())
    return 2 * in_title + 0.5 * familiarity + standing - 0.6 * oddness
