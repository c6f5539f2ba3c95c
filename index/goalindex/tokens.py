"""Pages as one stream of numbered tokens, each of which knows its bytes and its surroundings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from goalindex.analysis import FORM_BITS, LITERAL, Analyzer, form, is_identifier
from goalindex.pages import FIELDS, Fields, Page
from goalindex.titles import name_terms, title_parts
from goalstore.arrays import Array
from goalstore.lists import spans
from goaltext.text import BREAK, TOKEN

LEAST_COMMON_COUNT = 1000
BODY = FIELDS.index("body")
_SHORT_LINE_TOKENS = 5
_CHUNK_CHARACTERS = 200_000


class Zone(IntEnum):
    """Where in a page a token stands. The first four are fields, and the rest divide the body."""

    TITLE = 0
    HEADINGS = 1
    ANCHORS = 2
    DESCRIPTION = 3
    PROSE = 4
    PROSE_START = 5
    """The first token of a line, where a list or a table puts the thing that it defines."""
    SHORT_LINE = 6
    """As in a menu or a table of contents."""
    SHORT_LINE_START = 7
    SECTION_HEADING = 8


class Stream(NamedTuple):
    utf8: Array
    """Each page's fields, each followed by a break."""
    tokens: Array
    """The number of the term at each position. A break is 0."""
    starts: Array
    sizes: Array
    """Where in `utf8` the token at each position starts, and how many bytes it takes."""
    forms: Array
    """For each position, its zone and below that its `analysis.form`."""
    bounds: Array
    """The position at which each field starts, and then the end."""
    sections: Array
    """The position at which each section starts."""
    variants: Array
    variant_positions: Array
    """Further terms, and where each stands."""
    terms: dict[str, int]
    spellings: Counter[str]
    """How often each token and each literal occurs as written."""


class _Matches(NamedTuple):
    spellings: list[str]
    spelt: Array
    """For each match, the number of its spelling."""
    starts: Array
    sizes: Array

    def counts(self) -> dict[str, int]:
        return dict(zip(self.spellings, np.bincount(self.spelt).tolist(), strict=False))


