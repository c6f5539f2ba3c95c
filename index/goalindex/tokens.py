"""Texts as one stream of numbered tokens, each of which knows its bytes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from goalindex.analysis import Analyzer
from goalstore.arrays import Array
from goaltext.text import BREAK, TOKEN

LEAST_COMMON_COUNT = 1000
_CHUNK_CHARACTERS = 200_000


class Stream(NamedTuple):
    utf8: Array
    """The texts, each followed by a break."""
    tokens: Array
    """The number of the term at each position. A break is 0."""
    starts: Array
    sizes: Array
    """Where in `utf8` the token at each position starts, and how many bytes it takes."""
    bounds: Array
    """The position at which each text starts, and then the end."""
    terms: dict[str, int]
    spellings: dict[str, int]
    """How often each token occurs as written."""


def read_stream(texts: Iterable[str], analyzer: Analyzer) -> Stream:
    spellings: dict[str, int] = defaultdict(count(1).__next__, {BREAK: 0})
    utf8 = bytearray()
    columns = [_read_chunk(chunk, spellings, utf8) for chunk in _chunks(texts)]
    spelt, starts, sizes, token_counts = map(np.concatenate, zip(*columns, strict=True))
    del columns
    terms: dict[str, int] = {}
    term_of = [terms.setdefault(analyzer.fresh_term(token), len(terms)) for token in spellings]
    return Stream(
        np.frombuffer(utf8, np.uint8),
        compact(np.array(term_of))[spelt],
        starts,
        sizes,
        np.append(0, token_counts.cumsum()).astype(np.uint32),
        terms,
        dict(zip(spellings, np.bincount(spelt).tolist(), strict=True)),
    )


def phrase_starts(phrase: Sequence[int], tokens: Array, offset: int, positions: Array) -> Array:
    """Where the terms of `phrase` stand in a row, given where the one at `offset` may stand."""
    starts = positions.astype(np.intp) - offset
    for place, term in enumerate(phrase):
        if len(starts):
            starts = starts.compress(tokens.take(starts + place, mode="clip") == term)
    return starts[starts.searchsorted(0) :].astype(np.uint32)


def common_count(tokens: int) -> int:
    """How often a term must occur, among so many tokens, to be a common word."""
    return max(tokens // 1000, LEAST_COMMON_COUNT)


def compact(numbers: Array) -> Array:
    """`numbers` in the smallest unsigned type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        size += len(text)
        if size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _read_chunk(texts: list[str], spellings: dict[str, int], utf8: bytearray) -> tuple[Array, ...]:
    """Add `texts` to `utf8`. Give each token's spelling, start and size, and each text's tokens."""
    joined = BREAK.join(texts) + BREAK
    # Gaps and tokens by turns. All that follows is done without a Python step per token.
    pieces = TOKEN.split(joined)
    spelt = np.fromiter(map(spellings.__getitem__, pieces[1::2]), np.uint32)
    edges = np.fromiter(map(len, pieces), np.int64).cumsum()
    text_ends = np.cumsum([len(text) + 1 for text in texts])
    token_counts = np.diff(edges[1::2].searchsorted(text_ends) + 1, prepend=0)
    encoded = joined.encode()
    edges = _in_bytes(edges, encoded) + len(utf8)
    utf8 += encoded
    return spelt, edges[:-1:2].astype(np.uint32), compact(np.diff(edges)[::2]), token_counts


def _in_bytes(offsets: Array, utf8: bytes) -> Array:
    """Character offsets as byte offsets."""
    if utf8.isascii():
        return offsets
    starts_character = np.frombuffer(utf8 + b" ", np.uint8) & 0xC0 != 0x80
    return np.flatnonzero(starts_character)[offsets]
