"""Analysis: each token of a page or a query becomes a term, in one language."""

import threading
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise, starmap

import Stemmer
from whoosh.lang import has_stopwords, stopwords_for_language

from goaltext import InputError
from goaltext.text import BREAK, TOKEN, is_unspaced, plain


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


def index_term(language: str, token: str) -> str:
    """The one name of ours in Whoosh's pickled schema, by which its own parser analyses a query."""
    return analyzer_for(language).term(token)


def in_a_row(terms: Iterable[str]) -> str:
    """`terms` as a text that is in another's if and only if they stand there in a row."""
    return f"{BREAK}{BREAK.join(terms)}{BREAK}"


def pair(first: str, second: str) -> str:
    """The term for a bigram. No single token has the same."""
    return f"{first}{BREAK}{second}"


def with_pairs(terms: Sequence[str]) -> list[str]:
    """The terms that best pick out a sequence: unspaced characters give way to their pairs."""
    picked: list[str] = []
    for unspaced, group in groupby(terms, lambda term: bool(is_unspaced(term))):
        run = list(group)
        picked += starmap(pair, pairwise(run)) if unspaced and len(run) > 1 else run
    return picked
