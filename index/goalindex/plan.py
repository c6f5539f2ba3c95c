"""A query after analysis: what a page must hold to match it."""

import re
from functools import lru_cache
from typing import NamedTuple

from goalindex.analysis import BREAK, TOKEN, Analyzer, plain, with_pairs
from goaltext import Query, Scope, Term
from goaltext.folding import UNSPACED
from goaltext.syntax import MAX_QUERY_WORDS

_SCRIPT_CHANGE = re.compile(
    rf"(?<=[{UNSPACED}])(?=[!-~、。・])|(?<=[!-~、。・])(?=[{UNSPACED}])",
)


class Run(NamedTuple):
    """Tokens that must stand in a row: one word, a phrase, `os.path` or `图书馆`."""

    tokens: tuple[str, ...]
    terms: tuple[str, ...]
    """What scores it: the tokens, but with unspaced characters in pairs."""


class Plan(NamedTuple):
    required: tuple[tuple[Run, ...], ...]
    """A page must match every group, by any one of the group's runs."""
    excluded: tuple[Run, ...]
    scope: Scope
    terms: set[str]
    """Every term and token that the runs name."""

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing. A scope alone asks for all the pages in it."""
        return not self.required and not self.scope.sites

    @property
    def runs(self) -> list[Run]:
        """All that can count toward a page's score, and be marked in its snippet."""
        return [run for group in self.required for run in group]


def exact_plan(query: Query, analyzer: Analyzer) -> Plan:
    """The plan by which all words must match."""
    required: dict[tuple[Run, ...], None] = {}
    terms: set[str] = set()
    for typed in query.required:
        groups, named = _groups(typed, analyzer)
        required |= groups
        terms |= named
    excluded = _runs(query.excluded, analyzer) if query.excluded else ()
    for run in excluded:
        terms.update(run.tokens, run.terms)
    return Plan(tuple(required), excluded, query.scope, terms)


def partial_plan(query: Query, analyzer: Analyzer) -> Plan | None:
    """The plan by which any telling word will do, unless the query is a single word."""
    exact = exact_plan(query, analyzer)
    # `IT` and `WHO` in capitals are names.
    tokens = [token for token in typed_tokens(query) if len(token) == 1 or not token.isupper()]
    dull = {analyzer.term(token) for token in tokens if plain(token) in analyzer.stop_words}
    terms = dict.fromkeys(term for run in exact.runs for term in run.terms)
    parts = [Run(tuple(term.split(BREAK)), (term,)) for term in terms]
    if parts == exact.runs and len(exact.required) < 2:
        return None
    telling = [part for part in parts if part.terms[0] not in dull]
    return exact._replace(required=(tuple(telling or parts)[:MAX_QUERY_WORDS],))


def typed_tokens(query: Query) -> list[str]:
    """The tokens that `query` asks for, as they were typed."""
    return TOKEN.findall(" ".join(text for group in query.required for text, _ in group))


@lru_cache(maxsize=2_000)
def _groups(
    typed: tuple[Term, ...], analyzer: Analyzer
) -> tuple[dict[tuple[Run, ...], None], set[str]]:
    """What a typed word, or several with OR between them, requires, and the terms that it names."""
    if len(typed) > 1 or typed[0].quoted:
        groups = [_runs(typed, analyzer)]
    else:
        # Nobody types a space in `debian安装`, yet it is two words.
        groups = [_runs((Term(word),), analyzer) for word in _SCRIPT_CHANGE.split(typed[0].text)]
    named = {term for group in groups for run in group for term in run.tokens + run.terms}
    return dict.fromkeys(filter(None, groups)), named


def _runs(terms: tuple[Term, ...], analyzer: Analyzer) -> tuple[Run, ...]:
    runs = {}
    for text, _ in terms:
        if tokens := analyzer.terms(text):
            runs[tokens] = Run(tokens, tokens if text.isascii() else tuple(with_pairs(tokens)))
    return tuple(runs.values())
