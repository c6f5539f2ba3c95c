"""A segment's phrases, numbered best first, and found by their terms or by how they start."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.embedded.lookups import Arrays, group_starts, pack_strings, unpack_strings
from goalindex.embedded.postings import locate
from goalindex.phrases.offers import key, tails
from goalindex.phrases.picking import Phrase
from goalindex.tokens import compact
from goaltext.arrays import Array

_TAIL_BYTES = 16


class Phrasebook:
    @staticmethod
    def pack(phrases: Sequence[Phrase], term_of: Mapping[str, int], analyzer: Analyzer) -> Arrays:
        term_number = cache(lambda word: term_of.get(analyzer.fresh_term(word), 0))
        by_term, all_tails, ranks = [], [], []
        for number, phrase in enumerate(phrases):
            words = key(phrase.text)
            by_term += [term_number(word) << 32 | number for word in words.split(" ")]
            all_tails += tails(words)
            # A match further into the phrase ranks below every match at the start of one.
            ranks += [number] + [number + len(phrases)] * words.count(" ")
        holders = np.unique(np.array(by_term, np.int64))
        keys = np.array([tail.encode() for tail in all_tails], f"S{_TAIL_BYTES}")
        order = keys.argsort()
        return pack_strings("phrases", [phrase.text for phrase in phrases]) | {
            "phrases.pages": np.array([phrase.page for phrase in phrases], np.uint32),
            "phrases.worth": np.array([phrase.worth for phrase in phrases], np.float32),
            "phrases.by_term": holders.astype(np.uint32),
            "phrases.term_starts": group_starts(holders >> 32, len(term_of)),
            "phrases.tails": keys[order],
            "phrases.by_tail": compact(np.array(ranks, np.int64)[order]),
        }

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._texts = unpack_strings("phrases", arrays)
        self._pages, self._worth = arrays["phrases.pages"], arrays["phrases.worth"].data
        self._by_term = arrays["phrases.by_term"]
        self._term_starts = arrays["phrases.term_starts"].data
        self._tails, self._by_tail = arrays["phrases.tails"], arrays["phrases.by_tail"]

    def holding(self, terms: Sequence[int], allowed: Array | None) -> Iterator[Phrase]:
        """The phrases on `allowed` pages that hold all these terms, best first."""
        starts = self._term_starts
        numbers, *others = sorted(
            (self._by_term[starts[t] : starts[t + 1]] for t in terms), key=len
        )
        for other in others:
            if len(numbers):
                numbers = numbers[locate(numbers, other)[0]]
        if allowed is not None:
            numbers = numbers[allowed.take(self._pages.take(numbers))]
        return map(self._phrase, numbers.data)

    def starting(self, typed: str, allowed: Array | None) -> Iterator[Phrase]:
        """The phrases on `allowed` pages in which a word may start `typed`, best first."""
        first = typed.encode()[: _TAIL_BYTES - 1]
        bounds = np.array([first, first + b"\xff"], self._tails.dtype)
        start, end = np.asarray(self._tails.searchsorted(bounds)).tolist()
        ranks, count = self._by_tail[start:end], len(self._texts)
        if allowed is not None and len(ranks):
            ranks = ranks[allowed.take(self._pages.take(ranks, mode="wrap"))]
        return (self._phrase(rank % count) for rank in np.sort(ranks).data)

    def _phrase(self, number: int) -> Phrase:
        return Phrase(self._texts[number], self._pages.data[number], self._worth[number])
