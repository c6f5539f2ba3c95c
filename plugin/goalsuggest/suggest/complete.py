"""Queries to offer before a search is made: completions, and what is trending."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from goalsuggest.model.snapshot import Snapshot, hot_queries
from goalsuggest.model.wording import compact_form, narrows, rewording_key
from goalsuggest.suggest.filters import unfit
from goalsuggest.suggest.view import View
from goaltext import Scope, parse
from goaltext.text import strip_accents

MAX_COMPLETIONS = 8
_CANDIDATES = 24


def complete(view: View, typed: str) -> list[str]:
    """Logged queries, the trending first, then phrases from the pages. Each keeps the scope."""
    prefix, catalog = parse(typed), view.catalog
    if not prefix.key:
        return []
    word_ended = typed.endswith(" ")  # then `ssl ` is not the start of `sslinfo`
    begins = strip_accents(prefix.key) + " " * word_ended
    logged = _fit_to_show(view, _beginning(begins, view.snapshot), prefix.scope)
    chosen = {compact_form(text): text for text in islice(logged, MAX_COMPLETIONS)}
    if catalog is not None and len(chosen) < MAX_COMPLETIONS:
        for text in catalog.completions(prefix, _CANDIDATES if word_ended else MAX_COMPLETIONS):
            if (not word_ended or narrows(text, prefix.key)) and not view.rules.blocks(text):
                chosen.setdefault(compact_form(text), text)
    return [f"{text} {prefix.scope}".strip() for text in chosen.values()][:MAX_COMPLETIONS]


def trending(view: View) -> Iterator[str]:
    """The hot queries that are fit to show to searchers, the busiest first."""
    return _fit_to_show(view, hot_queries(view.snapshot), Scope())


def popular(view: View) -> Iterator[str]:
    """The queries that complete an empty box: the most asked of those fit to show."""
    return _fit_to_show(view, _beginning("", view.snapshot), Scope())


def _beginning(begins: str, snapshot: Snapshot) -> Iterator[int]:
    for query in snapshot.prefixes.best(begins, _CANDIDATES):
        if strip_accents(snapshot.text(query)).startswith(begins):
            yield query


def _fit_to_show(view: View, queries: Iterable[int], scope: Scope) -> Iterator[str]:
    """Of several rewordings, only the first."""
    shown = set()
    for query in queries:
        text = view.snapshot.text(query)
        if (
            (wording := rewording_key(text)) not in shown
            and not unfit(view, query)
            and (not scope or view.finds(replace(parse(text), scope=scope)))
        ):
            shown.add(wording)
            yield text
