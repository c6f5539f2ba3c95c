"""Look-up structures that are plain arrays, so that every worker maps one copy."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from zlib import crc32

import numpy as np

from goalindex.tokens import compact
from goalstore.arrays import Array, Strings

Arrays = dict[str, Array]
_KEY_BYTES = 20


def pack_strings(name: str, texts: Sequence[str]) -> Arrays:
    strings = Strings.of(texts)
    return {f"{name}.utf8": strings.utf8, f"{name}.starts": compact(strings.starts)}


def unpack_strings(name: str, arrays: Mapping[str, Array]) -> Strings:
    return Strings(arrays[f"{name}.utf8"], arrays[f"{name}.starts"])


def group_starts(groups: Array, count: int) -> Array:
    """Where each of `count` groups starts in the sorted `groups`, and then the end."""
    return groups.searchsorted(np.arange(count + 1, dtype=groups.dtype)).astype(np.uint32)


class Lookup:
    """Numbered texts that can be found by their hashes."""

    @staticmethod
    def pack(name: str, texts: Sequence[str]) -> Arrays:
        hashes = np.fromiter(map(crc32, map(str.encode, texts)), np.uint32)
        order = hashes.argsort()
        found = {f"{name}.hashes": hashes[order], f"{name}.numbers": compact(order)}
        return pack_strings(name, texts) | found

    def __init__(self, name: str, arrays: Mapping[str, Array]) -> None:
        self.texts = unpack_strings(name, arrays)
        self._utf8, self._starts = self.texts.utf8.data, self.texts.starts.data
        self._hashes = arrays[f"{name}.hashes"].data
        self._numbers = arrays[f"{name}.numbers"].data

    def find(self, text: str) -> int | None:
        hashes, starts, wanted = self._hashes, self._starts, text.encode("utf-8", "replace")
        at = bisect_left(hashes, code := crc32(wanted))
        while at < len(hashes) and hashes[at] == code:
            number = self._numbers[at]
            if self._utf8[starts[number] : starts[number + 1]] == wanted:
                return number
            at += 1
        return None


class Sorted:
    """Numbered texts that can be found by how they start. Only their first bytes are kept."""

    @staticmethod
    def pack(name: str, texts: Sequence[str], numbers: Sequence[int] | None = None) -> Arrays:
        keys = np.array([text.encode() for text in texts], f"S{_KEY_BYTES}")
        order = keys.argsort()
        values = order if numbers is None else np.array(numbers, np.int64)[order]
        return {f"{name}.keys": keys[order], f"{name}.numbers": compact(values)}

    def __init__(self, name: str, arrays: Mapping[str, Array]) -> None:
        self._keys, self._numbers = arrays[f"{name}.keys"], arrays[f"{name}.numbers"]

    def starting(self, prefix: str, whole: bool = False) -> Array:
        """The numbers of the texts that may start with `prefix` or, if `whole`, may be it."""
        first = prefix.encode("utf-8", "replace")
        after = b"\x01" if whole and len(first) < _KEY_BYTES else b"\xff"
        first = first[: _KEY_BYTES - 1]
        bounds = np.array([first, first + after], self._keys.dtype)
        start, end = np.asarray(self._keys.searchsorted(bounds)).tolist()
        return self._numbers[start:end]
