"""A title or heading, cut down to short phrases that a searcher might type."""

import re
from collections.abc import Iterator

from goalindex.analysis import TOKEN, in_a_row, is_unspaced, plain
from goalindex.plan import typed_tokens
from goaltext import InputError, parse
from goaltext.folding import UNSPACED

MAX_WORDS = 5
MAX_CHARACTERS = 44

_IDLE_OPENERS = frozenset({"the", "a", "an", "and", "or"})
_DANGLING = frozenset({"vs", "versus", "via", "using", "without", "and", "or", "the"})
_CLAUSE_SEPARATOR = re.compile(r"\s[-–—]+\s|[:;,，：、]\s*(?=\D)|\s\(.*?\)|（.*?）|[.!?。]\s")
_NUMBERING = re.compile(
    r"""^(?: (?:chapter|part|section|appendix|step|table|figure)\s+
             (?:[\d.]+|[a-z]|[ivx]+)(?:[.:)]|$)
           | 第\s*\w{1,3}\s*[章节節部]
           | (?:\d{1,3}|[a-z])(?:\.\d+)*[.)](?=\s) | (?:\d{1,3}|[a-z])(?:\.\d+)+(?=\s) )\s*""",
    re.VERBOSE,
)
_ORNAMENTS = " .:!?¶*。？！"
_UNQUOTED = str.maketrans({"’": "'", **dict.fromkeys('"“”„‘', " ")})
_PERMALINK = re.compile(r"(?<!\b[^\W\d])#")  # but not the sharp of C#
# Anything that marks code or would act as query syntax.
_UNNATURAL = re.compile(r"[][(){}<>=*$%@\\|~^`:;,_]|(?<!\S)[-./']")
_HAS_WORD = re.compile(rf"[^\W\d_]{{2}}|[{UNSPACED}]")


def natural_phrases(line: str, stop_words: frozenset[str]) -> list[str]:
    """Each is in lower case and, typed as a query, finds the page that has `line`."""
    bare = " ".join(_PERMALINK.sub(" ", line.lower().translate(_UNQUOTED)).split())
    phrases = [
        text
        for clause in _CLAUSE_SEPARATOR.split(_NUMBERING.sub("", bare))
        for words in _short_runs(clause.strip(_ORNAMENTS).split(), stop_words)
        if words[-1] not in _DANGLING and _is_natural(text := " ".join(words))
    ]
    return phrases if line.isascii() else [text for text in phrases if _finds(text, line)]


def _short_runs(words: list[str], stop_words: frozenset[str]) -> Iterator[list[str]]:
    """A short clause whole, and of a long one the runs of words between its stop words."""
    if len(words) <= MAX_WORDS:
        if not stop_words.issuperset(words):
            yield words[1:] if words[0] in _IDLE_OPENERS and len(words) > 1 else words
        return
    run: list[str] = []
    for word in [*words, ""]:
        if word and word not in stop_words:
            run.append(word)
            continue
        if 2 <= len(run) < MAX_WORDS:
            yield run
        run = []


def _is_natural(text: str) -> bool:
    width = len(text) * (3 if is_unspaced(text[-1]) else 1)
    return width <= MAX_CHARACTERS and bool(_HAS_WORD.search(text)) and not _UNNATURAL.search(text)


def _finds(text: str, line: str) -> bool:
    """A query is normalised, which may change its words: `½` becomes `1⁄2`."""
    try:
        query = parse(text)
    except InputError:
        return False
    asked, present = map(plain, typed_tokens(query)), map(plain, TOKEN.findall(line))
    return in_a_row(asked) in in_a_row(present) and not (query.excluded or query.scope)
