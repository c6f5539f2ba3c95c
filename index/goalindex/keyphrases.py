"""Offering the pages' keyphrases, which suggest and complete before anyone has clicked."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Protocol

from goalindex.analysis import in_a_row
from goalindex.query import Vocabulary, exact_plan
from goaltext import Query, Scope, words

CANDIDATES_READ = 100


class KeyphraseIndex(Vocabulary, Protocol):
    def keyphrases_holding(self, terms: Sequence[str], scope: Scope) -> Iterable[tuple[str, str]]:
        """Those in `scope` that hold all these terms, best first, each with its URL."""

    def keyphrases_starting(self, key: str, scope: Scope) -> Iterable[str]:
        """Those in `scope` in which some word may start `key`, best first."""


def key(text: str) -> str:
    """`text` as it is compared with what has been typed so far."""
    return " ".join(words(text))


def tails(key: str) -> list[str]:
    """`key` from each of its words on, since typing may start at any of them."""
    found = [key]
    while key := key.partition(" ")[2]:
        found.append(key)
    return found


def narrowing(query: Query, index: KeyphraseIndex, limit: int) -> list[tuple[str, str]]:
    """The best phrases that say all that `query` does and more, no two alike or on one page."""
    if query.excluded or any(len(group) > 1 for group in query.required):
        return []
    asked = [word.phrases[0].tokens for word in exact_plan(query, index).words]
    if not (tokens := list(dict.fromkeys(chain.from_iterable(asked)))):
        return []
    phrases = [in_a_row(some) for some in asked if len(some) > 1]
    seen = {frozenset(tokens)}
    chosen: dict[str, str] = {}
    for text, url in islice(index.keyphrases_holding(tokens, query.scope), CANDIDATES_READ):
        if len(chosen) >= limit:
            break
        terms = index.analyzer.terms(text)
        if url in chosen or (word_set := frozenset(terms)) in seen:
            continue
        if not phrases or all(phrase in in_a_row(terms) for phrase in phrases):
            chosen[url] = text
            seen.add(word_set)
    return [(text, url) for url, text in chosen.items()]


def completing(prefix: Query, index: KeyphraseIndex, limit: int) -> list[str]:
    """The best phrases in which some word starts what has been typed."""
    typed = key(prefix.text)
    if not typed or prefix.excluded:
        return []
    chosen: dict[str, None] = {}
    for text in islice(index.keyphrases_starting(typed, prefix.scope), CANDIDATES_READ):
        if len(chosen) >= limit:
            break
        if text != prefix.key and (text.startswith(typed) or f" {typed}" in f" {key(text)}"):
            chosen[text] = None
    return list(chosen)
