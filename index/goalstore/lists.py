"""Many short lists in one array, and the sorting tricks that build them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from goalstore.arrays import Array


@dataclass(frozen=True)
class Lists:
    """For each owner, numbered from 0, a list of items."""

    starts: Array
    items: Array

    @classmethod
    def ranked(cls, owners: Array, items: Array, scores: Array, size: int) -> Self:
        """The items of each of `size` owners, those of highest score first."""
        return cls(starts_of(owners, size), items[ranking(owners, scores)].astype(np.int32))

    def __getitem__(self, owner: int) -> Array:
        return self.items[self.starts.item(owner) : self.starts.item(owner + 1)]


def spans(firsts: Array, lengths: Array) -> Array:
    """The numbers in each of these ranges, end to end."""
    shifts: Array = (firsts + lengths - lengths.cumsum()).repeat(lengths)
    shifts += np.arange(len(shifts))
    return shifts


def joined(parts: Sequence[Array], dtype: type) -> Array:
    """The parts end to end. One is not copied, and none give an empty array of `dtype`."""
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else np.empty(0, dtype)


def is_first(ordered: Array) -> Array:
    """For each item, whether it differs from the one before."""
    firsts = np.empty(len(ordered), bool)
    firsts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=firsts[1:])
    return firsts


def starts_of(owners: Array, size: int) -> Array:
    """Where each owner's items begin, once the items are in order of owner."""
    return np.concatenate([[0], np.bincount(owners, minlength=size).cumsum()])


def ranking(owners: Array, scores: Array) -> Array:
    """The order by owner, then by falling score."""
    # The bits of a positive float sort as the float does, so one integer sort does both.
    return np.argsort(pair(owners, ~scores.astype(np.float32).view(np.uint32)))


def pair(high: Array, low: Array) -> Array:
    """Two 32-bit numbers as one key that sorts by the first, then the second."""
    return np.asarray(high.astype(np.int64) << 32 | low)


def unpair(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)
