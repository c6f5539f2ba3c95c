"""The operator's synonyms, and their boosts by URL pattern."""

import re
from collections.abc import Iterable
from fnmatch import translate

from goalindex.analysis import Analyzer
from goalindex.query import Phrase, Plan, phrases_of


class Tuning:
    """A synonym is what is typed and what is then searched too. In a pattern, `*` is any text.

    Keep one for as long as the rules stand, as it remembers its analysis.
    """

    def __init__(
        self, synonyms: Iterable[tuple[str, str]] = (), boosts: Iterable[tuple[str, float]] = ()
    ) -> None:
        self.synonyms, self.boosts = tuple(synonyms), tuple(boosts)
        self._patterns = [(_compiled(pattern), points) for pattern, points in self.boosts]
        self._analysed: dict[Analyzer, dict[tuple[str, ...], list[Phrase]]] = {}

    def points(self, url: str) -> float:
        return sum([points for pattern, points in self._patterns if pattern.fullmatch(url)])

    def with_synonyms(self, plan: Plan, analyzer: Analyzer) -> Plan:
        """Each word of a run that has synonyms is satisfied by any of them."""
        if not self.synonyms:
            return plan
        synonyms, words = self._by_terms(analyzer), list(plan.words)
        for start in range(len(words)):
            terms: tuple[str, ...] = ()
            for end, word in enumerate(plan.words[start:], start + 1):
                if not word.is_plain:
                    break
                if others := synonyms.get(terms := terms + word.phrases[0].tokens):
                    words[start:end] = [
                        one.also(others)._replace(has_synonyms=True) for one in words[start:end]
                    ]
        return plan._replace(words=tuple(words))

    def _by_terms(self, analyzer: Analyzer) -> dict[tuple[str, ...], list[Phrase]]:
        if analyzer not in self._analysed:
            by_terms: dict[tuple[str, ...], list[Phrase]] = {}
            for typed, other in self.synonyms:
                by_terms.setdefault(analyzer.terms(typed), []).extend(phrases_of([other], analyzer))
            self._analysed[analyzer] = by_terms
        return self._analysed[analyzer]


def _compiled(pattern: str) -> re.Pattern[str]:
    """`fnmatch` writes a regular expression that never backtracks far."""
    return re.compile(translate(re.sub(r"[?[]", r"[\g<0>]", pattern)))


NO_TUNING = Tuning()
