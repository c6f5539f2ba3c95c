"""Telling a notice that is shown in place of many pages from an edit or a redesign of them.

A notice has lost the words that set its page apart, and is a near-duplicate of the other notices,
whatever request id, time or path it quotes. A redesign keeps each page's words, and pages that
were written anew differ from each other.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import TypeVar

from goalindex.pages import Page

T = TypeVar("T", bound=Hashable)

_COMPARED_CHARACTERS = 10_000
_COMMON_SHARE = 0.25
_WORD = re.compile(r"[\w/-]+")  # a path or an id is one word


def count_notices(pairs: Iterable[tuple[Page, Page]]) -> int:
    """In how many pairs of an old page and a new one the new one is a notice."""
    changes = [(_beginning(old), _beginning(new)) for old, new in pairs]
    boilerplate = _common(_words(old.body) for old, _ in changes)
    replaced = [(old, new) for old, new in changes if _lost_its_words(old, new, boilerplate)]
    in_bodies = _common(_shingles(new.body) for _, new in replaced)
    in_titles = _common(_shingles(new.title) for _, new in replaced)
    old_titles = _common([old.title] for old, _ in replaced)
    new_titles = _common([new.title] for _, new in replaced)
    return sum(
        _is_made_of(new.body, in_bodies)
        and (new.title == old.title or _is_made_of(new.title, in_titles))
        # Pages that shared one title and now each have their own are back from a notice.
        and (old.title not in old_titles or new.title in new_titles)
        for old, new in replaced
    )


def _beginning(page: Page) -> Page:
    return Page(page.url, page.title, page.body[:_COMPARED_CHARACTERS])


def _lost_its_words(old: Page, new: Page, boilerplate: set[str]) -> bool:
    words = set(_words(old.body))
    own = words - boilerplate or words
    return len(own.intersection(_words(new.body))) < len(own) / 2


def _is_made_of(text: str, common: set[tuple[str, str]]) -> bool:
    """Whether at least half of the text's words are in a common shingle."""
    covered = [left in common or right in common for left, right in pairwise(_shingles(text))]
    return sum(covered) >= len(covered) / 2


def _common(texts: Iterable[Iterable[T]]) -> set[T]:
    """What a good share of the texts have, by document frequency."""
    sets = [set(text) for text in texts]
    frequency = Counter(item for items in sets for item in items)
    least = max(2, _COMMON_SHARE * len(sets))
    return {item for item, count in frequency.items() if count >= least}


def _shingles(text: str) -> list[tuple[str, str]]:
    return list(pairwise(["", *_words(text), ""]))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
