"""The passage of a page that best shows why it matched, with the matches marked."""

from bisect import bisect_left
from collections.abc import Iterable
from html import escape
from typing import NamedTuple

from goalstore.arrays import Array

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


Sought = tuple[memoryview, list[int]]
"""Where in a token stream a word or phrase of the query starts, and its tokens."""

_Pieces = list[bytes | memoryview]


def snippets(text: Text, sought: list[Sought], bodies: Iterable[tuple[int, int]]) -> list[str]:
    """Escaped HTML for each body, given as the positions of its first token and closing break."""
    sought.sort(key=lambda one: len(one[0]))
    phrases: dict[int, list[list[int]]] = {}
    for _, tokens in sought:
        phrases.setdefault(tokens[0], []).append(tokens)
    pieces: _Pieces = []
    for first, end in bodies:
        start, stop = text.starts[first - 1] + 1, text.starts[end]
        if stop - start <= SNIPPET_BYTES:
            _quote(text, phrases, first, end, start, stop, pieces)
        else:
            _quote_part(text, phrases, _focus(text.tokens, sought, first, end), first, end, pieces)
        pieces.append(_NEXT)
    html = escape(b"".join(pieces).decode(errors="ignore").replace("\n", " "))
    html = html.replace("\x02\x01", "").replace("\x01", "<mark>").replace("\x02", "</mark>")
    return html.split("\x03")[:-1]


def _quote_part(
    text: Text,
    phrases: dict[int, list[list[int]]],
    focus: int,
    first: int,
    end: int,
    pieces: _Pieces,
) -> None:
    """Quote the tokens around `focus`, with an ellipsis wherever the body goes on."""
    _, _, starts, sizes = text
    start, stop, ending = starts[first - 1] + 1, starts[end], b""
    if starts[focus] - start > _LEAD_BYTES:
        first = _opening(text, first, focus)
        start = starts[first]
        pieces.append(_BEFORE)
    if (limit := start + SNIPPET_BYTES) < stop:
        end = bisect_left(starts, limit, focus, min(end, focus + SNIPPET_BYTES // 2))
        stop, ending = min(starts[end - 1] + sizes[end - 1], limit + _LEAD_BYTES), _AFTER
    _quote(text, phrases, first, end, start, stop, pieces)
    pieces.append(ending)


def _quote(
    text: Text,
    phrases: dict[int, list[list[int]]],
    first: int,
    end: int,
    start: int,
    stop: int,
    pieces: _Pieces,
) -> None:
    """Quote from byte `start` to `stop`, marking phrases that open in tokens `first` to `end`."""
    utf8, tokens, starts, sizes = text
    for position, token in enumerate(tokens[first:end], first):
        if token in phrases:
            for phrase in phrases[token]:
                last = position + len(phrase) - 1
                if last == position or tokens[position : last + 1].tolist() == phrase:
                    opens, closes = starts[position], starts[last] + sizes[last]
                    # Matches may overlap, and a phrase may phrase past the end. `max` is slower.
                    opens = opens if opens > start else start
                    closes = closes if closes < stop else stop
                    if opens < closes:
                        pieces += (utf8[start:opens], _OPEN, utf8[opens:closes], _CLOSE)
                        start = closes
    pieces.append(utf8[start:stop])


def _focus(tokens: memoryview, sought: list[Sought], first: int, end: int) -> int:
    """Where the rarest match in the body has most of the others near it."""
    for rank, (positions, _) in enumerate(sought, 1):
        at = bisect_left(positions, first)
        if at < len(positions) and positions[at] < end:
            if rank == len(sought):
                return positions[at]
            others = {phrase[0] for _, phrase in sought[rank:]}
            return _in_best_company(tokens, positions[at : at + _PLACES_TRIED], others, first, end)
    return first


def _in_best_company(
    tokens: memoryview, positions: memoryview, others: set[int], first: int, end: int
) -> int:
    best, most = positions[0], 0
    for position in positions:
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
