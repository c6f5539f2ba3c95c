"""A page as every index stores it."""

import re
import unicodedata

from goalindex.analysis import BREAK
from goalindex.model import Page
from goaltext import InputError, canonical_url

MAX_PAGE_CHARACTERS = 20_000_000

# Control characters other than tab and newline, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def tidy(page: Page) -> Page:
    """`page` under its canonical URL, with its text composed and free of control characters."""
    url = canonical_url(page.url)
    if sum(map(len, parts(page))) > MAX_PAGE_CHARACTERS:
        raise InputError(
            f"{url} has more text than the limit of {MAX_PAGE_CHARACTERS:,} characters."
        )
    headings, anchors = _clean_all(page.headings), _clean_all(page.anchors)
    return Page(url, _clean(page.title), _clean(page.body), headings, anchors)


def stored_url(url: str) -> str:
    """The URL that a page at `url` is stored under. No page is stored under an invalid one."""
    try:
        return canonical_url(url)
    except InputError:
        return ""


def parts(page: Page) -> tuple[str, str, str, str]:
    """The texts that are searched, in the order of `scoring.PART_WEIGHTS`."""
    return page.title, BREAK.join(page.headings), BREAK.join(page.anchors), page.body


def _clean_all(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(_clean, texts)))


def _clean(text: str) -> str:
    if not text.replace("\n", "").isprintable():  # which is far quicker to ask than the pattern
        text = _UNPRINTABLE.sub(" ", text)
    return unicodedata.normalize("NFC", text)
