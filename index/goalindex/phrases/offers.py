"""Which of the pages' phrases to offer for a query, or for what has been typed so far."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from goalindex.analysis import TOKEN, Analyzer, in_a_row, plain
from goalindex.plan import exact_plan
from goaltext import Query, Scope

CANDIDATES_READ = 100

Candidates = Callable[[Sequence[str], Scope], Iterable[tuple[str, str]]]
"""Gives the phrases in a scope that hold all of some terms, best first, each with its URL."""


def key(text: str) -> str:
    """`text` as it is compared with what has been typed so far."""
    return " ".join(map(plain, TOKEN.findall(text)))


def tails(key: str) -> list[str]:
    """`key` from each of its words on, since typing may start at any of them."""
    found = [key]
    while key := key.partition(" ")[2]:
        found.append(key)
    return found


def narrowing(
    query: Query, analyzer: Analyzer, candidates: Candidates, limit: int
) -> list[tuple[str, str]]:
    """The best phrases that say all that `query` does and more, no two alike or on one page."""
    plan = exact_plan(query, analyzer)
    if not plan.required or plan.excluded or len(plan.runs) > len(plan.required):
        return []
    tokens = list(dict.fromkeys(token for run in plan.runs for token in run.tokens))
    phrases = [in_a_row(run.tokens) for run in plan.runs if len(run.tokens) > 1]
    seen = {frozenset(tokens)}
    chosen: dict[str, str] = {}
    for text, url in islice(candidates(tokens, query.scope), CANDIDATES_READ):
        if len(chosen) >= limit:
            break
        terms = analyzer.terms(text)
        if url in chosen or (gist := frozenset(terms)) in seen:
            continue
        if not phrases or all(run in in_a_row(terms) for run in phrases):
            chosen[url] = text
            seen.add(gist)
    return [(text, url) for url, text in chosen.items()]


def completing(
    prefix: Query, candidates: Callable[[str, Scope], Iterable[str]], limit: int
) -> list[str]:
    """The best phrases in which some word starts what has been typed."""
    typed = key(prefix.text)
    if not typed or prefix.excluded:
        return []
    chosen: dict[str, None] = {}
    for text in islice(candidates(typed, prefix.scope), CANDIDATES_READ):
        if len(chosen) >= limit:
            break
        if text != prefix.key and (text.startswith(typed) or f" {typed}" in f" {key(text)}"):
            chosen[text] = None
    return list(chosen)
