"""The passage of a page that best shows why it matched, with the matches marked."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from goalindex.occurrences import Occurrences
from goalindex.query import Phrase

ELLIPSIS = "…"
SNIPPET_BYTES = 220
_LEAD_BYTES = 60
# Pages hold no control characters, so these stand for markup until the text has been escaped.
_OPEN, _CLOSE, _NEXT = b"\x01", b"\x02", b"\x03"
_BEFORE, _AFTER = f"{ELLIPSIS} ".encode(), f" {ELLIPSIS}".encode()
_SNIPPET_TOKENS = 24
_JOINERS = "-_'’".encode()
_IS_SYMBOLS = re.compile(r"\W+").fullmatch


class Body(NamedTuple):
    """A page's body within a token stream. Memoryviews yield single items faster than arrays."""

    utf8: memoryview
    starts: memoryview
    sizes: memoryview
    first: int
    end: int
    """The positions of its first token and of the break that closes it."""


class Passage(NamedTuple):
    """Positions are counted from the start of the body."""

    focus: int = 0
    marks: Sequence[tuple[int, Phrase]] = ()
    """The phrases that stand around it, in order."""
    is_in_title: bool = True
    """Whether the title has all the words too, so that the whole page is meant."""


def best_passages(found: Occurrences, pages: list[int]) -> list[Passage]:
    """For each of these among the pages of `found`."""
    # Among passages that are about as good, the one that opens with its best word wins.
    scores = found.passages(_SNIPPET_TOKENS) + found.worth / 30
    edges = found.page.searchsorted(np.arange(len(found.bounds) + 1)).tolist()
    offsets, numbers, kinds = found.offset.data, found.phrase.data, found.kind.data
    phrases, words, passages = found.sought.phrases, found.sought.words, []
    for page in pages:
        first, end = edges[page], edges[page + 1]
        body = bisect_left(offsets, 0, first, end)
        if body == end:
            passages.append(Passage())
            continue
        focus = offsets[body + scores[body:end].argmax() if end - body > 1 else body]
        start = bisect_left(offsets, focus - _LEAD_BYTES, body, end)
        stop = bisect_left(offsets, focus + SNIPPET_BYTES // 2, start, end)
        marks = [(offsets[row], phrases[numbers[row]]) for row in range(start, stop)]
        in_title = {words[numbers[row]] for row in range(first, body) if kinds[row] < 2}
        passages.append(Passage(focus, marks, len(in_title - {words[0]}) == words[0]))
    return passages


def quote(body: Body, passage: Passage) -> bytes:
    """The tokens around the focus, with an ellipsis wherever the body goes on."""
    utf8, starts, sizes, first, end = body
    focus = min(first + passage.focus, end)
    start, stop, ending = starts[first - 1] + 1, starts[end], b""
    pieces: list[bytes | memoryview] = []
    if stop - start > SNIPPET_BYTES and starts[focus] - start > _LEAD_BYTES:
        first = _opening(body, focus)
        start = starts[first]
        pieces.append(_BEFORE)
    if (limit := start + SNIPPET_BYTES) < stop:
        end = bisect_left(starts, limit, focus, min(end, focus + SNIPPET_BYTES // 2))
        stop, ending = min(starts[end - 1] + sizes[end - 1], limit + _LEAD_BYTES), _AFTER
    for offset, phrase in passage.marks:
        if (position := body.first + offset) >= end:
            break
        if position >= first and not _IS_SYMBOLS(phrase.tokens[0]):
            last = min(position + len(phrase.tokens), body.end) - 1
            opens, closes = starts[position], starts[last] + sizes[last]
            # `wifi` stands at the first token of "Wi-Fi".
            while (
                closes - opens < len(phrase.tokens[0])
                and utf8[closes] in _JOINERS
                and last + 1 < end
            ):
                last += 1
                closes = starts[last] + sizes[last]
            opens, closes = max(opens, start), min(closes, stop)  # matches may overlap
            if opens < closes:
                pieces += (utf8[start:opens], _OPEN, utf8[opens:closes], _CLOSE)
                start = closes
    pieces += (utf8[start:stop], ending)
    return b"".join(pieces)


def as_html(quotes: list[bytes]) -> list[str]:
    """Escaping them all at once is quicker than one by one."""
    html = escape(_NEXT.join(quotes).decode(errors="ignore").replace("\n", " "))
    html = html.replace("\x02\x01", "").replace("\x01", "<mark>").replace("\x02", "</mark>")
    return html.split("\x03") if quotes else []


def _opening(body: Body, focus: int) -> int:
    """The token to open with: shortly before `focus`, and the first of a sentence if possible."""
    starts = body.starts
    earliest = starts[focus] - _LEAD_BYTES
    lead = body.utf8[earliest : starts[focus]].tobytes()
    pause = max(lead.rfind(b"\n"), lead.rfind(b". "))
    return bisect_left(starts, earliest + pause + 1, max(body.first, focus - _LEAD_BYTES), focus)
