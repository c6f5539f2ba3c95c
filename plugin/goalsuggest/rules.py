"""The operator's rules: blocks and pins, and the synonyms and boosts that a search may apply."""

import math
import re
import string
import time
from calendar import timegm
from collections.abc import Callable, Iterable
from datetime import date
from typing import Literal, NamedTuple
from urllib.parse import quote

from sqlalchemy import delete, insert, select

from goalstore.database import Database
from goalstore.schema import rules
from goalsuggest.controls import ControlState, controls_of
from goalsuggest.model.wording import has_operators, rewording_key, without_plural
from goaltext import InputError, Query, Scope, canonical_url, fold, parse, words
from goaltext.text import MARKS, UNSPACED
from goaltext.urls import MAX_URL_LENGTH

__all__ = ["Rules"]

MAX_POINTS = 20
MAX_TITLE_LENGTH = 200

_UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}][{MARKS}]*)")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_UNSTORABLE = re.compile("[\x00-\x1f\ud800-\udfff]")


RuleKind = Literal["block", "suggestion", "destination", "synonym", "equivalent", "boost"]
"""A synonym works one way, and an equivalent both ways."""


class Rule(NamedTuple):
    id: int
    kind: RuleKind
    phrase: str
    """The phrase to block or to widen, a pin's query with any scope, or a boost's URL pattern."""
    target: str
    """The query to suggest, the destination's URL, the synonym, or the boost's points."""
    ends: int | None
    """The last second at which it holds."""
    title: str = ""
    """A destination's own. With one, it need not be in the index."""

    def holds_at(self, now: float) -> bool:
        return self.ends is None or now < self.ends + 1


class Rules:
    """The rules in force at one moment."""

    def __init__(self, in_force: Iterable[Rule] = ()) -> None:
        self.synonyms: list[tuple[str, str]] = []
        """Each is what is typed, and what is then searched too."""
        self.boosts: list[tuple[str, float]] = []
        """URL patterns, with the points that they add."""
        self._blocked: dict[str, list[tuple[str, ...]]] = {}  # by the first word, less any plural
        self._pins: dict[str, list[tuple[Query, Rule]]] = {}  # by rewording key
        for rule in in_force:
            match rule.kind:
                case "block":
                    self._block(_tokens(rule.phrase))
                case "synonym":
                    self.synonyms.append((rule.phrase, rule.target))
                case "equivalent":
                    self.synonyms += [(rule.phrase, rule.target), (rule.target, rule.phrase)]
                case "boost":
                    self.boosts.append((rule.phrase, float(rule.target)))
                case _:
                    query = parse(rule.phrase)
                    self._pins.setdefault(rewording_key(query.key), []).append((query, rule))

    def blocks(self, text: str) -> bool:
        """Whether `text` holds a blocked phrase as whole words or their plurals, however spelt."""
        if not self._blocked:
            return False
        tokens = _tokens(text)
        return any(
            start + len(phrase) <= len(tokens)
            and all(map(_is_word_or_plural, tokens[start:], phrase))
            for start, token in enumerate(tokens)
            for phrase in self._blocked.get(without_plural(token), ())
        )

    def pins(self, query: Query, kind: RuleKind) -> list[Rule]:
        """Those for `query` or a rewording of it, in order of precedence.

        A pin for the searcher's scope comes first, then one for their very words. After that,
        suggestions go from the oldest, and destinations from the newest.
        """
        if not (self._pins and (found := self._pins.get(rewording_key(query.key)))):
            return []
        age = -1 if kind == "destination" else 1
        ranked = sorted(
            (not pinned.scope, pinned.key != query.key, age * rule.id, rule)
            for pinned, rule in found
            if rule.kind == kind and _lies_within(query.scope, pinned.scope)
        )
        return [rule for *_, rule in ranked]

    def _block(self, tokens: list[str]) -> None:
        for phrase in {tuple(tokens), ("".join(tokens),)}:
            self._blocked.setdefault(without_plural(phrase[0]), []).append(phrase)


class _UnreadRules(Rules):
    """Until the rules have been read once, any phrase may be a blocked one."""

    def blocks(self, text: str) -> bool:
        return True


