"""Keeping out the logged queries that would read badly as suggestions."""

from goalsuggest.snapshot.snapshot import Snapshot
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wording import (
    gist,
    is_bare_number,
    is_campaign_tag,
    misspells,
    spelling,
)
from goaltext import words

_RIVAL_SPELLINGS = 8
# Slips are rare. A spelling this many times commoner than another is the right one.
_FAR_COMMONER = 10


def reads_well(shortlist: Shortlist, query: int) -> bool:
    text = shortlist.snapshot.queries[query]
    if is_bare_number(text):
        return shortlist.refuse(text, "it is a bare number")
    if is_campaign_tag(text, underscores_suspect=shortlist.catalog is None):
        return shortlist.refuse(text, "it is a campaign tag")
    if any(gist(term.text) <= gist(text) for term in shortlist.query.excluded):
        return shortlist.refuse(text, "it has a word that the searcher excluded")
    if _repeats(shortlist, query, text):
        return shortlist.refuse(text, "it is the query over again")
    if meant := _meant(shortlist.snapshot, query, text):
        return shortlist.refuse(text, f"it is a misspelling of “{meant}”")
    return True


def _repeats(shortlist: Shortlist, query: int, text: str) -> bool:
    key, visitors = shortlist.query.key, shortlist.snapshot.graph.visitors
    if gist(text) == gist(key):
        return True
    # `border lands` is another search than `borderlands`, and worth mending if it is a slip.
    mends = visitors.item(query) >= _FAR_COMMONER * visitors.item(shortlist.asked)
    return spelling(text) == spelling(key) and not mends


def _meant(snapshot: Snapshot, query: int, text: str) -> str | None:
    """The commoner query for the same page that this one is a slip of, if there is one."""
    graph, visitors = snapshot.graph, snapshot.graph.visitors.item(query)
    commoner = {
        snapshot.queries[rival]: count
        for rival in graph.top_queries(graph.destination(query), _RIVAL_SPELLINGS)
        if (count := graph.visitors.item(rival)) > visitors
    }
    known_words = {word for rival in commoner for word in gist(rival)}
    for rival, count in commoner.items():
        # Other punctuation is no slip. Nor is a plural, unless it is far rarer.
        is_variant = gist(rival) == gist(text) and (
            count < _FAR_COMMONER * visitors or words(rival) == words(text)
        )
        if not is_variant and misspells(text, rival, known_words):
            return rival
    return None
