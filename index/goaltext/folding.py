"""When two spellings are the same text, and where its words begin and end."""

import re
import unicodedata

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
_WORD = re.compile(rf"[{CJK}]+|(?:[^\W_{CJK}]+[{MARKS}]*)+(?:\+\+|#)?")
_ACCENT = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """`text` with Unicode form, case and spacing folded. It is still fit to show."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def words(text: str) -> list[str]:
    """The folded, unaccented words of `text`. A run of CJK characters is one word."""
    plain = text.lower() if text.isascii() else strip_accents(fold(text).casefold())
    return _WORD.findall(plain)
