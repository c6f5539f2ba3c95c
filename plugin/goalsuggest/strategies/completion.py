"""Completing a query while it is typed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from goalsuggest.catalog import Catalog
from goalsuggest.rules import Rules
from goalsuggest.snapshot.snapshot import Snapshot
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


def _logged(
    prefix: Query, snapshot: Snapshot, rules: Rules, catalog: Catalog | None
) -> Iterator[str]:
    begins = strip_accents(prefix.key)
    spellings: dict[int, list[str]] = defaultdict(list)  # of those taken, by destination
    for query in snapshot.prefixes.best(begins, _CANDIDATES):
        text, page = snapshot.queries[query], snapshot.graph.destination(query)
        if (
            strip_accents(text).startswith(begins)
            and not is_bare_number(text)
            and not is_campaign_tag(text, underscores_suspect=catalog is None)
            and not (page and any(is_slip(spelling(text), taken) for taken in spellings[page]))
            and not rules.blocks(text)
            and (catalog is None or _has_hits(catalog, text, prefix.scope))
        ):
            spellings[page].append(spelling(text))
            yield text


def _has_hits(catalog: Catalog, text: str, scope: Scope) -> bool:
    query = parse(text)
    return catalog.has_hits(replace(query, scope=scope) if scope else query)
