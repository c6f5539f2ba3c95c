"""Finding the logged queries that are spelt like any given text."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p, sqrt
from typing import Self

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import Lists, pair, spans, unpair
from goalsuggest.model.wording import words

# A common trigram says little, so it lists only its most used queries. That bounds a look-up.
_QUERIES_PER_TRIGRAM = 96
_SPACE = ord(" ")


@dataclass(frozen=True)
class Similar:
    """An index of byte trigrams, which serve every script alike. None spans two words."""

    trigrams: Array
    idf: Array
    holders: Lists
    """For each trigram, the members that have it."""
    members: Array
    """The queries in the index."""
    lengths: Array
    """Of each member's vector of trigram idfs."""

    @classmethod
    def of(cls, queries: Array, texts: Sequence[str]) -> Self:
        """Index `queries`, which come most used first."""
        spaced = "".join(f" {' '.join(words(text))} \0" for text in texts)
        text = np.frombuffer(spaced.encode(), np.uint8)
        member = np.cumsum(text == 0, dtype=np.int32)[:-2]
        whole = (text[:-2] != 0) & (text[1:-1] > _SPACE) & (text[2:] != 0)
        keys = np.sort(pair(_trigrams(text)[whole], member[whole]))
        trigram, member = unpair(keys[np.diff(keys, prepend=-1) != 0])
        trigrams, counts = np.unique(trigram, return_counts=True)
        idf = np.log1p(len(queries) / counts) ** 2
        lengths = np.bincount(member, np.repeat(idf, counts), len(queries)) ** 0.5
        place = np.arange(len(member)) - np.repeat(counts.cumsum() - counts, counts)
        starts = np.concatenate([[0], counts.clip(max=_QUERIES_PER_TRIGRAM).cumsum()])
        holders = Lists(starts, member[place < _QUERIES_PER_TRIGRAM])
        return cls(trigrams, idf, holders, queries, lengths)

    def to(self, query: str, limit: int) -> list[tuple[int, float]]:
        """The queries most like `query`, each with its cosine similarity. The closest first."""
        text = f" {' '.join(words(query))} ".encode()
        middles = (at for at, byte in enumerate(text) if byte > _SPACE)
        wanted = {int.from_bytes(text[at - 1 : at + 2]) for at in middles}
        sought = np.fromiter(wanted, np.int32)
        places = self.trigrams.searchsorted(sought)
        places = places[places < self.trigrams.searchsorted(sought, "right")]
        if not len(places):
            return []
        idfs, starts = self.idf[places], self.holders.starts[places]
        counts = self.holders.starts[places + 1] - starts
        holders = self.holders.items[spans(starts, counts)]
        order = holders.argsort()
        holders, shares = holders[order], idfs.repeat(counts)[order]
        firsts = np.concatenate(([True], holders[1:] != holders[:-1])).nonzero()[0]
        members, shared = holders[firsts], np.add.reduceat(shares, firsts)
        # A trigram that no query has is as rare as can be.
        length = sqrt(idfs.sum() + (len(wanted) - len(places)) * log1p(len(self.members)) ** 2)
        cosines = shared / self.lengths[members] / length
        best = (-cosines).argsort(kind="stable")[:limit]
        return list(zip(self.members[members[best]].tolist(), cosines[best].tolist(), strict=True))


def _trigrams(text: Array) -> Array:
    wide = text.astype(np.int32)
    return np.asarray(wide[:-2] << 16 | wide[1:-1] << 8 | wide[2:])
