"""Counts by key, held as columns. Tallies add up, so a rollup plus newer events is the total."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import NamedTuple, Self
from zlib import crc32

import msgspec
import numpy as np

from goalstore.arrays import Array
from goaltext import Site

DAY = 86_400

_Packed = tuple[frozenset[str], dict[str, tuple[str, bytes]]]


class Layout(NamedTuple):
    """The columns of one sort of tally."""

    name: str
    keys: tuple[str, ...]
    counts: tuple[str, ...]


_ARM = ("day", "experiment", "strategy", "intent", "visitor")

QUERIES = Layout("queries", ("day", "query", "site"), ("searches", "empty", "clicked"))
PAGES = Layout("pages", ("day", "page", "site"), ("clicks",))
ARMS = Layout("arms", _ARM, ("searches", "shown", "clicked"))
# Keyed by search, which counts once as followed however many of its suggestions are taken.
TAKEN = Layout("taken", (*_ARM, "search"), ("taken", "direct"))


def site_code(host: str) -> int:
    return crc32(host.encode()) >> 1


@dataclass(frozen=True)
class Tally:
    layout: Layout
    columns: Mapping[str, Array]
    hosts: frozenset[str] = frozenset()
    """The names behind the codes in the `site` column."""

    @classmethod
    def joined(cls, layout: Layout, tallies: Sequence[Self]) -> Self:
        nothing = np.zeros(0, np.int8)
        columns = {
            name: np.concatenate([nothing, *(tally[name] for tally in tallies)])
            for name in layout.keys + layout.counts
        }
        return cls(layout, columns, frozenset().union(*(tally.hosts for tally in tallies)))

    @classmethod
    def unpacked(cls, layout: Layout, content: bytes) -> Self:
        hosts, packed = msgspec.msgpack.decode(content, type=_Packed)
        columns = {name: np.frombuffer(data, dtype) for name, (dtype, data) in packed.items()}
        return cls(layout, columns, hosts)

    def packed(self) -> bytes:
        columns = {name: (array.dtype.str, array.tobytes()) for name, array in self.columns.items()}
        return msgspec.msgpack.encode((self.hosts, columns))

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["day"])

    def where(self, rows: Array | slice) -> Self:
        return replace(self, columns={name: array[rows] for name, array in self.columns.items()})

    def within(self, days: range) -> Self:
        return self.where((self["day"] >= days.start) & (self["day"] < days.stop))

    def on(self, site: Site | None) -> Self:
        if site is None:
            return self
        codes = [site_code(host) for host in self.hosts if site.covers_host(host)]
        return self.where(np.isin(self["site"], codes))

    def per(self, key: str, count: str, size: int = 0) -> Array:
        """The sum of `count` for each value of a small, dense `key`."""
        return np.bincount(self[key], self[count], size).astype(np.int64)

    def busiest_hosts(self, limit: int) -> Collection[str]:
        if len(self.hosts) <= limit:
            return self.hosts
        rows = dict(zip(*np.unique(self["site"], return_counts=True), strict=True))
        return nlargest(limit, self.hosts, key=lambda host: rows.get(site_code(host), 0))

    def summed(self) -> Self:
        """One row for each key, in order, with each column as narrow as its values allow."""
        ordered = self.where(np.lexsort([self[key] for key in reversed(self.layout.keys)]))
        starts = _run_starts([ordered[key] for key in self.layout.keys])
        columns = {key: ordered[key][starts] for key in self.layout.keys}
        for count in self.layout.counts:
            columns[count] = np.add.reduceat(ordered[count], starts, dtype=np.int64)
        return replace(self, columns={name: _narrowed(array) for name, array in columns.items()})

    def by_day(self) -> Iterator[tuple[int, Self]]:
        summed = self.summed()
        starts = _run_starts([summed["day"]]).tolist()
        for start, stop in zip(starts, [*starts[1:], len(summed)], strict=False):
            yield int(summed["day"][start]), summed.where(slice(start, stop))


def _run_starts(ordered: Sequence[Array]) -> Array:
    """The rows at which any of the sorted columns takes a new value."""
    is_start = np.ones(len(ordered[0]), bool)
    is_start[1:] = np.any([column[1:] != column[:-1] for column in ordered], axis=0)
    return np.flatnonzero(is_start)


def _narrowed(array: Array) -> Array:
    # Signed, since a signed and an unsigned 64-bit column would join as floats.
    return array.astype(np.min_scalar_type(-int(np.abs(array).max(initial=0)) - 1))
