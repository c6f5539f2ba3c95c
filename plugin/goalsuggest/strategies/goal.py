"""`goal`: what each intent is offered, and in which order."""

from collections.abc import Iterable, Set
from itertools import islice

from goalsuggest.advice import Advice, Suggestion
from goalsuggest.strategies.learned import Learned
from goalsuggest.strategies.refinements import refinements
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.wording import gist, is_bare_number, says_too
from goaltext import Site

_MOST_SITES = 2
# Phrases fill the list up to the first number and, once the query has its own clicks, the second.
_FILL_WHEN_NEW = 4
_FILL_WHEN_KNOWN = 2
_SPARE_PHRASES = 2


def goal(shortlist: Shortlist) -> Advice:
    intent = shortlist.snapshot.intent(shortlist.asked, "goal")
    destination = shortlist.url_for(shortlist.asked)
    if intent == "navigational" and shortlist.is_gone(destination):
        intent = "other"
    learned = Learned(shortlist, intent)
    sites = list(islice(refinements(shortlist, intent == "navigational"), _MOST_SITES))

    if intent == "navigational":
        _offer_sites(shortlist, sites)
        _offer_queries(shortlist, learned)
        return Advice(intent, shortlist.suggestions, shortlist.destination(destination))

    if intent == "hot":
        learned.offer_fresh_form()
    shortlist.reserved = 1 if sites else 0
    _offer_queries(shortlist, learned)
    shortlist.reserved = 0
    _offer_sites(shortlist, sites)
    return Advice(intent, shortlist.suggestions)


def _offer_queries(shortlist: Shortlist, learned: Learned) -> None:
    """Those from the log and then, if they are few, phrases from the pages."""
    learned.offer_wanted_pages()
    served, fill = learned.served, _FILL_WHEN_NEW
    if shortlist.snapshot.graph.eligible[shortlist.asked]:
        served, fill = served | {shortlist.url_for(shortlist.asked)}, _FILL_WHEN_KNOWN
    _offer_phrases(shortlist, min(shortlist.room, fill - len(learned.served)), served)


def _offer_phrases(shortlist: Shortlist, places: int, served: Set[str]) -> None:
    if places <= 0 or shortlist.catalog is None:
        return
    key = shortlist.query.key
    said = {gist(key), *(gist(taken.query) for taken in shortlist.suggestions)}
    for text, url in shortlist.catalog.phrases(shortlist.query, places + _SPARE_PHRASES):
        is_new = url not in served and gist(text) not in said and not is_bare_number(text)
        phrase = Suggestion(text, "related", f"a title or heading of {url}")
        if places and is_new and says_too(text, key) and shortlist.offer(phrase, checked=True):
            served, said, places = served | {url}, said | {gist(text)}, places - 1


def _offer_sites(shortlist: Shortlist, sites: Iterable[tuple[Site, str]]) -> None:
    for site, source in sites:
        suggestion = Suggestion(shortlist.query.text, "site", source, shortlist.query.key)
        shortlist.offer(suggestion, site, checked=bool(shortlist.sites))
