"""A segment's words as they are written, for corrections, and its keyphrases."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from goalindex.analysis import Analyzer
from goalindex.embedded.postings import best, locate
from goalindex.extraction import Keyphrase
from goalindex.keyphrases import key, tails
from goalindex.lookups import Arrays, Sorted, group_starts, pack_strings, unpack_strings
from goalindex.spelling import MAX_LETTERS, is_word
from goalindex.tokens import compact
from goalstore.arrays import Array
from goaltext.text import plain


class Lexicon:
    @staticmethod
    def pack(spellings: Mapping[str, int]) -> Arrays:
        counts: Counter[str] = Counter()
        for token, count in spellings.items():
            if is_word(token):
                counts[token.lower()] += count
        words = sorted(counts, key=lambda word: len(plain(word)))
        plain_words = [plain(word) for word in words]
        lengths = np.fromiter(map(len, plain_words), np.int64)
        return pack_strings("words", words) | {
            "words.counts": compact(np.fromiter(map(counts.__getitem__, words), np.int64)),
            "words.letters": np.fromiter(map(_letters, plain_words), np.uint32),
            "words.by_length": group_starts(lengths, MAX_LETTERS),
            **Sorted.pack("words.forward", plain_words),
            **Sorted.pack("words.backward", [word[::-1] for word in plain_words]),
        }

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._words = unpack_strings("words", arrays)
        self._counts = arrays["words.counts"]
        self._forward, self._backward = (
            Sorted("words.forward", arrays),
            Sorted("words.backward", arrays),
        )
        self._letters = arrays["words.letters"]
        self._by_length = [*arrays["words.by_length"].tolist(), len(self._words)]

    def has(self, word: str) -> bool:
        numbers = self._forward.starting(word, whole=True).tolist()
        return any(plain(self._words[number]) == word for number in numbers)

    def starting(self, prefix: str, limit: int) -> dict[str, int]:
        found = self._commonest(self._forward.starting(prefix), limit)
        return {word: count for word, count in found if plain(word).startswith(prefix)}

    def ending(self, suffix: str, limit: int) -> dict[str, int]:
        found = self._commonest(self._backward.starting(suffix[::-1]), limit)
        return {word: count for word, count in found if plain(word).endswith(suffix)}

    def _commonest(self, numbers: Array, limit: int) -> Iterator[tuple[str, int]]:
        top = numbers.take(best(self._counts.take(numbers).astype(np.float32), limit))
        return ((self._words[number], self._counts.item(number)) for number in top.tolist())

    def similar(self, word: str, edits: int) -> dict[str, int]:
        """With their counts, the words whose length and letters allow them to be so near."""
        own = np.uint32(_letters(word))
        similar = {}
        for length in range(max(len(word) - edits, 0), min(len(word) + edits, MAX_LETTERS) + 1):
            start, end = self._by_length[length : length + 2]
            letters, longer_by = self._letters[start:end], length - len(word)
            # Each letter that only one side has costs an edit, and so does a difference in length.
            few_lost = np.bitwise_count(own & ~letters) <= edits - max(longer_by, 0)
            few_gained = np.bitwise_count(letters & ~own) <= edits + min(longer_by, 0)
            for number in ((few_lost & few_gained).nonzero()[0] + start).tolist():
                similar[self._words[number]] = self._counts.item(number)
        return similar


def _letters(word: str) -> int:
    """The set of the word's letters, as 32 bits."""
    return sum({1 << (ord(letter) & 31) for letter in word})


class Keyphrases:
    """Numbered best first, and found by their terms or by how they start."""

    @staticmethod
    def pack(
        phrases: Sequence[Keyphrase], term_of: Mapping[str, int], analyzer: Analyzer
    ) -> Arrays:
        term_number = cache(lambda word: term_of.get(analyzer.fresh_term(word), 0))
        by_term, all_tails, ranks = [], [], []
        for number, phrase in enumerate(phrases):
            words = key(phrase.text)
            by_term += [term_number(word) << 32 | number for word in words.split(" ")]
            all_tails += tails(words)
            # A match further into the phrase ranks below every match at the start of one.
            ranks += [number] + [number + len(phrases)] * words.count(" ")
        holders = np.unique(np.array(by_term, np.int64))
        return pack_strings("phrases", [phrase.text for phrase in phrases]) | {
            "phrases.pages": np.array([phrase.page for phrase in phrases], np.uint32),
            "phrases.score": np.array([phrase.score for phrase in phrases], np.float32),
            "phrases.by_term": holders.astype(np.uint32),
            "phrases.term_starts": group_starts(holders >> 32, len(term_of)),
            **Sorted.pack("phrases.tails", all_tails, ranks),
        }

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._texts = unpack_strings("phrases", arrays)
        self._pages, self._score = arrays["phrases.pages"], arrays["phrases.score"].data
        self._by_term = arrays["phrases.by_term"]
        self._term_starts = arrays["phrases.term_starts"].data
        self._tails = Sorted("phrases.tails", arrays)

    def holding(self, terms: Sequence[int], allowed: Array | None) -> Iterator[Keyphrase]:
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

    def starting(self, typed: str, allowed: Array | None) -> Iterator[Keyphrase]:
        """The phrases on `allowed` pages in which a word may start `typed`, best first."""
        ranks, count = self._tails.starting(typed), len(self._texts)
        if allowed is not None and len(ranks):
            ranks = ranks[allowed.take(self._pages.take(ranks, mode="wrap"))]
        return (self._phrase(rank % count) for rank in np.sort(ranks).data)

    def _phrase(self, number: int) -> Keyphrase:
        return Keyphrase(self._texts[number], self._pages.data[number], self._score[number])
