"""Did you mean: the query with each unknown word replaced by a similar word from the pages."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice, product
from typing import Protocol

from rapidfuzz import process
from rapidfuzz.distance import OSA

from goalindex.query import typed_tokens
from goaltext import InputError, Query, parse
from goaltext.text import TOKEN, is_unspaced, plain

MIN_LETTERS, MAX_LETTERS = 3, 30
_MAX_MISSPELT_WORDS = 4
_FEW_PAGES, _FAR_MORE = 5, 100
_CANDIDATES = 5
_QUERIES_TRIED = 12

_NOT_OF_A_WORD = re.compile(r"[\d'’+#]")


def is_word(token: str) -> bool:
    """Whether `token` is the kind of thing that can be misspelt: no number, code or character."""
    return (
        MIN_LETTERS <= len(token) <= MAX_LETTERS
        and not _NOT_OF_A_WORD.search(token)
        and not is_unspaced(token)
    )


class Vocabulary(Protocol):
    def pages_with(self, token: str) -> int:
        """How many pages a search for `token` finds."""

    def similar_words(self, word: str, edits: int) -> Mapping[str, int]:
        """At least the pages' words that are within `edits` of `word`, and how common each is."""


def correct(query: Query, vocabulary: Vocabulary, has_hits: Callable[[Query], bool]) -> str | None:
    found = {token: vocabulary.pages_with(token) for token in filter(is_word, typed_tokens(query))}
    doubtful = {token: pages for token, pages in found.items() if pages <= _FEW_PAGES}
    if sum(not pages for pages in doubtful.values()) > _MAX_MISSPELT_WORDS:
        return None
    replacements = {
        token: _candidates(plain(token), pages, vocabulary) for token, pages in doubtful.items()
    }
    choices = dict(
        islice(
            ((token, words) for token, words in replacements.items() if words), _MAX_MISSPELT_WORDS
        )
    )
    if not choices:
        return None
    ranks = sorted(product(*(range(len(words)) for words in choices.values())), key=sum)
    for picks in ranks[:_QUERIES_TRIED]:
        picked = {token: choices[token][pick] for token, pick in zip(choices, picks, strict=True)}
        with suppress(InputError):  # the corrected query may have grown past the limit
            if has_hits(parse(corrected := _replaced(query, picked))):
                return corrected
    return None


def _candidates(word: str, pages: int, vocabulary: Vocabulary) -> list[str]:
    """The likeliest words for one that finds `pages`: fewest edits first, then the most common."""
    edits = 1 if len(word) < 6 or pages else 2
    counts = vocabulary.similar_words(word, edits)
    near = process.extract(
        word, list(counts), scorer=OSA.distance, processor=plain, score_cutoff=edits, limit=None
    )
    # People seldom get the first letter wrong.
    near.sort(key=lambda one: (one[1], plain(one[0])[0] != word[0], -counts[one[0]], one[0]))
    if pages and any(distance == 0 for _, distance, _ in near):
        return []
    # A typo can find pages by chance, as `librery` shares its stem with the Italian `librerie`.
    likely = (like for like, _, _ in near if vocabulary.pages_with(like) > _FAR_MORE * pages)
    return list(islice(likely, _CANDIDATES))


def _replaced(query: Query, replacements: Mapping[str, str]) -> str:
    text = TOKEN.sub(lambda token: replacements.get(token[0], token[0]), query.text)
    return f"{text} {query.scope}".strip()
