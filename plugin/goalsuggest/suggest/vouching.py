"""Whether a logged query may be shown to others. Anyone can type anything into a search box."""

import re
import unicodedata

from goalsuggest.model.snapshot import Snapshot
from goalsuggest.model.wording import has_operators
from goalsuggest.types import Catalog
from goaltext import parse, words

_PAGES_TRIED = 3
_CONNECTORS = ("&", "-")
# Combining letters can spell a text that folding removes.
_COMBINING_LETTER = re.compile("[\u0363-\u036f]")
# What the usual engines read as operators: `-a`, `!a`, `field:a`, `a|b`, `a OR b`, `a NOT b`.
_HOST_OPERATOR = re.compile(r"""(?<!\S)[-!](?=\S)|:\S|[][{}<>|~^*=;"\\]|\b(?:or|not)\b""")


def is_vouched(snapshot: Snapshot, query: int, catalog: Catalog | None) -> bool:
    """Whether a page that the query's visitors reached holds every part of it.

    Without a catalog, it must be plain words for which the engine had hits. An imported count
    names no page, so there any page will do.
    """
    text, graph = snapshot.queries[query], snapshot.graph
    if not _is_all_searched(text):
        return False
    is_imported = not graph.eligible[query]
    if catalog is None:
        return (is_imported or bool(graph.had_hits[query])) and not _HOST_OPERATOR.search(text)
    if is_imported:
        return catalog.has_hits(parse(text))
    reached = (snapshot.pages[page] for page, _ in graph.top_pages(query, _PAGES_TRIED))
    return any(catalog.has_hits(parse(text), url) for url in reached)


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
