"""Inverting a token stream: for each term, its positions, its pages and its frequencies."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from whoosh.util.numeric import byte_to_length, length_to_byte

from goalindex.analysis import pair
from goalindex.lookups import group_starts
from goalindex.pages import FIELDS
from goalindex.ranking import FIELD_WEIGHTS
from goalindex.tokens import Stream, common_count, compact
from goalstore.arrays import Array
from goaltext.text import BREAK, is_unspaced

_TITLE = FIELDS.index("title")
_MAX_COUNT = 0xFFFF
_LENGTHS = np.array([byte_to_length(byte) for byte in range(256)])


class Inversion(NamedTuple):
    terms: list[str]
    positions: Array
    position_starts: Array
    """Term t stands at `positions[position_starts[t] : position_starts[t + 1]]`."""
    pages: Array
    impacts: Array
    page_starts: Array
    """Likewise the pages that hold each term and, beside each page, the posting's impact."""
    counts: Array
    lengths: Array
    """By impact, for title and text: the term's weighted count, and the rounded length.

    As in Lucene, an impact is all that BM25F asks of a posting. Few postings differ in it, so a
    commit scores each impact once, and a search only looks scores up.
    """
    field_lengths: Array
    """By page and field: how many tokens it has."""


def invert(stream: Stream) -> Inversion:
    terms, term_at, positions = _occurrences(stream)
    texts = np.arange(len(stream.bounds) - 1, dtype=np.uint32)
    page_at, field_at = np.divmod(np.repeat(texts, np.diff(stream.bounds))[positions], len(FIELDS))
    field_at = field_at.astype(np.uint8)

    is_first = np.ones(len(positions), bool)
    is_first[1:] = (term_at[1:] != term_at[:-1]) | (page_at[1:] != page_at[:-1])
    firsts = np.flatnonzero(is_first)
    pages = page_at[firsts]
    weights = np.array([FIELD_WEIGHTS[field] for field in FIELDS], np.uint8)
    in_title = np.add.reduceat(field_at == _TITLE, firsts, dtype=np.uint32)
    in_text = np.add.reduceat(weights[field_at], firsts, dtype=np.uint32)
    field_lengths = np.add.reduceat(stream.tokens != 0, stream.bounds[:-1], dtype=np.uint32)
    field_lengths = field_lengths.reshape(-1, len(FIELDS))
    page_lengths = scored_lengths(field_lengths)
    impacts, counts, lengths = _impacts(in_title, in_text, pages, page_lengths)
    return Inversion(
        terms=terms,
        positions=positions,
        position_starts=group_starts(term_at, len(terms)),
        pages=pages,
        impacts=impacts,
        page_starts=group_starts(term_at[firsts], len(terms)),
        counts=counts,
        lengths=lengths,
        field_lengths=field_lengths,
    )


def scored_lengths(field_lengths: Array) -> Array:
    """By page, the lengths of the two texts that BM25F scores: the title, and the whole."""
    return np.column_stack([field_lengths[:, _TITLE], field_lengths.sum(axis=1)])


def _occurrences(stream: Stream) -> tuple[list[str], Array, Array]:
    """Every term, and the number and position of each occurrence, in that order."""
    pairs, pair_at, pair_positions = _pairs(stream)
    # One sort of both halves in a single number is several times faster than an argsort.
    everywhere = np.arange(len(stream.tokens), dtype=np.uint32)
    halves = np.empty((len(everywhere) + len(stream.variants) + len(pair_at), 2), "<u4")
    for half, parts in enumerate(
        [
            (everywhere, stream.variant_positions, pair_positions),
            (stream.tokens, stream.variants, pair_at + len(stream.terms)),
        ]
    ):
        np.concatenate(parts, out=halves[:, half], casting="unsafe")
    halves.view("<u8").reshape(-1).sort()
    positions, term_at = halves[stream.spellings[BREAK] :].T
    return [*stream.terms, *pairs], term_at.astype(np.uint32), positions.astype(np.uint32)


def _pairs(stream: Stream) -> tuple[list[str], Array, Array]:
    """The distinct pairs, and each occurrence's pair and position.

    Two unspaced characters make a pair. So do two common words, as in Lucene's common grams,
    so that no phrase has to be sought among all the places of a common word.
    """
    terms = list(islice(stream.terms, int(stream.tokens.max()) + 1))
    unspaced = np.fromiter(map(bool, map(is_unspaced, terms)), bool)[stream.tokens]
    counts = (
        np.bincount(stream.tokens)
        + np.bincount(stream.variants, minlength=len(terms))[: len(terms)]
    )
    is_common = counts >= common_count(len(stream.tokens))
    is_common[0] = False  # a break
    common = is_common[stream.tokens]
    positions = np.flatnonzero(unspaced[:-1] & unspaced[1:] | common[:-1] & common[1:])
    codes = stream.tokens[positions].astype(np.int64) * len(terms) + stream.tokens[positions + 1]
    distinct, pair_at = np.unique(codes, return_inverse=True)
    pairs = [
        pair(terms[code // len(terms)], terms[code % len(terms)]) for code in distinct.tolist()
    ]
    return pairs, pair_at, positions


def _impacts(
    in_title: Array, in_text: Array, pages: Array, page_lengths: Array
) -> tuple[Array, Array, Array]:
    # Lengths are rounded to a byte just as Whoosh rounds them.
    rounded = np.vectorize(length_to_byte, otypes=[np.uint8])(page_lengths)
    columns = np.empty((len(pages), 4), np.uint16)
    columns[:, 0], columns[:, 1] = np.minimum(in_title, _MAX_COUNT), np.minimum(in_text, _MAX_COUNT)
    columns[:, 2:] = rounded[pages]
    distinct, impacts = np.unique(columns.view(np.uint64).reshape(-1), return_inverse=True)
    columns = distinct.view(np.uint16).reshape(-1, 4)
    return compact(impacts), columns[:, :2], _LENGTHS[columns[:, 2:]].astype(np.float32)