class RuleBook:
    """The stored rules. Once a change has returned, it holds in every worker."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._database, self._clock = database, clock
        self._controls = controls_of(database)
        self._built: tuple[ControlState | None, float, Rules] = (None, math.inf, _UnreadRules())

    def current(self) -> Rules:
        """Cheap enough for every request. With the database down, the last known rules."""
        copy, now = self._controls.current(), self._clock()
        source, next_end, built = self._built
        if copy and (copy is not source or now >= next_end):
            in_force = [rule for rule in map(Rule._make, copy.rules) if rule.holds_at(now)]
            next_end = min((rule.ends + 1 for rule in in_force if rule.ends), default=math.inf)
            built = Rules(in_force)
            self._built = (copy, next_end, built)
        return built

    def all(self) -> list[Rule]:
        """Every rule, newest first, those that have ended too."""
        with self._database.reading() as connection:
            rows = connection.execute(select(rules).order_by(rules.c.id.desc()))
            return [Rule._make(row) for row in rows]

    def block(self, phrase: str) -> None:
        self._add("block", _checked(phrase, "phrase to block"), "")

    def pin_suggestion(self, query: str, suggestion: str, until: date | None = None) -> None:
        target = _checked(suggestion, "suggestion")
        if self.current().blocks(target):
            raise InputError(f"“{target}” is blocked. Remove the block first.")
        self._add("suggestion", _pinned_query(query), target, until)

    def pin_destination(
        self, query: str, url: str, until: date | None = None, title: str = ""
    ) -> None:
        """`url` may have an anchor. With a `title`, it may lie outside the index."""
        page, anchor = canonical_url(url), url.strip().partition("#")[2]
        if anchor := _line(anchor, "anchor", MAX_URL_LENGTH):
            page += f"#{quote(anchor, safe=string.punctuation)}"
        title = _line(title, "title", MAX_TITLE_LENGTH)
        self._add("destination", _pinned_query(query), page, until, title)

    def add_synonym(self, typed: str, also: str, both_ways: bool = False) -> None:
        """Have a search for the word or phrase `typed` find `also` too."""
        typed, also = _plain_words(typed), _plain_words(also)
        if typed == also:
            raise InputError(f"“{typed}” cannot be a synonym of itself.")
        self._add("equivalent" if both_ways else "synonym", typed, also)

    def boost(self, pattern: str, points: float) -> None:
        """Add `points` to the score of each page whose URL matches. Negative ones demote."""
        pattern = _line(pattern, "pattern", MAX_URL_LENGTH)
        if not pattern.strip("*$"):
            raise InputError("The pattern needs a part of a URL, such as /archive/.")
        if not 0 < abs(points) <= MAX_POINTS:
            raise InputError(f"A boost is from −{MAX_POINTS} to {MAX_POINTS} points, and not 0.")
        self._add("boost", pattern, f"{points:g}")

    def remove(self, rule: int) -> None:
        with self._controls.changing() as connection:
            connection.execute(delete(rules).where(rules.c.id == rule))

    def _add(
        self, kind: RuleKind, phrase: str, target: str, until: date | None = None, title: str = ""
    ) -> None:
        """It replaces an earlier rule that differs only in its details."""
        ends = timegm((until.year, until.month, until.day, 23, 59, 59)) if until else None
        if ends is not None and ends + 1 <= self._clock():
            raise InputError(f"{until} is over. Choose a later end date, or none.")
        kinds = ("synonym", "equivalent") if kind in ("synonym", "equivalent") else (kind,)
        earlier = delete(rules).where(rules.c.kind.in_(kinds), rules.c.phrase == phrase)
        new = {"kind": kind, "phrase": phrase, "target": target, "ends": ends, "title": title}
        with self._controls.changing() as connection:
            connection.execute(earlier if kind == "boost" else earlier.filter_by(target=target))
            connection.execute(insert(rules).values(new))


def _lies_within(scope: Scope, outer: Scope) -> bool:
    inside = bool(scope.sites) and all(map(outer.covers_site, scope.sites))
    return (inside or not outer.sites) and not any(map(scope.covers_site, outer.excluded))


def _tokens(text: str) -> list[str]:
    """The words of `text`. In a script without spaces, each character counts as a word."""
    if not text.isascii():
        text = _UNSPACED_CHARACTER.sub(r" \1 ", fold(_INVISIBLE.sub("", text)))
    return words(text)


def _is_word_or_plural(token: str, word: str) -> bool:
    """Whether `token` is `word` or its plural. `its` is not the plural of `it`."""
    if len(word) < 3 or len(token) <= len(word) or not word.isalpha():
        return token == word
    return without_plural(token) == without_plural(word)


def _checked(typed: str, what: str) -> str:
    """`typed` as a query would be stored, within a query's limits and with a word in it."""
    text = str(parse(typed))
    if not _tokens(text):
        raise InputError(f"The {what} needs at least one letter or digit.")
    return text


def _pinned_query(typed: str) -> str:
    query = parse(typed)
    return _checked(f"{_checked(query.key, 'query')} {query.scope}", "query")


def _plain_words(typed: str) -> str:
    query = parse(_checked(typed, "synonym"))
    if query.scope or has_operators(query.key):
        raise InputError("A synonym is a word or a phrase, without site:, OR or a minus.")
    return " ".join(term.text for (term,) in query.required).lower()


def _line(typed: str, what: str, limit: int) -> str:
    text = " ".join(typed.split())
    if len(text) > limit or _UNSTORABLE.search(text):
        raise InputError(f"The {what} must be plain text of at most {limit:,} characters.")
    return text
