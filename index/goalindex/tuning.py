"""The operator's synonyms, and their boosts by URL pattern."""

from collections.abc import Iterable

from goalindex.analysis import Analyzer
from goalindex.query import Phrase, Plan, phrases_of
from goaltext.urls import matches


class Tuning:
    """A synonym is what is typed and what is then searched too. A pattern is as for `matches`.

    Keep one for as long as the rules stand, as it remembers its analysis.
    """

    def __init__(
        self, synonyms: Iterable[tuple[str, str]] = (), boosts: Iterable[tuple[str, float]] = ()
    ) -> None:
        self.synonyms, self.boosts = tuple(synonyms), tuple(boosts)
        self._analysed: dict[Analyzer, dict[tuple[str, ...], list[Phrase]]] = {}

    def points(self, url: str) -> float:
        return sum([points for pattern, points in self.boosts if matches(pattern, url)])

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


NO_TUNING = Tuning()
