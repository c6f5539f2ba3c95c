"""The passage of a page that best shows why it matched, with the matches marked."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from html import escape

import numpy as np
from msgspec import Struct

from goalindex.occurrences import Occurrences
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
_OPENING_TOKENS = 60
_AFTER_TITLE = 2 * Zone.HEADINGS
_JOINERS = "-_'’".encode()
_IS_SYMBOLS = re.compile(r"\W+").fullmatch


class Body(Struct):
    """A page's body within a token stream. Memoryviews yield single items faster than arrays."""

    utf8: memoryview
    starts: memoryview
    sizes: memoryview
    first: int
    end: int
    """The positions of its first token and of the break that closes it."""


class Passage(Struct):
    focus: int
    """Counted in tokens from the start of the body."""
    first: int
    end: int
    """The rows of the occurrences in the body."""
    is_in_title: bool
    """Whether the title has all the words too, so that the whole page is meant."""


def best_passages(found: Occurrences, pages: list[int]) -> list[Passage]:
    """For each of these among the pages of `found`."""
    # Among passages that are about as good, the one that opens with its best word wins.
    scores = found.passage + found.worth / 3000
    edges = found.page.searchsorted(np.arange(len(found.bounds) + 1)).tolist()
    offsets, kinds, words = found.offset.data, found.kind.data, found.word.data
    name, passages = found.sought.words[0], []
    for page in pages:
        first, end = edges[page], edges[page + 1]
        body = bisect_left(offsets, 0, first, end)
        title_end = bisect_left(kinds, _AFTER_TITLE, first, body)  # the title comes first
        in_title = title_end - first >= name and len({name, *words[first:title_end]}) > name
        # Where the whole page is meant, its opening says best what it is.
        last = bisect_left(offsets, _OPENING_TOKENS, body, end) if in_title else end
        row = body + int(scores[body:last].argmax()) if last > body + 1 else body
        focus = offsets[row] if row < last else 0
        passages.append(Passage(focus, body, end, in_title or body == end))
    return passages


def snippets(found: Occurrences, bodies: Iterable[Body], passages: Iterable[Passage]) -> list[str]:
    """Escaped HTML for each. Escaping them all at once is quicker than one by one."""
    # For each phrase: how many more tokens to mark than its first, and the fewest bytes.
    # Symbols are in no token, so they are not marked.
    spans = [
        None if _IS_SYMBOLS(phrase.tokens[0]) else (len(phrase.tokens) - 1, len(phrase.tokens[0]))
        for phrase in found.sought.phrases
    ]
    offsets, numbers = found.offset.data, found.phrase.data
    pieces: list[bytes] = []
    for body, passage in zip(bodies, passages, strict=True):
        utf8, starts, sizes, origin = body.utf8, body.starts, body.sizes, body.first
        first, end, start, stop = _extent(body, origin + passage.focus)
        text, done = utf8[start:stop].tobytes(), 0
        pieces.append(_BEFORE if start > starts[origin - 1] + 1 else b"")
        shown = bisect_left(offsets, first - origin, passage.first, passage.end)
        for row in range(shown, passage.end):
            if (position := origin + offsets[row]) >= end:
                break
            if not (span := spans[numbers[row]]) or (last := position + span[0]) >= body.end:
                continue
            opens, closes = starts[position] - start, starts[last] + sizes[last] - start
            # `wifi` stands at the first token of "Wi-Fi".
            while closes - opens < span[1] and utf8[start + closes] in _JOINERS and last + 1 < end:
                last += 1
                closes = starts[last] + sizes[last] - start
            if opens < done:  # matches may overlap
                opens = done
            if marked := text[opens:closes]:
                pieces += (text[done:opens], _OPEN, marked, _CLOSE)
                done = closes
        pieces += (text[done:], _AFTER if stop < starts[body.end] else b"", _NEXT)
    html = b"".join(pieces)
    for old, new in _AS_HTML:  # bytes are replaced several times as fast as wide characters
        html = html.replace(old, new)
    return html.decode(errors="ignore").split(_NEXT.decode())[:-1]


def _extent(body: Body, focus: int) -> tuple[int, int, int, int]:
    """What to quote around `focus`: the first token and the end, and the same in bytes."""
    starts, first, end = body.starts, body.first, body.end
    focus = focus if focus < end else end
    start, stop = starts[first - 1] + 1, starts[end]
    if stop - start > SNIPPET_BYTES and starts[focus] - start > _LEAD_BYTES:
        first = _opening(body, focus)
        start = starts[first]
    if (limit := start + SNIPPET_BYTES) < stop:
        end = bisect_left(starts, limit, focus, min(end, focus + SNIPPET_BYTES // 2))
        stop = min(starts[end - 1] + body.sizes[end - 1], limit + _LEAD_BYTES)
    return first, end, start, stop


def _opening(body: Body, focus: int) -> int:
    """The token to open with: shortly before `focus`, and the first of a sentence if possible."""
    starts = body.starts
    earliest = starts[focus] - _LEAD_BYTES
    lead = body.utf8[earliest : starts[focus]].tobytes()
    pause = max(lead.rfind(b"\n"), lead.rfind(b". "))
    return bisect_left(starts, earliest + pause + 1, max(body.first, focus - _LEAD_BYTES), focus)
