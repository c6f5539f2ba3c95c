"""A page as every index stores it, and its place among the sites."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import convert, to_builtins

from goalindex.languages import language_code
from goaltext import InputError, Site, canonical_url
from goaltext.text import BREAK
from goaltext.urls import host_and_path

MAX_PAGE_CHARACTERS = 20_000_000

# Control characters other than tab and newline, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

Labels = tuple[tuple[str, str], ...]
"""Names with their values, such as ("version", "3.1"). A name may come more than once."""


class Section(NamedTuple):
    """A part of a page that a link can lead to."""

    heading: str
    fragment: str
    """What follows the # in that link."""
    line: int
    """The line of the body at which it starts, from 0."""


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str = ""
    body: str = ""
    headings: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    """The texts of links to this page from other pages."""
    sections: tuple[Section, ...] = ()
    language: str = ""
    """A code such as "de", if the page names one."""
    type: str = ""
    """The kind of file, such as "html" or "pdf"."""
    date: datetime.date | None = None
    labels: Labels = ()
    description: str = ""
    """The summary that the page gives of itself."""


class Fields(NamedTuple):
    """The texts of a page that are searched. A break parts one heading or anchor from the next."""

    title: str
    headings: str
    anchors: str
    description: str
    body: str

    @classmethod
    def of(cls, page: Page) -> "Fields":
        headings, anchors = BREAK.join(page.headings), BREAK.join(page.anchors)
        return cls(page.title, headings, anchors, page.description, page.body)


FIELDS = Fields._fields
DETAILS = ("sections", "language", "type", "date", "labels")
"""What a page has beside its URL and its fields."""


@dataclass(frozen=True, slots=True)
class Filters:
    """What a hit must be, beside matching the query."""

    language: str = ""
    type: str = ""
    labels: Labels = ()
    since: datetime.date | None = None


def facets(of: Page | Filters) -> Iterator[str]:
    """A term for each thing that a page is, or that filters ask it to be."""
    yield from (f"label:{name}={value}" for name, value in of.labels)
    if of.language:
        yield f"lang={of.language}"
    if of.type:
        yield f"type={of.type}"


def tidy(page: Page) -> Page:
    """`page` under its canonical URL, with its text composed and free of control characters."""
    url = canonical_url(page.url)
    if sum(map(len, Fields.of(page))) > MAX_PAGE_CHARACTERS:
        raise InputError(
            f"{url} has more text than the limit of {MAX_PAGE_CHARACTERS:,} characters."
        )
    return replace(
        page,
        url=url,
        title=_clean(page.title),
        description=_clean(page.description),
        body=_clean(page.body),
        language=language_code(page.language),
        headings=_clean_all(page.headings),
        anchors=_clean_all(page.anchors),
        sections=_clean_sections(page),
        labels=tuple(
            (_clean(name).replace("=", " "), _clean(value)) for name, value in page.labels
        ),
    )


def details_of(page: Page) -> dict[str, Any]:
    """Those of its details that it has, as plain values."""
    return {name: to_builtins(value) for name in DETAILS if (value := getattr(page, name))}


def page_from(url: str, fields: Fields, details: Mapping[str, Any]) -> Page:
    headings, anchors = (
        text.split(BREAK) if text else () for text in (fields.headings, fields.anchors)
    )
    texts = fields._asdict() | {"headings": headings, "anchors": anchors}
    return convert({"url": url, **texts, **details}, Page)


@lru_cache(maxsize=4096)
def stored_url(url: str, base: str | None = None) -> str:
    """The URL that a page at `url` is stored under. No page is stored under an invalid one."""
    try:
        return canonical_url(url, base)
    except InputError:
        return ""


def sort_key(url: str) -> str:
    """The host and path, spelt so that all pages of a folder start with its `folder_key`."""
    host, path = host_and_path(url)
    return f"{host}{path.lower()}/"


def folder_key(site: Site) -> str:
    return f"{site.path.lower()}/"


def top_folder(url: str) -> str | None:
    """The host and first folder of the page, if it is in a folder."""
    host, path = host_and_path(url)
    folder, slash, _ = path[1:].partition("/")
    return f"{host}/{folder.lower()}" if folder and slash else None


def _clean_sections(page: Page) -> tuple[Section, ...]:
    """In order, and only those that lie within the body."""
    last = page.body.count("\n") if page.sections else 0
    inside = (Section(_clean(text), _clean(to), line) for text, to, line in page.sections)
    return tuple(sorted((s for s in inside if 0 <= s.line <= last), key=attrgetter("line")))


def _clean_all(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(_clean, texts)))


def _clean(text: str) -> str:
    if not text.replace("\n", "").isprintable():  # which is far quicker to ask than the pattern
        text = _UNPRINTABLE.sub(" ", text)
    return unicodedata.normalize("NFC", text)
