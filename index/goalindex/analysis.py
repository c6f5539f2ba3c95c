"""Analysis: from the words of a page or a query to terms.

Each token has one term, its stem in the index's language. It may have variants, further terms at
the same position: its stem in the page's language, the parts of `camelCase`, `wifi` for `Wi-Fi`.
"""

import re
import threading
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise, starmap
from zlib import crc32

import Stemmer
from whoosh.lang import has_stopwords, stopwords_for_language

from goalindex.languages import STEMMERS
from goaltext import InputError
from goaltext.text import BREAK, SYMBOLS, TOKEN, is_unspaced, lower, plain

FORM_BITS = 12
LITERAL = re.compile(
    rf"""(?=[^\n\ ,.])
       ( (?<![\w-]) (?: [^\W_]++ (?=[-_'’]++[^\W_]) | --?+ | _++ ) (?:[-_'’]*+ [^\W_]++)++ _*+
       | {SYMBOLS} )""",
    re.VERBOSE,
)
"""Text whose punctuation matters: `Wi-Fi`, `pg_dump`, `__init__`, `-b`, `->>`."""
_SOUGHT_AS_IS = re.compile(rf"_.*|-[^\W_].*|{SYMBOLS}")
_CAMEL_HUMP = re.compile("(?<=[a-z0-9])(?=[A-Z][a-z]|[A-Z]{2})|(?<=[A-Z])(?=[A-Z][a-z]{2})")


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
        return self._stem(plain(token))

    def terms(self, text: str) -> tuple[str, ...]:
        return tuple(map(self.term, TOKEN.findall(text)))

    def stems(self, token: str) -> set[str]:
        """Its term and, since a stemmer's rules may need the accents, its stem with them on."""
        if token.isascii():
            return {self.fresh_term(token)}
        word = lower(token)
        if self.language == "portuguese":  # Snowball joins this plural only to long words
            word = re.sub("[õã]es$", "ão", word)
        return {self.fresh_term(token), plain(self._stem(word)) or plain(token)}

    def foreign_stems(self, token: str, codes: Iterable[str]) -> set[str]:
        """Its stems in pages' own languages, marked so that they match only foreign pages."""
        if not token.isalpha() or is_unspaced(token):
            return set()
        others = [analyzer_for(STEMMERS[code]) for code in codes]
        if token.isascii():
            word = token.lower()
            return {f"~{other._stem(word)}" for other in others}
        return {f"~{stem}" for other in others for stem in other.stems(token)}

    def is_foreign(self, code: str) -> bool:
        """Whether pages in this language need a stemmer of their own."""
        return self._stemmer is not None and _stemmer_name(code) not in (None, self.language)

    def variants(self, token: str) -> set[str]:
        if token.isascii() and (token.islower() or token.isupper() or token.istitle()):
            return set()
        parts = map(self.fresh_term, _CAMEL_HUMP.split(token))
        return {*self.stems(token), *parts} - {self.fresh_term(token)}

    def literal_variants(self, literal: str) -> set[str]:
        return {*filter(None, [literal_term(literal), self.joined(TOKEN.findall(literal))])}

    def joined(self, tokens: Sequence[str]) -> str | None:
        """The term for two or three tokens, had they been written as one word."""
        if 2 <= len(tokens) <= 3 and not any(map(is_unspaced, tokens)):
            return self.fresh_term("".join(tokens))
        return None

    def _stem(self, word: str) -> str:
        if self._stemmer is None:
            return word
        with self._stemmer_lock:
            return self._stemmer.stemWord(word) or word


@cache
def analyzer_for(language: str) -> Analyzer:
    return Analyzer(language.lower())


@cache
def _stemmer_name(code: str) -> str | None:
    """Older releases of PyStemmer lack some languages."""
    return name if (name := STEMMERS.get(code)) in Stemmer.algorithms() else None


def index_term(language: str, token: str) -> str:
    """The one name of ours in Whoosh's pickled schema, by which its own parser analyses a query."""
    return analyzer_for(language).term(token)


def literal_term(text: str) -> str | None:
    """The term for a literal whose tokens say too little: `__init__`, `-b`, `->>`."""
    return f"={lower(text)}" if _SOUGHT_AS_IS.fullmatch(text) else None


def is_identifier(literal: str) -> bool:
    """Whether it is one name, where `two-factor` is still two words."""
    return "_" in literal or (literal[0] == "-" and literal[-1].isalnum())


def form(word: str) -> int:
    """A hash of the word before stemming, which tells `accounting` from `accounts`."""
    return crc32(plain(word).encode()) % (1 << FORM_BITS)


def in_a_row(terms: Iterable[str]) -> str:
    """`terms` as a text that is in another's if and only if they stand there in a row."""
    return f"{BREAK}{BREAK.join(terms)}{BREAK}"


def pair(first: str, second: str) -> str:
    """The term for a bigram. No single token has the same."""
    return f"{first}{BREAK}{second}"


def with_pairs(terms: Sequence[str]) -> list[str]:
    """The terms that best pick out a sequence: unspaced characters give way to their pairs."""
    if len(terms) == 1:
        return list(terms)
    picked: list[str] = []
    for unspaced, group in groupby(terms, lambda term: bool(is_unspaced(term))):
        run = list(group)
        picked += starmap(pair, pairwise(run)) if unspaced and len(run) > 1 else run
    return picked
