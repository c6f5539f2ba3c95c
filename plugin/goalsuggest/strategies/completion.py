"""Queries to offer before a search is made: completions, and what is trending."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from goalsuggest.catalog import Catalog
from goalsuggest.rules import Rules
from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.trends import hot_queries
from goalsuggest.strategies.wording import is_bare_number, is_campaign_tag, is_slip, spelling
from goaltext import Query, Scope, parse
from goaltext.folding import strip_accents

MAX_COMPLETIONS = 8
_CANDIDATES = 24


def complete(prefix: Query, snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> list[str]:
    """Logged queries, the trending first, then phrases from the pages. Each keeps the scope."""
    if not prefix.key:
        return []
    logged = _logged(prefix, snapshot, rules, catalog)
    chosen = {spelling(text): text for text in islice(logged, MAX_COMPLETIONS)}
    if catalog is not None and len(chosen) < MAX_COMPLETIONS:
        for text in catalog.completions(prefix, MAX_COMPLETIONS):
            if not rules.blocks(text):
                chosen.setdefault(spelling(text), text)
    return [f"{text} {prefix.scope}".strip() for text in chosen.values()][:MAX_COMPLETIONS]


def trending(snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> Iterator[str]:
    """The hot queries that are fit to show to searchers, the busiest first."""
    return _fit_to_show(hot_queries(snapshot), snapshot, rules, catalog, Scope())


def _logged(
    prefix: Query, snapshot: Snapshot, rules: Rules, catalog: Catalog | None
) -> Iterator[str]:
    begins = strip_accents(prefix.key)
    queries = snapshot.prefixes.best(begins, _CANDIDATES)
    matching = (
        query for query in queries if strip_accents(snapshot.queries[query]).startswith(begins)
    )
    return _fit_to_show(matching, snapshot, rules, catalog, prefix.scope)


def _fit_to_show(
    queries: Iterable[int], snapshot: Snapshot, rules: Rules, catalog: Catalog | None, scope: Scope
) -> Iterator[str]:
    spellings: dict[int, list[str]] = defaultdict(list)  # of those taken, by destination
    for query in queries:
        text, page = snapshot.queries[query], snapshot.graph.destination(query)
        if (
            not is_bare_number(text)
            and not is_campaign_tag(text, underscores_suspect=catalog is None)
            and not (page and any(is_slip(spelling(text), taken) for taken in spellings[page]))
            and not rules.blocks(text)
            and (catalog is None or catalog.has_hits(replace(parse(text), scope=scope)))
        ):
            spellings[page].append(spelling(text))
            yield text
