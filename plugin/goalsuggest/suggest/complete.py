"""Queries to offer before a search is made: completions, and what is trending."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from goalsuggest.model.snapshot import Snapshot, hot_queries
from goalsuggest.model.wording import (
    compact_form,
    is_bare_number,
    is_campaign_tag,
    is_typo,
    narrows,
)
from goalsuggest.rules import Rules
from goalsuggest.suggest.vouching import is_vouched
from goalsuggest.types import Catalog
from goaltext import Scope, parse
from goaltext.text import strip_accents

MAX_COMPLETIONS = 8
_CANDIDATES = 24


def complete(typed: str, snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> list[str]:
    """Logged queries, the trending first, then phrases from the pages. Each keeps the scope."""
    prefix = parse(typed)
    if not prefix.key:
        return []
    word_ended = typed.endswith(" ")  # then `ssl ` is not the start of `sslinfo`
    begins = strip_accents(prefix.key) + " " * word_ended
    logged = _fit_to_show(_beginning(begins, snapshot), snapshot, rules, catalog, prefix.scope)
    chosen = {compact_form(text): text for text in islice(logged, MAX_COMPLETIONS)}
    if catalog is not None and len(chosen) < MAX_COMPLETIONS:
        for text in catalog.completions(prefix, _CANDIDATES if word_ended else MAX_COMPLETIONS):
            if (not word_ended or narrows(text, prefix.key)) and not rules.blocks(text):
                chosen.setdefault(compact_form(text), text)
    return [f"{text} {prefix.scope}".strip() for text in chosen.values()][:MAX_COMPLETIONS]


def trending(snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> Iterator[str]:
    """The hot queries that are fit to show to searchers, the busiest first."""
    return _fit_to_show(hot_queries(snapshot), snapshot, rules, catalog, Scope())


def popular(snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> Iterator[str]:
    """The queries that complete an empty box: the most asked of those fit to show."""
    return _fit_to_show(_beginning("", snapshot), snapshot, rules, catalog, Scope())


def _beginning(begins: str, snapshot: Snapshot) -> Iterator[int]:
    for query in snapshot.prefixes.best(begins, _CANDIDATES):
        if strip_accents(snapshot.queries[query]).startswith(begins):
            yield query


def _fit_to_show(
    queries: Iterable[int], snapshot: Snapshot, rules: Rules, catalog: Catalog | None, scope: Scope
) -> Iterator[str]:
    spellings: dict[int, list[str]] = defaultdict(list)  # of those taken, by destination
    for query in queries:
        text, page = snapshot.queries[query], snapshot.graph.destination(query)
        if (
            not is_bare_number(text)
            and not is_campaign_tag(text, underscores_suspect=catalog is None)
            and not (page and any(is_typo(compact_form(text), taken) for taken in spellings[page]))
            and not rules.blocks(text)
            and is_vouched(snapshot, query, catalog)
            and (
                catalog is None or not scope or catalog.has_hits(replace(parse(text), scope=scope))
            )
        ):
            spellings[page].append(compact_form(text))
            yield text
