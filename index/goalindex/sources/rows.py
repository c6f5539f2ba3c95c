"""Pages from the rows of a table, or from JSON objects with the same columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from goalindex.languages import NO_LANGUAGE, language_code
from goalindex.pages import Page
from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, one_line, tidy_lines
from goalindex.sources.formats import MEDIA_TYPES, SUFFIXES
from goalindex.sources.workers import extract
from goalstore.tables import Columns
from goaltext import InputError, canonical_url
from goaltext.urls import host_and_path

COLUMNS = Columns(
    {
        "url": ("url", "page url", "link", "permalink", "address", "uri", "href", "loc"),
        "title": ("title", "page title", "name", "headline", "heading"),
        "body": ("body", "content", "text", "body text", "page body", "description", "abstract"),
        "html": ("html", "body html", "content html"),
        "headings": ("headings",),
        "description": ("meta description", "summary", "excerpt", "description"),
        "language": ("language", "lang", "locale"),
        "type": ("file type", "type"),
        "date": ("date", "modified", "last modified", "lastmod", "updated", "published"),
    },
    needed=[("url", "body"), ("url", "html"), ("url", "title")],
    advice="Pages need a header such as url,title,body. A document needs --base-url.",
    prefix="label",
)
_MAX_TYPE_CHARACTERS = 30


def read_page(record: Mapping[str, Any], url_labels: Sequence[str]) -> Page:
    """The page in a JSON object, or an InputError. `url_labels` is the setting of that name."""
    cells = COLUMNS.cells(record)
    if cells.get("url") and not COLUMNS.suffice(cells):
        raise InputError("it has no title, body or html.")
    if problems := unclear_cells(cells):
        raise InputError(" ".join(problems.values()))
    return page_in_row(cells, None, url_labels)


def unclear_cells(cells: Mapping[str, str]) -> dict[str, str]:
    """By field, what is wrong with each cell that a page can do without."""
    problems, date, language = {}, cells.get("date"), cells.get("language")
    if date and not first_date(date):
        problems["date"] = f"{date[:40]!r} is not a clear date. Write it as 2026-04-03."
    if language and not language_code(language) and language.lower() not in NO_LANGUAGE:
        problems["language"] = f"{language[:40]!r} is not a language code such as de."
    return problems


def page_in_row(cells: Mapping[str, str], base_url: str | None, url_labels: Sequence[str]) -> Page:
    cell = cells.get
    url = _full_url(cells, base_url)
    marked_up = _read_markup(cells["html"]) if cell("html") else Document("", "")
    body = tidy_lines(cell("body", "").splitlines())
    headings = tuple(filter(None, map(one_line, cell("headings", "").splitlines())))
    description = one_line(cell("description", "")) if cell("description") != cell("body") else ""
    labels = (
        (name.removeprefix("label:"), value)
        for name, values in cells.items()
        if name.startswith("label:")
        for value in values.splitlines()
    )
    document = replace(
        marked_up,
        title=cell("title") or marked_up.title,
        body=body or marked_up.body,
        headings=headings or marked_up.headings,
        sections=() if body else marked_up.sections,
        description=description or marked_up.description,
        language=cell("language") or marked_up.language,
        type=_type(cell("type", ""), url),
        date=first_date(cell("date", "")) or marked_up.date,
        labels=(*labels, *marked_up.labels),
    )
    return document.page(url, url_labels)


def _type(written: str, url: str) -> str:
    """As the row names it, or else as the URL's suffix does."""
    name = one_line(written).lower().lstrip(".")
    if not name:
        return SUFFIXES.get(PurePosixPath(host_and_path(url)[1]).suffix.lower(), "html")
    return MEDIA_TYPES.get(name) or SUFFIXES.get(f".{name}") or name[:_MAX_TYPE_CHARACTERS]


def _read_markup(markup: str) -> Document:
    try:
        return extract(markup.encode(errors="replace"), "html", "utf-8")
    except InputError as error:
        raise InputError(f"{error}.") from error


def _full_url(cells: Mapping[str, str], base_url: str | None) -> str:
    written = cells.get("url", "")
    if not written:
        raise InputError("it has no url.")
    if written.startswith("/") and not base_url:
        raise InputError(f"{written[:80]!r} is only a path. Give a full URL, or pass --base-url.")
    # A note below the table, such as "Total: 3", would pass for a relative URL.
    is_note = not written.startswith("/") and sum(map(bool, cells.values())) == 1
    return canonical_url(written, None if is_note else base_url)
