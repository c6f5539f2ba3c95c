"""Did you mean: the query with each unknown word replaced by a like word from the pages."""

import re
from collections.abc import Callable, Mapping
from itertools import islice, product

from rapidfuzz import process
from rapidfuzz.distance import OSA

from goalindex.analysis import TOKEN, is_unspaced, plain
from goaltext import Query, parse
from goaltext.syntax import MAX_QUERY_CHARACTERS

MIN_LETTERS, MAX_LETTERS = 3, 30
_MAX_UNKNOWN_WORDS = 4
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


def correct(
    query: Query,
    is_known: Callable[[str], bool],
    like_words: Callable[[str, int], Mapping[str, int]],
    has_hits: Callable[[Query], bool],
) -> str | None:
    """`like_words(word, edits)` gives the pages' words that may be so near, and their counts."""
    typed = [
        token for group in query.required for text, _ in group for token in TOKEN.findall(text)
    ]
    unknown = [token for token in dict.fromkeys(typed) if is_word(token) and not is_known(token)]
    if not 0 < len(unknown) <= _MAX_UNKNOWN_WORDS:
        return None
    choices = [_nearest(plain(token), is_known, like_words) for token in unknown]
    ranked = sorted(product(*map(enumerate, choices)), key=lambda picks: sum(r for r, _ in picks))
    for picks in islice(ranked, _QUERIES_TRIED):
        mends = {token: word for token, (_, word) in zip(unknown, picks, strict=True)}
        mended = _replaced(query, mends)
        if len(mended) <= MAX_QUERY_CHARACTERS and has_hits(parse(mended)):
            return mended
    return None


def _nearest(
    word: str, is_known: Callable[[str], bool], like_words: Callable[[str, int], Mapping[str, int]]
) -> list[str]:
    """The likeliest words: fewest edits first, and then the most common."""
    edits = 1 if len(word) < 6 else 2
    counts = like_words(word, edits)
    near = process.extract(
        word, list(counts), scorer=OSA.distance, processor=plain, score_cutoff=edits, limit=None
    )
    # People seldom get the first letter wrong.
    near.sort(key=lambda one: (one[1], plain(one[0])[0] != word[0], -counts[one[0]], one[0]))
    return list(islice(filter(is_known, (like for like, _, _ in near)), _CANDIDATES))


def _replaced(query: Query, mends: Mapping[str, str]) -> str:
    text = TOKEN.sub(lambda token: mends.get(token[0], token[0]), query.text)
    return f"{text} {query.scope}".strip()
