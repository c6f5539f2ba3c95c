"""Finding the logged queries that are spelt like any given text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from goalsuggest.snapshot.lists import Lists, pair, unpair
from goaltext.arrays import Array

# A common trigram says little, so it lists only its most used queries. That bounds a look-up.
_QUERIES_PER_TRIGRAM = 96


@dataclass(frozen=True)
class Similar:
    """An index of byte trigrams, which serve every script alike."""

    trigrams: Array
    rarity: Array
    holders: Lists
    """For each trigram, the members that have it."""
    members: Array
    """The queries in the index."""
    lengths: Array
    """Of each member's vector of trigram rarities."""

    @classmethod
    def of(cls, queries: Array, spellings: Sequence[str]) -> Self:
        """Index `queries`, which come most used first."""
        text = np.frombuffer(
            "".join(f" {spelling} \0" for spelling in spellings).encode(), np.uint8
        )
        member = np.cumsum(text == 0, dtype=np.int32)[:-2]
        whole = (text[:-2] != 0) & (text[1:-1] != 0) & (text[2:] != 0)
        keys = np.sort(pair(_trigrams(text)[whole], member[whole]))
        trigram, member = unpair(keys[np.diff(keys, prepend=-1) != 0])
        trigrams, counts = np.unique(trigram, return_counts=True)
        rarity = np.log1p(len(queries) / counts) ** 2
        lengths = np.bincount(member, np.repeat(rarity, counts), len(queries)) ** 0.5
        place = np.arange(len(member)) - np.repeat(counts.cumsum() - counts, counts)
        starts = np.concatenate([[0], counts.clip(max=_QUERIES_PER_TRIGRAM).cumsum()])
        holders = Lists(starts, member[place < _QUERIES_PER_TRIGRAM])
        return cls(trigrams, rarity, holders, queries, lengths)

    def to(self, spelling: str, least: float) -> tuple[Array, Array]:
        """The queries with at least this cosine similarity, and the similarity of each."""
        wanted = np.unique(_trigrams(np.frombuffer(f" {spelling} ".encode(), np.uint8)))
        places = self.trigrams.searchsorted(wanted).clip(max=len(self.trigrams) - 1)
        places = places[self.trigrams[places] == wanted] if len(self.trigrams) else places[:0]
        if not len(places):
            return self.members[:0], self.lengths[:0]
        rarity = self.rarity[places]
        lists = [self.holders[place] for place in places.tolist()]
        members, slot = np.unique(np.concatenate(lists), return_inverse=True)
        shared = np.bincount(slot, np.repeat(rarity, [len(holders) for holders in lists]))
        unknown = (len(wanted) - len(places)) * np.log1p(len(self.members)) ** 2
        similarity = shared / self.lengths[members] / (rarity.sum() + unknown) ** 0.5
        close = similarity >= least
        return self.members[members[close]], similarity[close]


def _trigrams(text: Array) -> Array:
    wide = text.astype(np.int32)
    return np.asarray(wide[:-2] << 16 | wide[1:-1] << 8 | wide[2:])
