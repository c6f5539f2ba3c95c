"""A page's part of a token stream, stored beside the page so that no search has to analyse it."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from zlib import crc32

import msgspec
import numpy as np

from goalindex.occurrences import StreamPositions
from goalindex.pages import FIELDS
from goalindex.query import Phrase
from goalindex.snippets import Body
from goalindex.tokens import BODY, Stream, phrase_starts
from goalstore.arrays import Array
from goaltext.text import BREAK

NO_BODY = Body(memoryview(2 * BREAK.encode()), memoryview(b"\0\1"), memoryview(b"\1\1"), 1, 1)


def stored_streams(stream: Stream) -> Iterator[dict[str, object]]:
    """For each page: what reranking reads, what a snippet reads, and its variants as text."""
    terms = list(stream.terms)
    hashes = np.fromiter(map(_hash, terms), np.uint32)
    order = stream.variant_positions.argsort(kind="stable")
    variants, positions = stream.variants[order], stream.variant_positions[order]
    for first in range(0, len(stream.bounds) - 1, len(FIELDS)):
        bounds = stream.bounds[first : first + len(FIELDS) + 1]
        start, body, end = bounds[[0, BODY, -1]].tolist()
        own = slice(*positions.searchsorted([start, end]))
        sections = stream.sections[slice(*stream.sections.searchsorted([body, end]))]
        yield {
            "variants": [terms[number] for number in variants[own].tolist()],
            "stream": _encode(
                bounds - start,
                stream.forms[start:end],
                hashes[stream.tokens[start:end]],
                hashes[variants[own]],
                positions[own] - start,
            ),
            # From the break before the body on.
            "offsets": _encode(
                stream.starts[body - 1 : end] - stream.starts[body - 1],
                stream.sizes[body - 1 : end],
                sections - body,
            ),
        }


def source_of(place: int, stored: str, phrases: Sequence[Phrase]) -> tuple[Array, StreamPositions]:
    """The bounds of the page's fields, and where `phrases` stand in it."""
    bounds, forms, tokens, variants, variant_positions = _decode(stored)
    found = []
    for phrase in phrases:
        hashes = [*map(_hash, phrase.tokens)]
        (positions,) = (tokens == hashes[0]).nonzero()
        if len(hashes) > 1:
            positions = phrase_starts(hashes, tokens, 0, positions)
        elif len(others := variant_positions[variants == hashes[0]]):
            positions = np.sort(np.concatenate([positions, others]))
        found.append(positions)
    return bounds, StreamPositions(np.array([place]), forms, found)


def body_of(text: str, stored: str) -> tuple[Body, Array]:
    """The body, and where each of its sections starts."""
    starts, sizes, sections = _decode(stored)
    utf8 = memoryview(f"{BREAK}{text}{BREAK}".encode())
    return Body(utf8, starts.data, sizes.data, 1, len(starts) - 1), sections


def _hash(term: str) -> int:
    return crc32(term.encode())


def _encode(*arrays: Array) -> str:
    packed = msgspec.msgpack.encode([(array.dtype.str, array.tobytes()) for array in arrays])
    return b64encode(packed).decode()


def _decode(stored: str) -> list[Array]:
    parts = msgspec.msgpack.decode(b64decode(stored))
    return [np.frombuffer(content, kind) for kind, content in parts]
