"""The one tokeniser: where words begin and end, and when two spellings are the same word."""

import re
import unicodedata
from functools import cache
from hashlib import blake2b
from typing import Any

# Scripts written without spaces: Hangul, kana and Han.
CJK = (
    "\u1100-\u11ff\u3005-\u3007\u3041-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3130-\u318f"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
# With half-width kana, and the letters of Thai, Lao, Burmese and Khmer.
UNSPACED = CJK + "\uff66-\uff9d\u0e01-\u0e30\u0e32\u0e40-\u0e46\u0e81-\u0eb0\u0eb2"
UNSPACED += "\u0ec0-\u0ec6\u1000-\u102a\u1780-\u17b3"
# Vowel signs and the like, which belong to the word before them.
MARKS = "".join(c for c in map(chr, range(0x300, 0x1E00)) if unicodedata.category(c)[0] == "M")
BREAK = "\x1f"
"""A token that no query holds, so that no phrase matches across it."""

# Soft hyphens, joiners, the ʻokina, and the optional signs of Hebrew and Arabic.
_SILENT = "\u00ad\u200c\u200d\u2060\u02bb\u02bc\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"
_SILENT += "\u0640\u064b-\u065f\u0670"
_MARK = f"[{MARKS}{_SILENT}\uff9e\uff9f\u0e33\u0eb3]"
_LETTER = rf"[^\W_{UNSPACED}]"
_REST_OF_AM = "(?<=[\u0e4d\u0ecd])[\u0e32\u0eb2]"  # NFKC splits this Thai and Lao vowel in two

TOKEN = re.compile(
    rf"""(?=[^\n\ -/])                                # a quick way past most spaces and punctuation
       ( [a-zA-Z0-9]++ (?![+\#'\x80-\U0010ffff])      # and through most words
       | {_LETTER} (?: \+\+ | \#(?!{_LETTER}) )       # C++ and C#
       | {_LETTER}++ (?:{_MARK}++ {_LETTER}*+)*+ (?:['’][sS](?!\w))?
       | [{UNSPACED}] {_MARK}*+ (?:{_REST_OF_AM})?
       | {BREAK} )""",
    re.VERBOSE,
)
SYMBOLS = r"[-<>=!~@#%^&*|?:+/]{2,4}"
"""An operator such as `->>`. It holds no token, yet people search for it."""
is_unspaced = re.compile(f"[{UNSPACED}]").match

_UNSAID = re.compile(f"[{_SILENT}]|['’]s$")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ς": "σ"}
    # Arabic and Persian letters that people type for one another.
    | dict(zip("أإآٱةۀىیئؤک", "ااااههيييوك", strict=True))
)
_DIGIT = re.compile(r"[^\D0-9]")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003134f]")
_ACCENT = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """`text` with Unicode form, case and spacing folded. It is still fit to show."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def lower(token: str) -> str:
    """`token` without case, silent characters or a possessive ending."""
    if token.isascii():
        return token.lower().removesuffix("'s")
    folded = unicodedata.normalize("NFKC", token.replace("İ", "i")).casefold()
    return _UNSAID.sub("", folded)


def plain(token: str) -> str:
    """`lower`, and also without accents, in ASCII digits and in Simplified Chinese."""
    word = lower(token)
    if word.isascii():
        return word
    word = _DIGIT.sub(lambda digit: str(int(digit[0])), word.translate(_PLAIN_LETTERS))
    word = _HAN.sub(lambda character: _simplified(character[0]), word)
    # Russian й is a letter of its own, on which the stemmer's rules depend.
    return "й".join(map(strip_accents, word.split("й")))


def words(text: str) -> list[str]:
    """The plain form of each token. In a script without spaces, that is each character."""
    return [plain(token) for token in TOKEN.findall(text)]


def fingerprint(text: str) -> int:
    """A stable 63-bit hash, by which the log and a snapshot look up a query or a page."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


@cache
def _simplified(character: str) -> str:
    return str(_converter().convert(character))


@cache
def _converter() -> Any:
    from opencc import OpenCC  # few sites need its tables

    return OpenCC("t2s")
