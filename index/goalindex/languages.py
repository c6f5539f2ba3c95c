"""The languages that can be stemmed, by their ISO 639 codes and their Snowball names."""

import re
from functools import cache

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
NO_LANGUAGE = {"mis", "mul", "und", "zxx"}
"""The codes that name no one language. Drupal gives `und` to whatever is not translated."""

_TAG = re.compile(r"([a-z]{2,3})(?:[-_,;].*)?")


def language_code(written: str) -> str:
    """The code in `de`, `de-CH`, `de_DE`, `ger` or `German`. Empty for anything else."""
    written = written.strip().lower()
    code = tag[1] if (tag := _TAG.fullmatch(written)) else ""
    if written and len(code) != 2:
        code = _codes().get(code or written, code)
    return "" if code in NO_LANGUAGE else code


@cache
def _codes() -> dict[str, str]:
    """By English name and by longer code, from the Unicode CLDR. It is slow to load."""
    from babel.core import Locale, get_global

    named = {name.lower(): code for code, name in Locale("en").languages.items()}
    tags = {**named, **get_global("language_aliases")}
    return {written: tag.partition("_")[0] for written, tag in tags.items()}
