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
_OPENER_WEIGHT = 1 / 3000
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
    is_whole_page: bool
    """Whether the title has all the words, or the body none, so the whole page is meant."""


def best_passages(found: Occurrences, pages: list[int]) -> list[Passage]:
    """For each of these among the pages of `found`."""
    # Among passages that are about as good, the one that opens with its best word wins.
    scores = found.passage + found.worth * _OPENER_WEIGHT
    edges = found.page.searchsorted(np.arange(len(found.bounds) + 1)).tolist()
    offsets, kinds, words = found.offset.data, found.kind.data, found.word.data
    name = word_count = len(found.sought.weights) - 1  # the name is numbered after the words
    passages = []
    for page in pages:
        first, end = edges[page], edges[page + 1]
        body = bisect_left(offsets, 0, first, end)
        title_end = bisect_left(kinds, _AFTER_TITLE, first, body)  # the title comes first
        in_title = title_end > first and len({*words[first:title_end]} - {name}) == word_count
        # Where the whole page is meant, its opening says best what it is.
        last = bisect_left(offsets, _OPENING_TOKENS, body, end) if in_title else end
        row = body + int(scores[body:last].argmax()) if last > body + 1 else body
        focus = offsets[row] if row < last else 0
        passages.append(Passage(focus, body, end, in_title or body == end))
    return passages


def snippets(found: Occurrences, bodies: Iterable[Body], passages: Iterable[Passage]) -> list[str]:
    """Escaped HTML for each. Escaping them all at once is quicker than one by one."""
    quoter = _Quoter(found)
    for body, passage in zip(bodies, passages, strict=True):
        quoter.quote(body, passage)
    html = b"".join(quoter.pieces)
    for old, new in _AS_HTML:  # bytes are replaced several times as fast as wide characters
        html = html.replace(old, new)
    return html.decode(errors="ignore").split(_NEXT.decode())[:-1]


class _Quoter:
    def __init__(self, found: Occurrences) -> None:
        self.pieces: list[bytes] = []
        self._offsets, self._phrases = found.offset.data, found.phrase.data
        # For each phrase: how many tokens to mark, and the fewest bytes. Symbols are in no token.
        self._extents = [
            (0 if _IS_SYMBOLS(tokens[0]) else len(tokens), len(tokens[0]))
            for tokens, _ in found.sought.phrases
        ]

    def quote(self, body: Body, passage: Passage) -> None:
        """The tokens around the focus, with an ellipsis wherever the body goes on."""
        utf8, starts, sizes, pieces = body.utf8, body.starts, body.sizes, self.pieces
        first, end, start, stop = _window(body, body.first + passage.focus)
        text, quoted = utf8[start:stop].tobytes(), 0
        pieces.append(_BEFORE if start > starts[body.first - 1] + 1 else b"")
        first_row = bisect_left(self._offsets, first - body.first, passage.first, passage.end)
        for row in range(first_row, passage.end):
            if (position := body.first + self._offsets[row]) >= end:
                break
            tokens, least = self._extents[self._phrases[row]]
            if not tokens or (last := position + tokens - 1) >= body.end:
                continue
            opens, closes = starts[position] - start, starts[last] + sizes[last] - start
            # `wifi` stands at the first token of "Wi-Fi".
            while closes - opens < least and utf8[start + closes] in _JOINERS and last + 1 < end:
                last += 1
                closes = starts[last] + sizes[last] - start
            if opens < quoted:  # matches may overlap
                opens = quoted
            if match := text[opens:closes]:
                pieces += (text[quoted:opens], _OPEN, match, _CLOSE)
                quoted = closes
        pieces += (text[quoted:], _AFTER if stop < starts[body.end] else b"", _NEXT)


def _window(body: Body, focus: int) -> tuple[int, int, int, int]:
    """What to quote around `focus`: its first token, end token, first byte and end byte."""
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
