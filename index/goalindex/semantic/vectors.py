"""One vector for each page, in a file that every worker maps."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from goalindex.lookups import Lookup
from goalstore.arrays import Array, read_arrays, write_arrays

_VERSION = 1
_RESCORED = 200
_SCALE = 127


class Progress(NamedTuple):
    embedded: int
    pages: int


def quantised(vector: Array) -> Array:
    """Scalar quantisation to int8, which keeps only the direction."""
    small: Array = np.rint(vector * (_SCALE / np.abs(vector).max())).astype(np.int8)
    return small


def write_vectors(
    path: Path, digests: Mapping[str, int], vectors: Mapping[int, Array], floor: float
) -> Progress:
    """`digests` has the digest of each URL's text, and `vectors` is keyed by digest."""
    done = {url: digest for url, digest in digests.items() if digest in vectors}
    rows = np.array([vectors[digest] for digest in done.values()], np.int8, ndmin=2)[: len(done)]
    centre = rows.sum(axis=0) / max(len(done), 1)
    arrays = {
        **Lookup.pack("urls", list(done)),
        "digests": np.array(list(done.values()), np.int64),
        "rows": rows,
        "centre": centre,
        "signs": _packed(rows > centre).T,
    }
    progress = Progress(len(done), len(digests))
    write_arrays(path, _VERSION, {"progress": progress, "floor": floor}, arrays)
    return progress


class Vectors:
    def __init__(self, path: Path) -> None:
        facts, arrays = read_arrays(path, _VERSION)
        self.progress = Progress(*facts["progress"])
        self.floor: float = facts["floor"]
        """The model's cosine between texts that have nothing in common."""
        self._urls, self._digests = Lookup("urls", arrays), arrays["digests"]
        self._rows, self._centre, self._signs = arrays["rows"], arrays["centre"], arrays["signs"]

    def by_digest(self) -> dict[int, Array]:
        return dict(zip(self._digests.tolist(), self._rows, strict=True))

    def of(self, urls: Sequence[str]) -> tuple[Array, Array]:
        """The places in `urls` of the pages that are embedded, and their unit vectors."""
        rows = [self._urls.find(url) for url in urls]
        known = [place for place, row in enumerate(rows) if row is not None]
        return np.array(known, np.intp), self._units([row for row in rows if row is not None])

    def nearest(self, vector: Array) -> Iterator[tuple[str, float]]:
        """URLs with their cosines, best first."""
        # Binary quantisation: shortlist by the Hamming distance of sign bits, and then rescore.
        own = _packed(quantised(vector)[None] > self._centre).T
        distances = np.bitwise_count(self._signs ^ own).sum(axis=0, dtype=np.int16)
        rows = distances.argpartition(min(_RESCORED, len(distances) - 1))[:_RESCORED]
        cosines = self._units(rows) @ vector
        for place in (-cosines).argsort().tolist():
            yield self._urls.texts[rows.item(place)], cosines.item(place)

    def _units(self, rows: Sequence[int] | Array) -> Array:
        wide = self._rows.take(np.array(rows, np.intp), axis=0).astype(np.float32)
        units: Array = wide / np.linalg.norm(wide, axis=1, keepdims=True)
        return units


def _packed(bits: Array) -> Array:
    """Each row of bits as 64-bit numbers."""
    return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1).view(np.uint64)
