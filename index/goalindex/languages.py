"""The languages that can be stemmed, by their ISO 639 codes and their Snowball names."""

import re

STEMMERS = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nb": "norwegian",
    "ne": "nepali",
    "nl": "dutch",
    "nn": "norwegian",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "yi": "yiddish",
}
COMPOUNDING = {"danish", "dutch", "estonian", "finnish", "german", "norwegian", "swedish"}
"""Languages that write a compound as one word."""

_CODES = {name: code for code, name in STEMMERS.items()}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_,;].*)?")


def language_code(written: str) -> str:
    """The code in `de`, `de-CH`, `de_DE` or `German`. Empty for anything else."""
    written = written.strip().lower()
    tag = _TAG.fullmatch(written)
    return tag[1] if tag else _CODES.get(written, "")
