"""The one analysis of pages and queries: text into tokens, and each token into a term."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise, starmap

import Stemmer
from whoosh.lang import has_stopwords, stopwords_for_language

from goaltext import InputError
from goaltext.folding import MARKS, UNSPACED, strip_accents

BREAK = "\x1f"
"""A token that no query holds, so that no phrase matches across it."""

# Soft hyphens, joiners, and the optional vowel signs of Hebrew and Arabic.
_SILENT = "\u00ad\u200c\u200d\u2060\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670"
_MARK = f"[{MARKS}{_SILENT}\uff9e\uff9f\u0e33\u0eb3]"
_LETTER = rf"[^\W_{UNSPACED}]"
_REST_OF_AM = "(?<=[\u0e4d\u0ecd])[\u0e32\u0eb2]"  # NFKC splits this Thai and Lao vowel in two

TOKEN = re.compile(
    rf"""(?=[^\n\ -/])                                # a quick way past most spaces and punctuation
       ( [a-zA-Z0-9]++ (?![+\#'\x80-\U0010ffff])      # and through most words
       | {_LETTER} (?: \+\+ | \#(?!{_LETTER}) )       # C++ and C#
       | {_LETTER}++ (?:{_MARK}++ {_LETTER}*+)*+ (?:['’][sS](?!\w))?
       | [{UNSPACED}] {_MARK}*+ (?:{_REST_OF_AM})?
       | {BREAK} )""",
    re.VERBOSE,
)
is_unspaced = re.compile(f"[{UNSPACED}]").match

_UNSAID = re.compile(f"[{_SILENT}]|['’]s$")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ς": "σ"}
)


def plain(token: str) -> str:
    """`token` without case, accents or a possessive ending."""
    if token.isascii():
        return token.lower().removesuffix("'s")
    folded = _UNSAID.sub("", unicodedata.normalize("NFKC", token).casefold())
    # Russian й is a letter of its own, on which the stemmer's rules depend.
    return "й".join(map(strip_accents, folded.translate(_PLAIN_LETTERS).split("й")))


def in_a_row(terms: Iterable[str]) -> str:
    """`terms` as a text that is in another's if and only if they stand there in a row."""
    return f"{BREAK}{BREAK.join(terms)}{BREAK}"


def pair(first: str, second: str) -> str:
    """The term for two unspaced characters in a row. No single token has the same."""
    return f"{first}{BREAK}{second}"


def with_pairs(terms: Sequence[str]) -> list[str]:
    """The terms that best pick out a sequence: unspaced characters give way to their pairs."""
    picked: list[str] = []
    for unspaced, group in groupby(terms, lambda term: bool(is_unspaced(term))):
        run = list(group)
        picked += starmap(pair, pairwise(run)) if unspaced and len(run) > 1 else run
    return picked


class Analyzer:
    def __init__(self, language: str) -> None:
        if language not in (known := [*Stemmer.algorithms(), "none"]):
            raise InputError(f"There is no language {language!r}. Choose from {', '.join(known)}.")
        self.language = language
        self._stemmer = None if language == "none" else Stemmer.Stemmer(language, 0)
        self._stemmer_lock = threading.Lock()
        self.term = lru_cache(maxsize=20_000)(self.fresh_term)
        stop_words = stopwords_for_language(language) if has_stopwords(language) else ()
        self.stop_words = frozenset(map(plain, stop_words))

    def fresh_term(self, token: str) -> str:
        """What `token` is indexed as. `term` gives the same, and remembers it."""
        word = plain(token)
        if self._stemmer is None:
            return word
        with self._stemmer_lock:
            return self._stemmer.stemWord(word) or word

    def terms(self, text: str) -> tuple[str, ...]:
        return tuple(map(self.term, TOKEN.findall(text)))


@cache
def analyzer_for(language: str) -> Analyzer:
    return Analyzer(language.lower())
