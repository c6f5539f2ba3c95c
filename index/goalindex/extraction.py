"""Keyphrase extraction: titles and headings, cut down to what a searcher might type."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from math import log
from operator import attrgetter
from typing import NamedTuple

import msgspec

from goalindex.analysis import Analyzer, analyzer_for, in_a_row
from goalindex.languages import STEMMERS
from goalindex.pages import Page
from goalindex.query import typed_tokens
from goalindex.titles import title_parts, without_numbering
from goaltext import InputError, parse
from goaltext.text import TOKEN, UNSPACED, is_unspaced, plain

MAX_HEADINGS = 40
BOILERPLATE_PAGES = 6
"""A heading or part of a title on this many pages, like "See also", says nothing about any."""


MAX_WORDS = 5
MAX_CHARACTERS = 44

# English only. `a` stays, as it may be a name: "A Level".
_IDLE_OPENERS = frozenset({"the", "an", "and", "or"})
_DANGLING = frozenset({"vs", "versus", "via", "using", "without", "and", "or", "the"})
_CLAUSE_SEPARATOR = re.compile(r"\s[-–—]+\s|[:;,，：、]\s*(?=\D)|\s\(.*?\)|（.*?）|[.!?。]\s")
_ORNAMENTS = " .:!?¶*。？！"
_UNQUOTED = str.maketrans({"’": "'", **dict.fromkeys('"“”„‘', " ")})
_PERMALINK = re.compile(r"(?<!\b[^\W\d])#")  # but not the sharp of C#
# Anything that marks code or would act as query syntax.
_UNNATURAL = re.compile(r"[][(){}<>=*$%@\\|~^`:;,]|(?<!\S)[-./']")
_HAS_WORD = re.compile(rf"[^\W\d_]{{2}}|[{UNSPACED}]")


class Keyphrase(msgspec.Struct, frozen=True):
    text: str
    page: int
    """Its page's place in the batch."""
    score: float


class Extracted(NamedTuple):
    phrases: list[Keyphrase]
    """Best first."""
    boilerplate: list[str]


def extract_keyphrases(pages: Sequence[Page], analyzer: Analyzer) -> Extracted:
    """The more pages there are, the better boilerplate is told apart."""
    read = cache(natural_phrases)
    titles = [title_parts(page.title) for page in pages]
    part_spread = Counter(chain.from_iterable(map(set, titles)))
    found: list[tuple[str, int, bool]] = []
    for number, (page, parts) in enumerate(zip(pages, titles, strict=True)):
        own = _analyzer_of(page, analyzer)
        texts = {text: False for line in page.headings[:MAX_HEADINGS] for text in read(line, own)}
        for part in _own_parts(parts, part_spread):
            texts |= dict.fromkeys(read(part, own), True)
        found += [(text, number, in_title) for text, in_title in texts.items()]
    names = [part for part, spread in part_spread.items() if spread >= BOILERPLATE_PAGES]
    boilerplate = _boilerplate(found, {text for name in names for text in read(name, analyzer)})
    usage = Counter(" ".join({text for text, _, _ in found}).split())
    phrases = [
        Keyphrase(text, number, _score(text, in_title, pages[number], usage))
        for text, number, in_title in found
        if text not in boilerplate
    ]
    return Extracted(sorted(phrases, key=attrgetter("score"), reverse=True), sorted(boilerplate))


def _analyzer_of(page: Page, default: Analyzer) -> Analyzer:
    """Many themes say `en` whatever the language, so that does not overrule the operator."""
    is_own = page.language != "en" and default.is_foreign(page.language)
    return analyzer_for(STEMMERS[page.language]) if is_own else default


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


def _score(text: str, in_title: bool, page: Page, usage: Counter[str]) -> float:
    """Higher for a title, a well-linked page, two or three words, and words in common use."""
    words = text.split()
    familiarity = log(min(min(map(usage.__getitem__, words)), 20))
    authority = log(1 + len(page.anchors)) - 0.3 * page.url.count("/")
    penalty = abs(len(words) - 2.3) + 2 * (not text.replace(" ", "").isalpha())
    return 2 * in_title + 0.5 * familiarity + authority - 0.6 * penalty


def natural_phrases(line: str, analyzer: Analyzer) -> list[str]:
    """Each is in lower case and, typed as a query, finds the page that has `line`."""
    bare = " ".join(_PERMALINK.sub(" ", line.lower().translate(_UNQUOTED)).split())
    clauses = _CLAUSE_SEPARATOR.split(without_numbering(bare))
    runs = [
        run
        for clause in clauses
        for run in _short_runs(clause.strip(_ORNAMENTS).split(), analyzer.stop_words)
    ]
    if analyzer.language == "english":
        runs = [run[1:] if run[0] in _IDLE_OPENERS and run[1:] else run for run in runs]
        runs = [run for run in runs if run[-1] not in _DANGLING]
    phrases = list(filter(_is_natural, map(" ".join, runs)))
    return phrases if line.isascii() else [text for text in phrases if _finds(text, line)]


def _short_runs(words: list[str], stop_words: frozenset[str]) -> Iterator[list[str]]:
    """A short clause whole, and of a long one the runs of words between its stop words."""
    if len(words) <= MAX_WORDS:
        if not stop_words.issuperset(words):
            yield words
        return
    run: list[str] = []
    for word in [*words, ""]:
        if word and word not in stop_words:
            run.append(word)
            continue
        if 2 <= len(run) < MAX_WORDS:
            yield run
        run = []


def _is_natural(text: str) -> bool:
    width = len(text) * (3 if is_unspaced(text[-1]) else 1)
    return width <= MAX_CHARACTERS and bool(_HAS_WORD.search(text)) and not _UNNATURAL.search(text)


def _finds(text: str, line: str) -> bool:
    """A query is normalised, which may change its words: `½` becomes `1⁄2`."""
    try:
        query = parse(text)
    except InputError:
        return False
    asked, present = map(plain, typed_tokens(query)), map(plain, TOKEN.findall(line))
    return in_a_row(asked) in in_a_row(present) and not (query.excluded or query.scope)