def read_stream(pages: Sequence[Page], analyzer: Analyzer) -> Stream:
    """Python looks at each distinct spelling once, and NumPy spreads the result over the stream."""
    texts = [f"{text}{BREAK}" for page in pages for text in Fields.of(page)]
    utf8 = np.frombuffer(b"".join(encoded := [text.encode() for text in texts]), np.uint8)
    text_starts = np.cumsum([0, *map(len, encoded)], dtype=np.uint32)
    del encoded
    tokens, literals = _matches(TOKEN, texts), _matches(LITERAL, texts)
    bounds = tokens.starts.searchsorted(text_starts).astype(np.uint32)
    literal_positions = tokens.starts.searchsorted(literals.starts)

    terms: dict[str, int] = defaultdict(count().__next__)
    term_of = np.array([terms[analyzer.fresh_term(token)] for token in tokens.spellings])
    variants = [
        *_token_variants(pages, tokens, bounds, analyzer, terms),
        *_names(pages, bounds, analyzer, terms),
        _spread(
            map(analyzer.literal_variants, literals.spellings),
            terms,
            literal_positions,
            literals.spelt,
        ),
    ]
    sections, zones = _zones(pages, utf8, tokens.starts, bounds, text_starts)
    forms = _forms(tokens, literals, literal_positions) | zones.astype(np.uint16) << FORM_BITS
    variant_terms, variant_positions = map(np.concatenate, zip(*variants, strict=True))
    return Stream(
        utf8,
        compact(term_of)[tokens.spelt],
        tokens.starts,
        tokens.sizes,
        forms,
        bounds,
        sections,
        variant_terms,
        variant_positions,
        dict(terms),
        Counter(literals.counts() | tokens.counts()),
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


def _matches(pattern: re.Pattern[str], texts: Iterable[str]) -> _Matches:
    numbers: dict[str, int] = defaultdict(count(1).__next__, {BREAK: 0})
    columns, offset = [], 0
    for chunk in _chunks(texts):
        pieces = pattern.split(chunk)  # gaps and matches by turns
        spelt = np.fromiter(map(numbers.__getitem__, pieces[1::2]), np.uint32)
        edges = np.fromiter(map(len, pieces), np.int64).cumsum()
        if not chunk.isascii():  # from characters to bytes
            encoded = np.frombuffer(f"{chunk} ".encode(), np.uint8)
            edges = np.flatnonzero(encoded & 0xC0 != 0x80)[edges]
        starts = (edges[:-1:2] + offset).astype(np.uint32)
        columns.append((spelt, starts, compact(np.diff(edges)[::2])))
        offset += edges[-1]
    return _Matches(list(numbers), *map(np.concatenate, zip(*columns, strict=True)))


def _chunks(texts: Iterable[str]) -> Iterator[str]:
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        size += len(text)
        if size >= _CHUNK_CHARACTERS:
            yield "".join(chunk)
            chunk, size = [], 0
    yield "".join(chunk)


def _spread(
    variants: Iterable[set[str]], terms: dict[str, int], positions: Array, owners: Array
) -> tuple[Array, Array]:
    """The number and position of each variant, where `owners` says whose stand at `positions`."""
    lists = [[terms[term] for term in sorted(some)] for some in variants]
    sizes = np.fromiter(map(len, lists), np.intp)
    (having,) = (sizes > 0)[owners].nonzero()
    owners = owners[having]
    numbers = np.fromiter(chain.from_iterable(lists), np.uint32)
    firsts = sizes.cumsum() - sizes
    return numbers[spans(firsts[owners], sizes[owners])], positions[having].repeat(sizes[owners])


def _token_variants(
    pages: Sequence[Page],
    tokens: _Matches,
    bounds: Array,
    analyzer: Analyzer,
    terms: dict[str, int],
) -> Iterator[tuple[Array, Array]]:
    everywhere = np.arange(len(tokens.spelt), dtype=np.uint32)
    yield _spread(map(analyzer.variants, tokens.spellings), terms, everywhere, tokens.spelt)
    page_bounds, codes = bounds[:: len(FIELDS)].astype(np.intp), [page.language for page in pages]
    for code in sorted(filter(analyzer.is_foreign, set(codes))):
        (own,) = (np.array(codes) == code).nonzero()
        positions = spans(page_bounds[own], np.diff(page_bounds)[own])
        used, owners = np.unique(tokens.spelt[positions], return_inverse=True)
        stems = (analyzer.foreign_stems(tokens.spellings[n], [code]) for n in used.tolist())
        yield _spread(stems, terms, positions, owners)


def _names(
    pages: Sequence[Page], bounds: Array, analyzer: Analyzer, terms: dict[str, int]
) -> Iterator[tuple[Array, Array]]:
    """A page's names stand at the start of the field that gives them."""
    for zone, lines in {
        Zone.TITLE: ({page.title, *title_parts(page.title)} for page in pages),
        Zone.HEADINGS: (page.headings for page in pages),
        Zone.ANCHORS: (page.anchors for page in pages),
    }.items():
        names = (name_terms(some, analyzer) if some else set() for some in lines)
        yield _spread(names, terms, bounds[zone : -1 : len(FIELDS)], np.arange(len(pages)))


def _forms(tokens: _Matches, literals: _Matches, literal_positions: Array) -> Array:
    """The tokens of an identifier have its form, so `dump` as typed is not in `pg_dump`."""
    forms: Array = np.fromiter(map(form, tokens.spellings), np.uint16)[tokens.spelt]
    own = np.array([form(text) if is_identifier(text) else -1 for text in literals.spellings])
    sizes = tokens.starts.searchsorted(literals.starts + literals.sizes) - literal_positions
    sizes[own[literals.spelt] < 0] = 0
    forms[spans(literal_positions, sizes)] = own[literals.spelt].repeat(sizes)
    return forms


def _zones(
    pages: Sequence[Page], utf8: Array, starts: Array, bounds: Array, text_starts: Array
) -> tuple[Array, Array]:
    """The position of each section, and the zone of each position."""
    body_bytes = text_starts[BODY :: len(FIELDS)]
    breaks = np.flatnonzero(utf8 == ord("\n")).astype(np.uint32) + 1
    line_bytes = np.sort(np.concatenate([breaks, text_starts]))
    lines = starts.searchsorted(line_bytes)
    sizes = np.diff(lines)
    line_zones = np.where(sizes <= _SHORT_LINE_TOKENS, Zone.SHORT_LINE, Zone.PROSE).astype(np.uint8)
    # A body's first line is the last to start at its first byte.
    first_lines = (line_bytes.searchsorted(body_bytes, "right") - 1).tolist()
    section_lines = np.fromiter(
        (
            first + s.line
            for page, first in zip(pages, first_lines, strict=True)
            for s in page.sections
        ),
        np.intp,
    )
    line_zones[section_lines] = Zone.SECTION_HEADING
    zones = line_zones.repeat(sizes)
    zones[lines[:-1][(sizes > 0) & (line_zones != Zone.SECTION_HEADING)]] += 1  # to its _START

    fields = np.tile(np.arange(len(FIELDS), dtype=np.uint8), len(pages)).repeat(np.diff(bounds))
    return lines[section_lines].astype(np.uint32), np.where(fields == BODY, zones, fields)
