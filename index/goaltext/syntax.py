"""Query syntax: words, "phrases", -excluded, OR, site: and -site:. Nothing is a syntax error."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from goaltext.errors import InputError
from goaltext.text import SYMBOLS, TOKEN, fold, is_unspaced
from goaltext.urls import Scope, Site

MAX_QUERY_CHARACTERS = 1000
MAX_QUERY_WORDS = 64
_TOO_LONG = (
    f"That query is too long. The limit is {MAX_QUERY_WORDS} words "
    f"and {MAX_QUERY_CHARACTERS:,} characters."
)

# `--force` and `->>` are searched for. Only the index can tell the flag `-rf` from `-law`.
_NO_EXCLUSION = rf"--|{SYMBOLS}(?!\S)"
_PIECE = re.compile(
    rf"""(?P<minus>(?<!\S)(?!{_NO_EXCLUSION})-)?
        (?: site:"?(?P<site>[^\s"]+)"?
          | ["“”„](?P<phrase>[^"“”„]*)["“”„]
          | (?P<word>[^\s"“”„]+) )""",
    re.IGNORECASE | re.VERBOSE,
)
_IS_SEARCHABLE = re.compile(rf"[^\W_]|^(?!-+$){SYMBOLS}$")
# Control characters and lone surrogates, which no database or page can hold, and trade marks,
# which Unicode would spell out as letters.
_UNSEARCHABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff™℠]")


class Term(NamedTuple):
    """A typed word, or the inside of a quoted phrase. Analysis may split it further."""

    text: str
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """What was typed, less its scope."""
    key: str
    """`text` folded, but for the operator OR: searches with one key are one query to the log."""
    required: tuple[tuple[Term, ...], ...]
    """A page must match every group, by any one of the group's terms."""
    excluded: tuple[Term, ...]
    scope: Scope

    def __str__(self) -> str:
        return f"{self.text} {self.scope}".strip() if self.scope else self.text


def parse(typed: str | Query) -> Query:
    """Read what a searcher typed. Only a query past the stated limits is refused."""
    return typed if isinstance(typed, Query) else _parse(typed)


@lru_cache(maxsize=4096)  # the same suggestions are checked for one searcher after another
def _parse(typed: str) -> Query:
    _check_limits(typed)
    typed = unicodedata.normalize("NFKC", _UNSEARCHABLE.sub(" ", typed))
    _check_limits(typed)  # one character may have become many
    required: list[tuple[Term, ...]] = []
    excluded: list[Term] = []
    sites: set[Site] = set()
    excluded_sites: set[Site] = set()
    after_or = False
    for minus, site, phrase, word in _PIECE.findall(typed):
        term = Term(phrase or word, quoted=bool(phrase))
        if site:
            (excluded_sites if minus else sites).add(Site.parse(site))
        elif word == "OR" and (required or sites) and not minus:
            after_or = bool(required)
            continue
        elif not _IS_SEARCHABLE.search(term.text):
            continue
        elif minus:
            excluded.append(term)
        elif after_or:
            required[-1] += (term,)
        else:
            required.append((term,))
        after_or = False
    searched = " ".join(term.text for group in (*required, excluded) for term in group)
    if len(searched) > 2 * MAX_QUERY_WORDS and _word_count(searched) > MAX_QUERY_WORDS:
        raise InputError(_TOO_LONG)
    scope = Scope(tuple(sorted(sites)), tuple(sorted(excluded_sites)))
    if scope:
        typed = _PIECE.sub(lambda piece: " " if piece["site"] else piece[0], typed)
        typed = re.sub(r"(\sOR\s*)+$", "", typed)  # what `site:a OR site:b` leaves behind
    text = " ".join(typed.split())
    has_or = any(len(group) > 1 for group in required)
    key = " OR ".join(map(fold, text.split(" OR "))) if has_or else fold(text)
    return Query(text, key, tuple(required), tuple(excluded), scope)


def _check_limits(typed: str) -> None:
    if len(typed) > MAX_QUERY_CHARACTERS or len(typed.split()) > MAX_QUERY_WORDS:
        raise InputError(_TOO_LONG)


def _word_count(text: str) -> float:
    """`os.path` is searched as two words. So are four characters of a script without spaces."""
    return sum(0.5 if is_unspaced(token) else 1 for token in TOKEN.findall(text))
