"""A segment's words as they are written, for mending misspelt ones."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from goalindex.analysis import plain
from goalindex.embedded.lookups import Arrays, group_starts, pack_strings, unpack_strings
from goalindex.spelling import MAX_LETTERS, is_word
from goalindex.tokens import compact
from goaltext.arrays import Array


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
        }

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._words = unpack_strings("words", arrays)
        self._counts = arrays["words.counts"].data
        self._letters = arrays["words.letters"]
        self._by_length = [*arrays["words.by_length"].tolist(), len(self._words)]

    def like(self, word: str, edits: int) -> dict[str, int]:
        """With their counts, the words whose length and letters allow them to be so near."""
        own = np.uint32(_letters(word))
        like = {}
        for length in range(max(len(word) - edits, 0), min(len(word) + edits, MAX_LETTERS) + 1):
            start, end = self._by_length[length : length + 2]
            letters, longer_by = self._letters[start:end], length - len(word)
            # Each letter that only one side has costs an edit, and so does a difference in length.
            few_lost = np.bitwise_count(own & ~letters) <= edits - max(longer_by, 0)
            few_gained = np.bitwise_count(letters & ~own) <= edits + min(longer_by, 0)
            for number in ((few_lost & few_gained).nonzero()[0] + start).tolist():
                like[self._words[number]] = self._counts[number]
        return like


def _letters(word: str) -> int:
    """The set of the word's letters, as 32 bits."""
    return sum({1 << (ord(letter) & 31) for letter in word})
