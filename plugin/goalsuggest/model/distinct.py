"""Picking one row for each distinct combination of values."""

import numpy as np

from goalstore.arrays import Array
from goalstore.lists import is_first

_SIEVE = 2**22
_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(*columns: Array) -> Array:
    """A 64-bit hash of each row, so that one sort groups rows by several columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    return hashes


def sorted_hashes(hashes: Array) -> tuple[Array, Array]:
    """The hashes in order, and the row of each. It takes half the time of an `argsort`."""
    # Sort by the high bits, with the row in place of the low ones. Then mend the few ties.
    bits = np.uint64(len(hashes).bit_length())
    keys = hashes >> bits << bits | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    keys &= (np.uint64(1) << bits) - np.uint64(1)
    rows = keys.view(np.int64)
    hashes = hashes.take(rows)
    mended = hashes.argsort(kind="stable")  # timsort, which is quick on so few inversions
    return hashes.take(mended), rows.take(mended)


def latest(times: Array, *columns: Array) -> Array:
    """The number of the latest row among each set of rows that agree in all `columns`."""
    if not len(times):
        return np.empty(0, np.intp)
    hashes, order = sorted_hashes(row_hashes(*columns))
    group_starts = np.flatnonzero(is_first(hashes))
    # With its row number in the low bits, a time's maximum also says where it stands.
    order |= times[order].astype(np.int64) << 31
    return np.maximum.reduceat(order, group_starts) & (2**31 - 1)


def repeated(*columns: Array) -> Array:
    """Whether each row may agree with another in all `columns`. None that does is missed."""
    hashes = row_hashes(*columns)
    ordered = np.sort(hashes)
    return maybe_in(hashes, ordered[1:][ordered[1:] == ordered[:-1]])


def maybe_in(hashes: Array, wanted: Array) -> Array:
    """Whether each hash may be among `wanted`: a Bloom filter with one hash function."""
    sieve = np.zeros(_SIEVE, bool)
    sieve[wanted.astype(np.uint32) % _SIEVE] = True
    slots = hashes.astype(np.uint32)
    slots %= _SIEVE
    return np.asarray(sieve[slots])
