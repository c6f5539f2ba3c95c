"""The passage of a page that best shows why it matched, with the matches marked."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from goalindex.occurrences import Occurrences
from goalindex.query import Phrase
from goalindex.tokens import Zone

ELLIPSIS = "…"
SNIPPET_BYTES = 220
_LEAD_BYTES = 60
# Pages hold no control characters, so these stand for markup until the text has been escaped.
_OPEN, _CLOSE, _NEXT = b"\x01", b"\x02", b"\x03"
_AS_HTML = [
    *((character.encode(), escape(character).encode()) for character in "&<>\"'"),
    *[(b"\n", b" "), (_CLOSE + _OPEN, b""), (_OPEN, b"<mark>"), (_CLOSE, b"</mark>")],
]
_BEFORE, _AFTER = f"{ELLIPSIS} ".encode(), f" {ELLIPSIS}".encode()
_SNIPPET_TOKENS = 24
_OPENING_TOKENS = 60
_JOINERS = "-_'’".encode()
_IS_SYMBOLS = re.compile(r"\W+").fullmatch
_Pieces = list[bytes | memoryview]


class Body(Struct):
    """A page's body within a token stream. Memoryviews yield single items faster than arrays."""

    utf8: memoryview
    starts: memoryview
    sizes: memoryview
    first: int
    end: int
    """The positions of its first token and of the break that closes it."""


class Passage(Struct):
    """Positions are counted from the start of the body."""

    focus: int = 0
    offsets: Sequence[int] = ()
    phrases: Sequence[int] = ()
    """Where each occurrence from shortly before it on stands, and the number of its phrase."""
    is_in_title: bool = True
    """Whether the title has all the words too, so that the whole page is meant."""


def best_passages(found: Occurrences, pages: list[int]) -> list[Passage]:
    """For each of these among the pages of `found`."""
    # Among passages that are about as good, the one that opens with its best word wins.
    scores = found.passages(_SNIPPET_TOKENS) + found.worth / 30
    edges = found.page.searchsorted(np.arange(len(found.bounds) + 1)).tolist()
    offsets, numbers, kinds = found.offset.data, found.phrase.data, found.kind.data
    words, name, passages = found.word.data, found.sought.words[0], []
    for page in pages:
        first, end = edges[page], edges[page + 1]
        body = bisect_left(offsets, 0, first, end)
        if body == end:
            passages.append(Passage())
            continue
        title_end = bisect_left(kinds, 2 * Zone.HEADINGS, first, body)  # the title comes first
        in_title = title_end - first >= name and len({name, *words[first:title_end]}) > name
        # Where the whole page is meant, its opening says best what it is.
        last = bisect_left(offsets, _OPENING_TOKENS, body, end) if in_title else end
        focus = offsets[body + int(scores[body:last].argmax())] if last > body else 0
        near = slice(bisect_left(offsets, focus - _LEAD_BYTES, body, end), end)
        passages.append(Passage(focus, offsets[near], numbers[near], in_title))
    return passages


def snippets(
    bodies: Iterable[Body], passages: Iterable[Passage], phrases: Iterable[Phrase]
) -> list[str]:
    """Escaped HTML for each. Escaping them all at once is quicker than one by one."""
    # For each phrase: how many tokens to mark, and the fewest bytes. Symbols are in no token.
    spans = [(0 if _IS_SYMBOLS(p.tokens[0]) else len(p.tokens), len(p.tokens[0])) for p in phrases]
    pieces: _Pieces = []
    for body, passage in zip(bodies, passages, strict=True):
        _quote(body, passage, spans, pieces)
    html = b"".join(pieces)
    for old, new in _AS_HTML:  # bytes are replaced several times as fast as wide characters
        html = html.replace(old, new)
    return html.decode(errors="ignore").split(_NEXT.decode())[:-1]


def _quote(body: Body, passage: Passage, spans: list[tuple[int, int]], pieces: _Pieces) -> None:
    """The tokens around the focus, with an ellipsis wherever the body goes on."""
    utf8, starts, sizes, first, end = astuple(body)
    focus = min(first + passage.focus, end)
    start, stop, ending = starts[first - 1] + 1, starts[end], b""
    if stop - start > SNIPPET_BYTES and starts[focus] - start > _LEAD_BYTES:
        first = _opening(body, focus)
        start = starts[first]
        pieces.append(_BEFORE)
    if (limit := start + SNIPPET_BYTES) < stop:
        end = bisect_left(starts, limit, focus, min(end, focus + SNIPPET_BYTES // 2))
        stop, ending = min(starts[end - 1] + sizes[end - 1], limit + _LEAD_BYTES), _AFTER
    for offset, number in zip(passage.offsets, passage.phrases, strict=True):
        if (position := body.first + offset) >= end:
            break
        tokens, least = spans[number]
        if position >= first and 0 < tokens <= body.end - position:
            last = position + tokens - 1
            opens, closes = starts[position], starts[last] + sizes[last]
            # `wifi` stands at the first token of "Wi-Fi".
            while closes - opens < least and utf8[closes] in _JOINERS and (last := last + 1) < end:
                closes = starts[last] + sizes[last]
            # Matches may overlap, and a phrase may run past the end. `max` is slower.
            opens, closes = opens if opens > start else start, closes if closes < stop else stop
            if opens < closes:
                pieces += (utf8[start:opens], _OPEN, utf8[opens:closes], _CLOSE)
                start = closes
    pieces += (utf8[start:stop], ending, _NEXT)


def _opening(body: Body, focus: int) -> int:
    """The token to open with: shortly before `focus`, and the first of a sentence if possible."""
    starts = body.starts
    earliest = starts[focus] - _LEAD_BYTES
    lead = body.utf8[earliest : starts[focus]].tobytes()
    pause = max(lead.rfind(b"\n"), lead.rfind(b". "))
    return bisect_left(starts, earliest + pause + 1, max(body.first, focus - _LEAD_BYTES), focus)
