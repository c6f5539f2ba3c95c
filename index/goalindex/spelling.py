"""Correcting a query: a word that no page uses gives way to the likeliest that some page does.

This is the noisy channel model. A candidate is as likely as it is common among the pages that
have the query's other words, divided by how hard it is to type the one for the other.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import log
from typing import Protocol

from rapidfuzz import process
from rapidfuzz.distance import OSA

from goalindex import query as understanding
from goalindex.query import Word
from goaltext import Query, parse
from goaltext.text import MARKS, TOKEN, is_unspaced, plain

MIN_LETTERS, MAX_LETTERS = 3, 40
FEW_PAGES = 5
"""A typo can find so many pages by chance: `librery` shares its stem with Italian `librerie`."""
_FAR_MORE = 100
_MAX_MISSPELT_WORDS = 4
_CANDIDATES = 4
_CONTEXT_WORDS = 4
_BACKOFF = 0.002
_TWO_EDITS_FROM = 6
# The costs are logarithms: an edit makes a candidate about 150 times less likely.
_EDIT_COST = 5.0
_NOT_OF_A_WORD = re.compile(r"[\d'’+#]|^\W")
_UNIT = re.compile(rf"[\w{MARKS}]+(?:-[\w{MARKS}]+)*")


class Vocabulary(understanding.Vocabulary, Protocol):
    def similar_words(self, word: str, edits: int) -> Mapping[str, int]:
        """At least the pages' words that are within `edits` of `word`, and how common each is."""


Count = Callable[[str], int]
"""How many pages in the query's scope have every word of a text."""


def is_word(token: str) -> bool:
    """Whether `token` is the kind of thing that can be misspelt: no number, code or character."""
    return (
        MIN_LETTERS <= len(token) <= MAX_LETTERS
        and not _NOT_OF_A_WORD.search(token)
        and not is_unspaced(token)
    )


def correct(
    query: Query,
    words: Sequence[Word],
    holders: Sequence[int],
    vocabulary: Vocabulary,
    count: Count,
) -> str | None:
    """`holders` says how many pages have each of the query's `words`."""
    rare = [at for at, pages in enumerate(holders) if pages <= FEW_PAGES]
    unknown = [
        (at, unit)
        for at in rare
        for unit in _UNIT.findall(words[at].text)
        if not (words[at].has_synonyms or _is_used(unit, vocabulary))
    ]
    if not 0 < len(unknown) <= _MAX_MISSPELT_WORDS:
        return None
    known = [at for at, pages in enumerate(holders) if pages and at not in dict(unknown)]
    replacements = {}
    for at, unit in unknown:
        nearest = sorted(known, key=lambda other: abs(other - at))[:_CONTEXT_WORDS]
        context = [words[other].text for other in sorted(nearest)]
        costs = _candidates(unit, query.text.endswith(unit), vocabulary)
        if likeliest := _likeliest(costs, holders[at], context, count):
            replacements[unit] = likeliest
    if not replacements:
        return None
    text = _UNIT.sub(lambda unit: replacements.get(unit[0], unit[0]), query.text)
    return f"{text} {query.scope}".strip()


def is_forgiven(query: Query, vocabulary: Vocabulary, url: str | None) -> bool:
    """Whether it matches only as `partit` does, by its stem, or as `middle ware`, by joining."""
    for token in understanding.typed_tokens(query):
        if not _is_used(token, vocabulary):
            word = plain(token)
            longer = vocabulary.words_starting(word, _CANDIDATES)
            if longer and not {f"{word}s", f"{word}es"} & set(map(plain, longer)):
                return True
    if len(query.required) < 2:
        return False
    plan = understanding.exact_plan(query, vocabulary)
    apart = tuple(word for typed in query.required for word in vocabulary.cache.words(typed))
    return apart != plan.words and not vocabulary.has_match(plan._replace(words=apart), url)


def _is_used(unit: str, vocabulary: Vocabulary) -> bool:
    return not is_word(unit) or vocabulary.cache.is_used(unit)


def _likeliest(
    costs: Mapping[str, float], pages: int, context: Sequence[str], count: Count
) -> str | None:
    """A long question can spare a word, so there a candidate must share a page with the context."""
    backoff = _BACKOFF if len(context) < _CONTEXT_WORDS else 0
    scores = {}
    for text, cost in costs.items():
        if (alone := count(text)) > _FAR_MORE * pages:
            together = count(" ".join([*context, text])) if context else alone
            if together or backoff:
                scores[text] = log(together + backoff * alone) - cost
    return max(scores, key=scores.__getitem__, default=None)


def _candidates(unit: str, is_last: bool, vocabulary: Vocabulary) -> dict[str, float]:
    """What may have been meant, and what it costs to have typed `unit` for it."""
    word = plain(unit)
    costs = dict(_similar(word, vocabulary))
    for parts in _splits(word, vocabulary):
        costs[parts] = _EDIT_COST * 1.5
    if is_last:
        for longer in vocabulary.words_starting(word, 2):
            costs[longer] = min(costs.get(longer, _EDIT_COST * 1.2), _EDIT_COST * 1.2)
    if not costs and len(tokens := TOKEN.findall(unit)) > 1:  # mend it part by part
        for token in tokens:
            if not _is_used(token, vocabulary):
                near = _similar(plain(token), vocabulary)
                costs |= {unit.replace(token, like): cost for like, cost in near}
    return costs


def _similar(word: str, vocabulary: Vocabulary) -> list[tuple[str, float]]:
    edits = 1 if len(word) < _TWO_EDITS_FROM else 2
    counts = vocabulary.similar_words(word, edits)
    near = process.extract(
        word, list(counts), scorer=OSA.distance, processor=plain, score_cutoff=edits, limit=None
    )
    costs = [(like, _cost(word, plain(like), distance)) for like, distance, _ in near]
    costs.sort(key=lambda one: (one[1] - log(counts[one[0]]), one[0]))
    return costs[:_CANDIDATES]


def _cost(typed: str, meant: str, edits: float) -> float:
    """People seldom get the first letter wrong, and drop or swap letters more than add others."""
    return _EDIT_COST * (edits + 0.4 * (typed[0] != meant[0]) + 0.3 * len(set(typed) - set(meant)))


def _splits(word: str, vocabulary: Vocabulary) -> Iterator[str]:
    """`word` as two that stand in a row on some page."""
    for cut in range(2, len(word) - 1) if word.isalpha() else ():
        parts = word[:cut], word[cut:]
        if all(map(vocabulary.pages_with, map(vocabulary.analyzer.fresh_term, parts))):
            phrase = understanding.exact_plan(parse('"{} {}"'.format(*parts)), vocabulary)
            if vocabulary.has_match(phrase, None):
                yield " ".join(parts)
