"""Whether a logged query may be shown to others. Anyone can type anything into a search box.

Each check gives its objection in words, which the inspector shows.
"""

import re
import unicodedata

from goalsuggest.model.wording import (
    has_operators,
    is_bare_number,
    is_campaign_tag,
    misspells,
    word_set,
)
from goalsuggest.suggest.view import View, memoized
from goaltext import parse, words

_PAGES_TRIED = 3
_RIVAL_SPELLINGS = 8
FAR_COMMONER = 10
_CONNECTORS = ("&", "-")
# Combining letters can spell a text that folding removes.
_COMBINING_LETTER = re.compile("[\u0363-\u036f]")
# What the usual engines read as operators: `-a`, `!a`, `field:a`, `a|b`, `a OR b`, `a NOT b`.
_HOST_OPERATOR = re.compile(r"""(?<!\S)[-!](?=\S)|:\S|[][{}<>|~^*=;"\\]|\b(?:or|not)\b""")


@memoized
def unvouched(view: View, query: int) -> str | None:
    """For every strategy: a page that the query's visitors reached must hold every part of it.

    Without a catalog, it must be plain words for which the engine had hits. An imported count
    names no page, so there any page will do.
    """
    text, graph = view.snapshot.text(query), view.snapshot.graph
    if not _is_all_searched(text) or (view.catalog is None and _HOST_OPERATOR.search(text)):
        return "it has an operator, or a symbol that a search skips"
    if not graph.eligible.item(query):
        return None if view.finds(text) else "no page has all of it"
    if view.catalog is None:
        return None if graph.had_hits[query] else "no page had all of it"
    if _matching_page(view, query):
        return None
    if not any(view.locate(view.snapshot.pages[p]) for p in graph.top_pages(query, _PAGES_TRIED)):
        return "the pages that its visitors reached are gone"
    return "no page that its visitors reached has all of it"


@memoized
def unfit(view: View, query: int) -> str | None:
    """For `goal`, completions and trends: it must also read well."""
    text = view.snapshot.text(query)
    if view.rules.blocks(text):
        return "a rule blocks it"
    if is_bare_number(text):
        return "it is a bare number"
    if is_campaign_tag(text, underscores_suspect=view.catalog is None):
        return "it is a campaign tag"
    if meant := typo_of(view, query):
        return f"it is a misspelling or fragment of “{meant}”"
    return _not_on_the_pages(view, query)


def _not_on_the_pages(view: View, query: int) -> str | None:
    if objection := unvouched(view, query):
        return objection
    text, catalog = view.snapshot.text(query), view.catalog
    if catalog is not None and catalog.is_misspelt(parse(text), _matching_page(view, query)):
        return "it has a word that is cut short, or split in two"
    return None


@memoized
def _matching_page(view: View, query: int) -> str | None:
    snapshot = view.snapshot
    for number in snapshot.graph.top_pages(query, _PAGES_TRIED):
        page = view.locate(snapshot.pages[number])
        if page and view.finds(snapshot.text(query), page.url):
            return page.url
    return None


@memoized
def typo_of(view: View, query: int) -> str | None:
    """The commoner query for the same page that this one misspells or breaks off, if any."""
    graph, text_of = view.snapshot.graph, view.snapshot.text
    text, visitors = text_of(query), graph.visitors.item(query)
    rivals = graph.top_queries(graph.top_page.item(query), _RIVAL_SPELLINGS)
    commoner = {rival: text_of(rival) for rival in rivals if graph.visitors.item(rival) > visitors}
    known_words = {word for meant in commoner.values() for word in word_set(meant)}
    for rival, meant in commoner.items():
        is_far_commoner = graph.visitors.item(rival) > FAR_COMMONER * visitors
        if (
            word_set(meant) != word_set(text)  # another order, plural or punctuation is no typo
            and (
                misspells(text, meant, known_words) or (is_far_commoner and meant.startswith(text))
            )
            and not _not_on_the_pages(view, rival)
        ):
            return meant
    return None


def _is_all_searched(text: str) -> bool:
    """Whether a match needs all of `text`: it has no operator, and nothing that a search skips."""
    return (
        not (has_operators(text) or parse(text).scope or '"' in text)
        and all(words(piece) or piece in _CONNECTORS for piece in text.split())
        and (text.isascii() or all(map(_is_writing, text)))
    )


def _is_writing(character: str) -> bool:
    """Letters, digits and punctuation. Symbols such as 🅐 are not searched, yet can be read."""
    category = unicodedata.category(character)
    is_text = character.isascii() or category[0] in "LMNP" or category == "Sc"
    return (is_text or character in "\u200c\u200d") and not _COMBINING_LETTER.match(character)
