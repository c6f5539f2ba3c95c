"""Understanding a query: from what was typed to what a page must hold."""

import re
from functools import lru_cache
from typing import NamedTuple

from goalindex.analysis import Analyzer, with_pairs
from goalindex.pages import Filters
from goaltext import Query, Scope, Term
from goaltext.syntax import MAX_QUERY_WORDS
from goaltext.text import BREAK, TOKEN, UNSPACED, plain

NO_FILTERS = Filters()

_SCRIPT_CHANGE = re.compile(
    rf"(?<=[{UNSPACED}])(?=[!-~、。・])|(?<=[!-~、。・])(?=[{UNSPACED}])",
)


class Phrase(NamedTuple):
    """Tokens that must stand in a row: one word, a phrase, `os.path` or `图书馆`."""

    tokens: tuple[str, ...]
    terms: tuple[str, ...]
    """What scores it: the tokens, but with unspaced characters in pairs."""


class Plan(NamedTuple):
    required: tuple[tuple[Phrase, ...], ...]
    """A page must match every group, by any one of the group's phrases."""
    excluded: tuple[Phrase, ...]
    scope: Scope
    terms: set[str]
    """Every term and token that the phrases name."""
    filters: Filters = NO_FILTERS

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing. A scope alone asks for all the pages in it."""
        return not self.required and not self.scope.sites

    @property
    def phrases(self) -> list[Phrase]:
        """All that can count toward a page's score, and be marked in its snippet."""
        return [phrase for group in self.required for phrase in group]


def exact_plan(query: Query, analyzer: Analyzer, filters: Filters = NO_FILTERS) -> Plan:
    """The plan by which all words must match."""
    required: dict[tuple[Phrase, ...], None] = {}
    terms: set[str] = set()
    for typed in query.required:
        groups, named = _groups(typed, analyzer)
        required |= groups
        terms |= named
    excluded = _phrases(query.excluded, analyzer) if query.excluded else ()
    for phrase in excluded:
        terms.update(phrase.tokens, phrase.terms)
    return Plan(tuple(required), excluded, query.scope, terms, filters)


def partial_plan(query: Query, exact: Plan, analyzer: Analyzer) -> Plan | None:
    """The plan by which any word but a stop word will do, unless the query is one word."""
    # `IT` and `WHO` in capitals are names.
    tokens = [token for token in typed_tokens(query) if len(token) == 1 or not token.isupper()]
    stop_words = {analyzer.term(token) for token in tokens if plain(token) in analyzer.stop_words}
    terms = dict.fromkeys(term for phrase in exact.phrases for term in phrase.terms)
    parts = [Phrase(tuple(term.split(BREAK)), (term,)) for term in terms]
    if parts == exact.phrases and len(exact.required) < 2:
        return None
    content = [part for part in parts if part.terms[0] not in stop_words]
    return exact._replace(required=(tuple(content or parts)[:MAX_QUERY_WORDS],))


def typed_tokens(query: Query) -> list[str]:
    """The tokens that `query` asks for, as they were typed."""
    return TOKEN.findall(" ".join(text for group in query.required for text, _ in group))


@lru_cache(maxsize=2_000)
def _groups(
    typed: tuple[Term, ...], analyzer: Analyzer
) -> tuple[dict[tuple[Phrase, ...], None], set[str]]:
    """What a typed word, or several with OR between them, requires, and the terms that it names."""
    if len(typed) > 1 or typed[0].quoted:
        groups = [_phrases(typed, analyzer)]
    else:
        # Nobody types a space in `debian安装`, yet it is two words.
        groups = [_phrases((Term(word),), analyzer) for word in _SCRIPT_CHANGE.split(typed[0].text)]
    named = {term for group in groups for phrase in group for term in phrase.tokens + phrase.terms}
    return dict.fromkeys(filter(None, groups)), named


def _phrases(terms: tuple[Term, ...], analyzer: Analyzer) -> tuple[Phrase, ...]:
    phrases = {}
    for text, _ in terms:
        if tokens := analyzer.terms(text):
            phrases[tokens] = Phrase(
                tokens, tokens if text.isascii() else tuple(with_pairs(tokens))
            )
    return tuple(phrases.values())
