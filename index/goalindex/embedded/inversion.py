"""A token stream turned inside out: for each term, where it stands and how much it counts."""

from typing import NamedTuple

import numpy as np
from whoosh.util.numeric import byte_to_length, length_to_byte

from goalindex.analysis import BREAK, is_unspaced, pair
from goalindex.embedded.lookups import group_starts
from goalindex.scoring import PART_WEIGHTS, PARTS
from goalindex.tokens import Stream, common_count, compact
from goaltext.arrays import Array

_MAX_COUNT = 0xFFFF
_LENGTHS = np.array([byte_to_length(byte) for byte in range(256)])


class Inversion(NamedTuple):
    terms: list[str]
    positions: Array
    position_starts: Array
    """Term t stands at `positions[position_starts[t] : position_starts[t + 1]]`."""
    pages: Array
    shapes: Array
    page_starts: Array
    """Likewise the pages that hold each term and, beside each page, the posting's shape."""
    counts: Array
    lengths: Array
    """By shape, for title and text: the term's weighted count, and the field's rounded length.

    They are all that BM25F asks of a posting, and few postings differ in them. So a commit
    scores each shape once, and a search only looks scores up.
    """
    page_lengths: Array
    """By page, for title and text: how many tokens it has."""


def invert(stream: Stream) -> Inversion:
    terms, term_at, positions = _occurrences(stream)
    parts = np.arange(len(stream.bounds) - 1, dtype=np.uint32)
    part_at = np.repeat(parts, np.diff(stream.bounds))[positions]
    page_at, kind_at = part_at // PARTS, (part_at % PARTS).astype(np.uint8)
    del part_at
    is_first = np.ones(len(positions), bool)
    is_first[1:] = (term_at[1:] != term_at[:-1]) | (page_at[1:] != page_at[:-1])
    firsts = np.flatnonzero(is_first)
    pages = page_at[firsts]
    in_title = np.add.reduceat(kind_at == 0, firsts, dtype=np.uint32)
    in_text = np.add.reduceat(np.array(PART_WEIGHTS, np.uint8)[kind_at], firsts, dtype=np.uint32)
    page_lengths = _page_lengths(stream)
    shapes, counts, lengths = _shapes(in_title, in_text, pages, page_lengths)
    return Inversion(
        terms=terms,
        positions=positions,
        position_starts=group_starts(term_at, len(terms)),
        pages=pages,
        shapes=shapes,
        page_starts=group_starts(term_at[firsts], len(terms)),
        counts=counts,
        lengths=lengths,
        page_lengths=page_lengths,
    )


def _occurrences(stream: Stream) -> tuple[list[str], Array, Array]:
    """Every term, and the number and position of each occurrence, in that order."""
    pairs, pair_at, pair_positions = _pairs(stream)
    # One sort of both halves in a single number is several times faster than an argsort.
    halves = np.empty((len(stream.tokens) + len(pair_at), 2), "<u4")
    halves[: len(stream.tokens), 0] = np.arange(len(stream.tokens), dtype=np.uint32)
    halves[: len(stream.tokens), 1] = stream.tokens
    halves[len(stream.tokens) :] = np.column_stack([pair_positions, pair_at + len(stream.terms)])
    halves.view("<u8").reshape(-1).sort()
    positions, term_at = halves[stream.spellings[BREAK] :].T
    return [*stream.terms, *pairs], term_at.astype(np.uint32), positions.astype(np.uint32)


def _pairs(stream: Stream) -> tuple[list[str], Array, Array]:
    """The distinct pairs, and each occurrence's pair and position.

    Two unspaced characters make a pair. So do two common words, as in Lucene's common grams,
    so that no phrase has to be sought among all the places of a common word.
    """
    terms = list(stream.terms)
    unspaced = np.fromiter(map(bool, map(is_unspaced, terms)), bool)[stream.tokens]
    is_common = np.bincount(stream.tokens) >= common_count(len(stream.tokens))
    is_common[0] = False  # a break
    common = is_common[stream.tokens]
    positions = np.flatnonzero(unspaced[:-1] & unspaced[1:] | common[:-1] & common[1:])
    codes = stream.tokens[positions].astype(np.int64) * len(terms) + stream.tokens[positions + 1]
    distinct, pair_at = np.unique(codes, return_inverse=True)
    pairs = [
        pair(terms[code // len(terms)], terms[code % len(terms)]) for code in distinct.tolist()
    ]
    return pairs, pair_at, positions


def _page_lengths(stream: Stream) -> Array:
    words = np.add.reduceat(stream.tokens != 0, stream.bounds[:-1], dtype=np.uint32)
    by_part = words.reshape(-1, PARTS)
    return np.column_stack([by_part[:, 0], by_part.sum(axis=1)])


def _shapes(
    in_title: Array, in_text: Array, pages: Array, page_lengths: Array
) -> tuple[Array, Array, Array]:
    # Lengths are rounded to a byte just as Whoosh rounds them.
    rounded = np.vectorize(length_to_byte, otypes=[np.uint8])(page_lengths)
    columns = np.empty((len(pages), 4), np.uint16)
    columns[:, 0], columns[:, 1] = np.minimum(in_title, _MAX_COUNT), np.minimum(in_text, _MAX_COUNT)
    columns[:, 2:] = rounded[pages]
    distinct, shapes = np.unique(columns.view(np.uint64).reshape(-1), return_inverse=True)
    columns = distinct.view(np.uint16).reshape(-1, 4)
    return compact(shapes), columns[:, :2], _LENGTHS[columns[:, 2:]].astype(np.float32)
