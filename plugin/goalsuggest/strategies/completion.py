"""Completing a query while it is typed."""

from collections.abc import Iterator
from dataclasses import replace

from goalsuggest.catalog import Catalog
from goalsuggest.rules import Rules
from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.wording import is_bare_number, is_campaign_tag, is_slip, spelling
from goaltext import Query, parse
from goaltext.folding import strip_accents

MAX_COMPLETIONS = 8
# Logged queries come first, but leave room for what the pages offer.
_MOST_LOGGED = 6


def complete(prefix: Query, snapshot: Snapshot, rules: Rules, catalog: Catalog | None) -> list[str]:
    """Logged queries, the trending first, then phrases from the pages. Each keeps the scope."""
    if not prefix.key:
        return []
    chosen: dict[str, str] = {}
    for text in _logged(prefix, snapshot, catalog):
        if not rules.blocks(text) and not any(is_slip(spelling(text), other) for other in chosen):
            chosen[spelling(text)] = text
        if len(chosen) == (_MOST_LOGGED if catalog else MAX_COMPLETIONS):
            break
    for text in catalog.completions(prefix, MAX_COMPLETIONS) if catalog else ():
        if not rules.blocks(text):
            chosen.setdefault(spelling(text), text)
    return [f"{text} {prefix.scope}".strip() for text in chosen.values()][:MAX_COMPLETIONS]


def _logged(prefix: Query, snapshot: Snapshot, catalog: Catalog | None) -> Iterator[str]:
    begins = strip_accents(prefix.key)
    for query in snapshot.prefixes.best(begins, 3 * MAX_COMPLETIONS):
        text = snapshot.queries[query]
        if (
            strip_accents(text).startswith(begins)
            and not is_bare_number(text)
            and not is_campaign_tag(text, underscores_suspect=not catalog)
            and (not catalog or catalog.has_hits(replace(parse(text), scope=prefix.scope)))
        ):
            yield text
