"""A title or heading, cut down to short phrases that a searcher might type."""

import re
import unicodedata
from collections.abc import Iterator

from goalindex.analysis import UNSPACED, is_unspaced
from goalindex.offers import key

MAX_WORDS = 5
MAX_CHARACTERS = 44

_IDLE_OPENERS = frozenset({"the", "a", "an", "and", "or"})
_CLAUSE_SEPARATOR = re.compile(r"\s[-–—]+\s|[:;,，：、]\s*(?=\D)|\s\(.*?\)|（.*?）|[.!?。]\s")
_NUMBERING = re.compile(
    r"""^(?: (?:chapter|part|section|appendix|step|table|figure)\s+
             (?:[\d.]+|[a-z]|[ivx]+)(?:[.:)]|$)
           | 第\s*\w{1,3}\s*[章节節部]
           | (?:\d{1,3}|[a-z])(?:\.\d+)*[.)](?=\s) | (?:\d{1,3}|[a-z])(?:\.\d+)+(?=\s) )\s*""",
    re.VERBOSE,
)
_ORNAMENTS = " .:!?¶#*。？！"
_UNQUOTED = str.maketrans({"’": "'", **dict.fromkeys('"“”„‘', " ")})
# Anything that marks code or would act as query syntax.
_UNNATURAL = re.compile(r"[][(){}<>=*$%@\\|~^`:;,_]|(?<!\S)[-./']")
_HAS_WORD = re.compile(rf"[^\W\d_]{{2}}|[{UNSPACED}]")


def natural_phrases(line: str, stop_words: frozenset[str]) -> list[str]:
    line = _NUMBERING.sub("", " ".join(line.lower().translate(_UNQUOTED).split()))
    clauses = _CLAUSE_SEPARATOR.split(line)
    runs = [
        run
        for clause in clauses
        for run in _short_runs(clause.strip(_ORNAMENTS).split(), stop_words)
    ]
    return list(filter(_is_natural, map(" ".join, runs)))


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
    if width > MAX_CHARACTERS or not _HAS_WORD.search(text) or _UNNATURAL.search(text):
        return False
    # As a query it will be normalised, and must still find its page: `™` would become `TM`.
    return text.isascii() or key(text) == key(unicodedata.normalize("NFKC", text))
