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
_LEADING_FILLERS = frozenset({"the", "an", "and", "or"})
_TRAILING_FILLERS = frozenset({"vs", "versus", "via", "using", "without", "and", "or", "the"})
_CLAUSE_SEPARATOR = re.compile(r"\s[-–—]+\s|[:;,，：、]\s*(?=\D)|\s\(.*?\)|（.*?）|[.!?。]\s")
_EDGE_PUNCTUATION = " .:!?¶*。？！"
_UNQUOTED = str.maketrans({"’": "'", **dict.fromkeys('"“”„‘', " ")})
_PERMALINK = re.compile(r"(?<!\b[^\W\d])#")  # but not the sharp of C#
# Anything that marks code or would act as query syntax.
_UNNATURAL = re.compile(r"[][(){}<>=*$%@\\|~^`:;,]|(?<!\S)[-./']")
_HAS_WORD = re.compile(rf"[^\W\d_]{{2}}|[{UNSPACED}]")

_Occurrence = tuple[str, int, bool]
"""A phrase, its page's place in the batch, and whether it is in that page's title."""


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
    phrases_in = cache(natural_phrases)
    titles = [title_parts(page.title) for page in pages]
    part_frequency = Counter(chain.from_iterable(map(set, titles)))
    found: list[_Occurrence] = []
    for number, (page, parts) in enumerate(zip(pages, titles, strict=True)):
        own = _analyzer_of(page, analyzer)
        headings = page.headings[:MAX_HEADINGS]
        texts = {text: False for line in headings for text in phrases_in(line, own)}
        for part in _own_parts(parts, part_frequency):
            texts |= dict.fromkeys(phrases_in(part, own), True)
        found += [(text, number, in_title) for text, in_title in texts.items()]
    names = [part for part, frequency in part_frequency.items() if frequency >= BOILERPLATE_PAGES]
    site_names = {text for name in names for text in phrases_in(name, analyzer)}
    boilerplate = _boilerplate(found, site_names)
    word_frequency = Counter(" ".join({text for text, _, _ in found}).split())
    phrases = [
        Keyphrase(text, number, _score(text, in_title, pages[number], word_frequency))
        for text, number, in_title in found
        if text not in boilerplate
    ]
    return Extracted(sorted(phrases, key=attrgetter("score"), reverse=True), sorted(boilerplate))


def _analyzer_of(page: Page, default: Analyzer) -> Analyzer:
    """Many themes say `en` whatever the language, so that does not overrule the operator."""
    is_own = page.language != "en" and default.is_foreign(page.language)
    return analyzer_for(STEMMERS[page.language]) if is_own else default


def _own_parts(parts: list[str], frequency: Counter[str]) -> list[str]:
    """The parts of a title that name the page: the rarest. In a tie, the last names the site."""
    if len(parts) == 1:
        return parts
    rarest = min(frequency[part] for part in parts)
    own = [part for part in parts if frequency[part] == rarest]
    return own[:-1] if len(own) > 1 and own[-1] == parts[-1] else own


def _boilerplate(found: list[_Occurrence], site_names: set[str]) -> set[str]:
    """Phrases that are on many pages but in few titles, and site names that title no page."""
    frequency = Counter([text for text, _, _ in found])
    titled = Counter([text for text, _, in_title in found if in_title])
    common = (text for text, pages in frequency.items() if pages >= BOILERPLATE_PAGES)
    headings = {t for t in common if frequency[t] >= BOILERPLATE_PAGES * (1 + titled[t])}
    return headings | site_names.difference(titled)


def _score(text: str, in_title: bool, page: Page, word_frequency: Counter[str]) -> float:
    """Higher for a title, a well-linked page, two or three words, and words in common use."""
    words = text.split()
    familiarity = log(min(min(map(word_frequency.__getitem__, words)), 20))
    authority = log(1 + len(page.anchors)) - 0.3 * page.url.count("/")
    penalty = abs(len(words) - 2.3) + 2 * (not text.replace(" ", "").isalpha())
    return 2 * in_title + 0.5 * familiarity + authority - 0.6 * penalty


def natural_phrases(line: str, analyzer: Analyzer) -> list[str]:
    """Each is in lower case and, typed as a query, finds the page that has `line`."""
    bare = " ".join(_PERMALINK.sub(" ", line.lower().translate(_UNQUOTED)).split())
    clauses = _CLAUSE_SEPARATOR.split(without_numbering(bare))
    candidates = [
        words
        for clause in clauses
        for words in _candidates(clause.strip(_EDGE_PUNCTUATION).split(), analyzer.stop_words)
    ]
    if analyzer.language == "english":
        candidates = [c[1:] if c[0] in _LEADING_FILLERS and c[1:] else c for c in candidates]
        candidates = [words for words in candidates if words[-1] not in _TRAILING_FILLERS]
    phrases = list(filter(_is_natural, map(" ".join, candidates)))
    return phrases if line.isascii() else [text for text in phrases if _finds(text, line)]


def _candidates(words: list[str], stop_words: frozenset[str]) -> Iterator[list[str]]:
    """A short clause whole. A long one is split at its stop words, as in RAKE."""
    if len(words) <= MAX_WORDS:
        if not stop_words.issuperset(words):
            yield words
        return
    span: list[str] = []
    for word in [*words, ""]:
        if word and word not in stop_words:
            span.append(word)
            continue
        if 2 <= len(span) < MAX_WORDS:
            yield span
        span = []


def _is_natural(text: str) -> bool:
    width = len(text) * (3 if is_unspaced(text[-1]) else 1)
    return width <= MAX_CHARACTERS and bool(_HAS_WORD.search(text)) and not _UNNATURAL.search(text)


def _finds(text: str, line: str) -> bool:
    """Whether `text` as a query matches `line`. Normalising may change it: `½` becomes `1⁄2`."""
    try:
        query = parse(text)
    except InputError:
        return False
    asked, present = map(plain, typed_tokens(query)), map(plain, TOKEN.findall(line))
    return in_a_row(asked) in in_a_row(present) and not (query.excluded or query.scope)
