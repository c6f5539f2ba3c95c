"""Judging a query by its wording alone."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import filterfalse

from rapidfuzz.distance import OSA

import goaltext
from goaltext import parse
from goaltext.text import UNSPACED

_CACHE_SIZE = 20_000
_MOST_EDITS = 2

_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NUMBERS = re.compile(r"\d+")
# What differs between `fee` and `fees`, `library` and `libraries`, or `class` and `classes`.
_ENDING = re.compile(
    r"""(?: (?<=\w\w)(?:ies?|ys?) | (?<=ss|ch|sh)es? | (?<=[xz])es? | (?<=\w{3}o)es?
          | (?<=\w[aiu])ses? | (?<!s)s )$""",
    re.VERBOSE,
)
# Without its `s`, each of these is another word.
_NO_PLURALS = frozenset({"news", "https", "ios", "aids", "goods", "means", "lens", "canvas"})
_DATE = r"(?:19|20)\d\d[01]\d"
_TAG = re.compile(rf"\butm_|\b{_DATE}\d*_|_{_DATE}|[^\W\d]-?{_DATE}[0-3]\d\b")
_UNDERSCORED = re.compile(r"_\D")  # unlike `iso_8601`
_URL = re.compile(r"https?://\S+|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/\S*)?")


@lru_cache(maxsize=_CACHE_SIZE)
def words(text: str) -> Sequence[str]:
    is_plain = text.isascii() and text.islower() and text.replace(" ", "").isalnum()  # most are
    return text.split() if is_plain else goaltext.words(text)


@lru_cache(maxsize=_CACHE_SIZE)
def compact_form(text: str) -> str:
    """The letters and digits of `text`, so that `X-Men`, `x men` and `xmen` are alike."""
    return "".join(words(text))


@lru_cache(maxsize=_CACHE_SIZE)
def without_plural(word: str) -> str:
    """What a word and its regular plural share. A stem would join `universe` and `university`."""
    return word if word in _NO_PLURALS else _ENDING.sub("", word)


def is_url(text: str) -> bool:
    return _URL.fullmatch(text) is not None


def is_bare_number(text: str) -> bool:
    return _LETTER.search(text) is None


def is_campaign_tag(text: str, underscores_suspect: bool) -> bool:
    """Whether a link, not a person, wrote this query."""
    return bool(
        _TAG.search(text)
        or (underscores_suspect and (_UNDERSCORED.search(text) or text.count("_") > 1))
    )


@lru_cache(maxsize=_CACHE_SIZE)
def word_set(text: str) -> frozenset[str]:
    """What is left of a query when word order, punctuation and plurals are set aside."""
    return frozenset(map(without_plural, words(text))) - {""}


def has_operators(text: str) -> bool:
    """Whether the query excludes something, or has alternatives."""
    if "-" not in text and " OR " not in text:  # most are spared the parsing
        return False
    query = parse(text)
    return bool(query.excluded) or any(len(group) > 1 for group in query.required)


def rewording_key(text: str) -> str:
    """What a query shares with its rewordings: in plural, word order, accents and punctuation.

    `text` is a `Query.key`. One with operators, or with no word, has no rewordings.
    """
    return text if has_operators(text) else " ".join(sorted(word_set(text))) or text


def narrows(text: str, query: str) -> bool:
    """Whether `text` says all that `query` does, and more. Both are folded."""
    if word_set(text) > word_set(query):
        return True
    # Chinese and Japanese add to a query without a space.
    return query in text and query != text and _UNSPACED.search(query) is not None


def contains(text: str, other: str, loosely: bool = False) -> bool:
    """Whether either has all the other's words. Loosely, `text`'s may be typos or cut short."""
    ours, theirs = word_set(text), word_set(other)
    if loosely:
        shorter, longer = sorted((compact_form(text), compact_form(other)), key=len)
        if len(shorter) > 3 and shorter in longer:
            return True
        ours = frozenset([_word_meant(typed, theirs) for typed in ours])
    return ours <= theirs or theirs <= ours


def _word_meant(typed: str, choices: Iterable[str]) -> str:
    for word in sorted(choices):
        if _stands_for(typed, word):
            return word
    return typed


def _stands_for(typed: str, word: str) -> bool:
    return (typed.isalpha() and len(typed) > 2 and word.startswith(typed)) or is_typo(typed, word)


def reads_alike(text: str, other: str) -> bool:
    return word_set(text) == word_set(other) or compact_form(text) == compact_form(other)


def is_respelling(text: str, other: str) -> bool:
    """Only the words that differ are compared, or `xbox case` would pass for `xbox game`."""
    if abs(len(compact_form(text)) - len(compact_form(other))) > _MOST_EDITS:
        return False
    ours, theirs = words(text), words(other)
    typed = "".join(filterfalse(theirs.__contains__, ours))
    return is_typo(typed, "".join(filterfalse(ours.__contains__, theirs)))


def says_too(text: str, query: str) -> bool:
    """Whether `text` has each word of `query`, and not just its stem: `local` is no `locale`."""
    return all(word in compact_form(text) for word in word_set(query) - word_set(text))


def is_typo(typed: str, meant: str) -> bool:
    """Whether two spellings are close enough to be one word or query, typed wrongly once."""
    allowed = _MOST_EDITS if len(meant) >= 9 else 1
    return (
        typed[:1] == meant[:1]  # `marking` and `parking` are two words
        and min(len(typed), len(meant)) >= 4
        and OSA.distance(typed, meant, score_cutoff=allowed) <= allowed
        and _NUMBERS.findall(typed) == _NUMBERS.findall(meant)
        and not _UNSPACED.search(typed)
    )


def misspells(text: str, meant: str, known_words: Container[str]) -> bool:
    """Whether `text` is a typo of `meant`, or has an unknown word that is one or is cut short."""
    odd_words = (word for word in word_set(text) if word not in known_words)
    return is_typo(compact_form(text), compact_form(meant)) or any(
        _stands_for(odd, word) for odd in odd_words for word in word_set(meant)
    )
