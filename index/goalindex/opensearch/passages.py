"""Snippets for bodies that come as plain text. Only the part worth quoting is fully analysed."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from goalindex.analysis import Analyzer, in_a_row
from goalindex.query import Phrase
from goalindex.snippets import ELLIPSIS, Sought, Text, snippets
from goalindex.tokens import phrase_starts, read_stream

# About 400 characters, and on to the end of the word.
_BLOCK = re.compile(r".{1,400}[a-zA-Z0-9]{0,100}", re.DOTALL)
_BLOCKS_TRIED = 50  # after a match, for a better one


def passages(bodies: Sequence[str], marked: list[Phrase], analyzer: Analyzer) -> list[str]:
    spans = [_best_span(body, marked, analyzer) for body in bodies]
    crops = [body[start:end] for body, (start, end) in zip(bodies, spans, strict=True)]
    stream = read_stream(["", *crops], analyzer)
    sought: list[Sought] = []
    for phrase in marked:
        if all(token in stream.terms for token in phrase.tokens):
            numbers = [stream.terms[token] for token in phrase.tokens]
            firsts = np.flatnonzero(stream.tokens == numbers[0])
            starts = phrase_starts(numbers, stream.tokens, 0, firsts)
            sought.append((starts.data, numbers))
    text = Text.of(stream.utf8, stream.tokens, stream.starts, stream.sizes)
    bounds = zip(stream.bounds[1:-1].tolist(), (stream.bounds[2:] - 1).tolist(), strict=True)
    return [
        _with_ellipses(snippet, start > 0, end < len(body))
        for snippet, body, (start, end) in zip(
            snippets(text, sought, bounds), bodies, spans, strict=True
        )
    ]


def _best_span(body: str, marked: list[Phrase], analyzer: Analyzer) -> tuple[int, int]:
    """The first block at whose end most of the phrases are in sight, and one to each side."""
    wanted = [in_a_row(phrase.tokens) for phrase in marked]
    openings = {token[:3] for phrase in marked for token in phrase.tokens}
    edges = [0, *(block.end() for block in _BLOCK.finditer(body))]
    best, most = 0, 0
    before: tuple[str, ...] = ()
    for number, (start, end) in enumerate(pairwise(edges)):
        if most == len(wanted) or (most and number > best + _BLOCKS_TRIED):
            break
        block = body[start:end].lower()
        # A word starts as its stem does, which rules out most blocks at a glance.
        is_promising = not block.isascii() or any(opening in block for opening in openings)
        terms = analyzer.terms(block) if is_promising else ()
        in_sight = in_a_row(before + terms)
        if (found := sum(phrase in in_sight for phrase in wanted)) > most:
            best, most = number, found
        before = terms
    return edges[max(best - 1, 0)], edges[min(best + 2, len(edges) - 1)]


def _with_ellipses(snippet: str, cut_before: bool, cut_after: bool) -> str:
    if cut_before and not snippet.startswith(ELLIPSIS):
        snippet = f"{ELLIPSIS} {snippet.lstrip()}"
    return f"{snippet} {ELLIPSIS}" if cut_after and not snippet.endswith(ELLIPSIS) else snippet
