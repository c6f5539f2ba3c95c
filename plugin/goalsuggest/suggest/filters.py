"""Keeping out the logged queries that would read badly as suggestions."""

from goalsuggest.model.snapshot import Snapshot
from goalsuggest.model.wording import (
    compact_form,
    is_bare_number,
    is_campaign_tag,
    misspells,
    word_set,
)
from goalsuggest.suggest.context import Context
from goaltext import words

_RIVAL_SPELLINGS = 8
# Typos are rare. A spelling this many times commoner than another is the right one.
_FAR_COMMONER = 10


def reads_well(context: Context, query: int) -> bool:
    text = context.snapshot.queries[query]
    if is_bare_number(text):
        return context.refuse(text, "it is a bare number")
    if is_campaign_tag(text, underscores_suspect=context.catalog is None):
        return context.refuse(text, "it is a campaign tag")
    if any(word_set(term.text) <= word_set(text) for term in context.query.excluded):
        return context.refuse(text, "it has a word that the searcher excluded")
    if _repeats(context, query, text):
        return context.refuse(text, "it is the query over again")
    if meant := _meant(context.snapshot, query, text):
        return context.refuse(text, f"it is a misspelling of “{meant}”")
    return True


def _repeats(context: Context, query: int, text: str) -> bool:
    key, visitors = context.query.key, context.snapshot.graph.visitors
    if word_set(text) == word_set(key):
        return True
    # `border lands` is another search than `borderlands`, and worth mending if it is a typo.
    mends = visitors.item(query) >= _FAR_COMMONER * visitors.item(context.asked)
    return compact_form(text) == compact_form(key) and not mends


def _meant(snapshot: Snapshot, query: int, text: str) -> str | None:
    """The commoner query for the same page that this one is a typo of, if there is one."""
    graph, visitors = snapshot.graph, snapshot.graph.visitors.item(query)
    commoner = {
        snapshot.queries[rival]: count
        for rival in graph.top_queries(graph.destination(query), _RIVAL_SPELLINGS)
        if (count := graph.visitors.item(rival)) > visitors
    }
    known_words = {word for rival in commoner for word in word_set(rival)}
    for rival, count in commoner.items():
        # Other punctuation is no typo. Nor is a plural, unless it is far rarer.
        is_variant = word_set(rival) == word_set(text) and (
            count < _FAR_COMMONER * visitors or words(rival) == words(text)
        )
        if not is_variant and misspells(text, rival, known_words):
            return rival
    return None
