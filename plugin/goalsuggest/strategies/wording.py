"""Judging a query by its wording alone."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA

from goaltext import words

_LETTER = re.compile(r"[^\W\d_]")
_NUMBERS = re.compile(r"\d+")
_DATED_TAG = re.compile(r"\d{4}\w*_|_\w*\d{4}|[^\W\d][-.]?\d{8}\b(?<!0x\d{8})|utm_")
_URL = re.compile(r"https?://\S+|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/\S*)?")


def spelling(text: str) -> str:
    """The letters and digits of `text`, so that `X-Men`, `x men` and `xmen` are alike."""
    return "".join(words(text))


def is_url(text: str) -> bool:
    return _URL.fullmatch(text) is not None


def is_bare_number(text: str) -> bool:
    return _LETTER.search(text) is None


def is_campaign_tag(text: str, underscores_suspect: bool) -> bool:
    """Whether a link, not a person, wrote this query."""
    return _DATED_TAG.search(text) is not None or (underscores_suspect and "_" in text)


def gist(text: str) -> frozenset[str]:
    """What is left of a query when word order, punctuation and plurals are set aside."""
    return frozenset(word.removesuffix("s") for word in words(text)) - {""}


def narrows(text: str, query: str) -> bool:
    """Whether `text` says all that `query` does, and more."""
    if gist(text) > gist(query):
        return True
    # Chinese and Japanese add to a query without a space.
    return not query.isascii() and query in text and query != text


def is_slip(text: str, meant: str) -> bool:
    """Whether two spellings are close enough to be one word or query, typed wrongly once."""
    if min(len(text), len(meant)) < 4 or _NUMBERS.findall(text) != _NUMBERS.findall(meant):
        return False
    allowed = 1 if len(meant) < 6 else 2
    return OSA.distance(text, meant, score_cutoff=allowed) <= allowed


def misspells(text: str, commoner: Iterable[str]) -> str | None:
    """Which of some commoner queries for the same page `text` is a slip of, whole or in a word."""
    commoner = list(commoner)
    vocabulary = {word for other in commoner for word in words(other)}
    odd_words = [word for word in words(text) if word not in vocabulary]
    for other in commoner:
        if is_slip(spelling(text), spelling(other)) or any(
            is_slip(odd, word) for odd in odd_words for word in words(other)
        ):
            return other
    return None
