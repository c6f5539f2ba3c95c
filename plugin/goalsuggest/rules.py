"""The operator's rules: blocked phrases, and pinned suggestions and destinations."""

import math
import re
import time
from calendar import timegm
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Literal, NamedTuple

from sqlalchemy import delete, insert, select

from goalstore.database import Database
from goalstore.schema import rules
from goalsuggest.controls import ControlState, controls_of
from goalsuggest.model.wording import without_plural
from goaltext import InputError, canonical_url, fold, parse, words
from goaltext.text import MARKS, UNSPACED

_UNSPACED_CHARACTER = re.compile(f"([{UNSPACED}][{MARKS}]*)")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


class Rule(NamedTuple):
    id: int
    kind: Literal["block", "suggestion", "destination"]
    phrase: str
    """The phrase to block, or the query that a pin is for."""
    target: str
    """The query to suggest, or the destination's URL."""
    ends: int | None
    """The last second at which it holds."""
    title: str = ""

    def holds_at(self, now: float) -> bool:
        return self.ends is None or now < self.ends + 1


class Rules:
    """The rules in force at one moment."""

    def __init__(self, in_force: Iterable[Rule] = ()) -> None:
        self._blocked: dict[str, list[tuple[str, ...]]] = {}  # by the first word, less any plural
        self._suggestions: dict[str, list[str]] = {}
        self._destinations: dict[str, str] = {}
        for rule in in_force:
            if rule.kind == "block":
                self._block(_tokens(rule.phrase))
            elif rule.kind == "suggestion":
                self._suggestions.setdefault(rule.phrase, []).append(rule.target)
            else:
                self._destinations[rule.phrase] = rule.target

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

    def pinned_suggestions(self, query_key: str) -> Sequence[str]:
        return self._suggestions.get(query_key, ())

    def pinned_destination(self, query_key: str) -> str | None:
        return self._destinations.get(query_key)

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
        self._add("block", _checked(phrase, "phrase to block"))

    def pin_suggestion(self, query: str, suggestion: str, until: date | None = None) -> None:
        target = _checked(suggestion, "suggestion")
        if self.current().blocks(target):
            raise InputError(f"“{target}” is blocked. Remove the block first.")
        self._add("suggestion", _key(query), target, until)

    def pin_destination(self, query: str, url: str, until: date | None = None) -> None:
        """Of a query's destinations, the newest one in force is shown."""
        self._add("destination", _key(query), canonical_url(url), until)

    def remove(self, rule: int) -> None:
        with self._controls.changing() as connection:
            connection.execute(delete(rules).where(rules.c.id == rule))

    def _add(self, kind: str, phrase: str, target: str = "", until: date | None = None) -> None:
        ends = timegm((until.year, until.month, until.day, 23, 59, 59)) if until else None
        if ends is not None and ends + 1 <= self._clock():
            raise InputError(f"{until} is over. Choose a later end date, or none.")
        same = {"kind": kind, "phrase": phrase, "target": target}
        with self._controls.changing() as connection:
            connection.execute(delete(rules).filter_by(**same))
            connection.execute(insert(rules).values(**same, ends=ends))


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


def _key(query: str) -> str:
    return _checked(parse(query).key, "query")
