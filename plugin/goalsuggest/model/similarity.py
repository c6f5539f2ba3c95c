"""Finding the logged queries that are spelt like any given text."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p, sqrt
from typing import Self

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import Lists, is_first, pair, unpair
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
        trigram, member = unpair(keys[is_first(keys)])
        trigrams, counts = np.unique(trigram, return_counts=True)
        idf = np.log1p(len(queries) / counts) ** 2
        lengths = np.bincount(member, np.repeat(idf, counts), len(queries)) ** 0.5
        place = np.arange(len(member)) - np.repeat(counts.cumsum() - counts, counts)
        starts = np.concatenate([[0], counts.clip(max=_QUERIES_PER_TRIGRAM).cumsum()])
        holders = Lists(starts, member[place < _QUERIES_PER_TRIGRAM])
        return cls(trigrams, idf, holders, queries, lengths)

    def to(self, query: str, min_cosine: float, limit: int) -> list[tuple[int, float]]:
        """The queries most like `query`, each with its cosine similarity. The closest first."""
        spaced = [f" {word} ".encode() for word in words(query)]
        wanted = {word[at : at + 3] for word in spaced for at in range(len(word) - 2)}
        trigrams, idf, holders = self.trigrams.data, self.idf.data, self.holders
        lists, idfs = [], []
        for trigram in map(int.from_bytes, sorted(wanted)):
            if (at := bisect_left(trigrams, trigram)) < len(trigrams) and trigrams[at] == trigram:
                lists.append(holders[at])
                idfs.append(idf[at])
        if not lists:
            return []
        # A trigram that no query has is as rare as can be.
        length = sqrt(sum(idfs) + (len(wanted) - len(idfs)) * log1p(len(self.members)) ** 2)
        members = np.concatenate(lists, dtype=np.intp)
        order = members.argsort()
        members, shares = members.take(order), np.array(idfs).repeat([*map(len, lists)]).take(order)
        (firsts,) = is_first(members).nonzero()
        members = members.take(firsts)
        cosines = np.add.reduceat(shares, firsts) / self.lengths.take(members) / length
        (close,) = (cosines >= min_cosine).nonzero()
        best = close.take((-cosines.take(close)).argsort(kind="stable")[:limit])
        queries = self.members.take(members.take(best))
        return list(zip(queries.tolist(), cosines.take(best).tolist(), strict=True))


def _trigrams(text: Array) -> Array:
    wide = text.astype(np.int32)
    return np.asarray(wide[:-2] << 16 | wide[1:-1] << 8 | wide[2:])
