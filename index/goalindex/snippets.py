"""The passage of a page that best shows why it matched, with the matches marked."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from goaltext.arrays import Array

ELLIPSIS = "…"
SNIPPET_BYTES = 220
_LEAD_BYTES = 60
_TOKENS_BEFORE, _TOKENS_AFTER = 6, 24
_PLACES_TRIED = 8

# Pages hold no control characters, so these stand for markup until the text has been escaped.
_OPEN, _CLOSE, _NEXT = b"\x01", b"\x02", b"\x03"
_BEFORE, _AFTER = f"{ELLIPSIS} ".encode(), f" {ELLIPSIS}".encode()


class Text(NamedTuple):
    """The arrays of a token stream as memoryviews, which yield single items faster."""

    utf8: memoryview
    tokens: memoryview
    starts: memoryview
    sizes: memoryview

    @classmethod
    def of(cls, *arrays: Array) -> "Text":
        return cls(*(array.data for array in arrays))


class Sought(NamedTuple):
    """A word or phrase of the query, as it occurs in a token stream."""

    tokens: list[int]
    positions: memoryview


def snippets(text: Text, sought: Sequence[Sought], bodies: Iterable[tuple[int, int]]) -> list[str]:
    """Escaped HTML for each body, given as the positions of its first token and closing break."""
    sought = sorted(sought, key=lambda one: len(one.positions))
    openers: dict[int, list[list[int]]] = {}
    for tokens, _ in sorted(sought, key=lambda one: -len(one.tokens)):
        openers.setdefault(tokens[0], []).append(tokens)
    pieces: list[bytes | memoryview] = []
    for first, end in bodies:
        _quote(text, sought, openers, first, end, pieces)
        pieces.append(_NEXT)
    html = escape(b"".join(pieces).decode(errors="ignore").replace("\n", " "))
    html = html.replace("\x02\x01", "").replace("\x01", "<mark>").replace("\x02", "</mark>")
    return html.split("\x03")[:-1]


def _quote(
    text: Text,
    sought: Sequence[Sought],
    openers: dict[int, list[list[int]]],
    first: int,
    end: int,
    pieces: list[bytes | memoryview],
) -> None:
    """Add one body's snippet to `pieces`."""
    utf8, tokens, starts, sizes = text
    cursor, stop, ending = starts[first - 1] + 1, starts[end], b""
    if stop - cursor > SNIPPET_BYTES:
        focus = _focus(tokens, sought, first, end)
        if starts[focus] - cursor > _LEAD_BYTES:
            first = _opening(text, first, focus)
            cursor = starts[first]
            pieces.append(_BEFORE)
        if stop - cursor > SNIPPET_BYTES:
            limit = cursor + SNIPPET_BYTES
            end = bisect_left(starts, limit, focus, min(end, focus + SNIPPET_BYTES))
            stop, ending = min(starts[end - 1] + sizes[end - 1], limit + _LEAD_BYTES), _AFTER
    for position, token in enumerate(tokens[first:end], first):
        if token in openers:
            for run in openers[token]:
                last = position + len(run) - 1
                if last == position or tokens[position : last + 1].tolist() == run:
                    start, finish = (
                        max(starts[position], cursor),
                        min(starts[last] + sizes[last], stop),
                    )
                    if finish > start:
                        pieces += (utf8[cursor:start], _OPEN, utf8[start:finish], _CLOSE)
                        cursor = finish
                    break
    pieces += (utf8[cursor:stop], ending)


def _focus(tokens: memoryview, sought: Sequence[Sought], first: int, end: int) -> int:
    """Where the rarest match in the body has most of the others near it."""
    for rank, (_, positions) in enumerate(sought):
        at = bisect_left(positions, first)
        if at < len(positions) and positions[at] < end:
            others = {one.tokens[0] for one in sought[rank + 1 :]}
            break
    else:
        return first
    best, most = positions[at], 0
    for position in positions[at : at + _PLACES_TRIED] if others else ():
        if position >= end or most == len(others):
            break
        nearby = tokens[max(first, position - _TOKENS_BEFORE) : min(end, position + _TOKENS_AFTER)]
        if (found := len(others.intersection(nearby))) > most:
            best, most = position, found
    return best


def _opening(text: Text, first: int, focus: int) -> int:
    """The token to open with: shortly before `focus`, and the first of a sentence if possible."""
    starts = text.starts
    earliest = starts[focus] - _LEAD_BYTES
    lead = text.utf8[earliest : starts[focus]].tobytes()
    pause = max(lead.rfind(b"\n"), lead.rfind(b". "))
    return bisect_left(starts, earliest + pause + 1, max(first, focus - _LEAD_BYTES), focus)
