"""Pages from the rows of a CSV or JSON Lines file."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin

from goalindex.pages import Page
from goalindex.sources.document import Document, one_line, tidy
from goalindex.sources.extraction import extract
from goalstore.tables import Columns, Row, read_table
from goaltext import InputError, canonical_url

_COLUMNS = Columns(
    {
        "url": ("url", "page url", "link", "permalink", "address", "uri", "href", "loc"),
        "title": ("title", "page title", "name", "headline", "heading"),
        "body": ("body", "content", "text", "body text", "page body", "description", "abstract"),
        "html": ("html", "body html", "content html"),
        "headings": ("headings",),
    },
    needed=[("url", "body"), ("url", "html"), ("url", "title")],
    advice="Pages need a header such as url,title,body.",
)


def read_records(path: Path, lines: Iterator[str], base_url: str | None) -> Iterator[Page]:
    for row in read_table(path, lines, _COLUMNS).rows:
        try:
            yield _page(row, base_url)
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from error


def _page(row: Row, base_url: str | None) -> Page:
    cell = row.cells.get
    if row.problem or not cell("url"):
        raise InputError(f"{row.problem or 'it has no url'}.")
    marked_up = _read_markup(cell("html", "")) if cell("html") else Document("", "")
    document = Document(
        cell("title") or marked_up.title,
        tidy(cell("body", "").splitlines()) or marked_up.body,
        tuple(filter(None, map(one_line, cell("headings", "").splitlines()))) or marked_up.headings,
    )
    return document.page(_address(row.cells["url"], base_url))


def _read_markup(markup: str) -> Document:
    try:
        return extract(markup.encode(errors="replace"), "text/html", "utf-8")
    except InputError as error:
        raise InputError(f"{error}.") from error


def _address(written: str, base_url: str | None) -> str:
    if written.startswith("/") and not base_url:
        raise InputError(f"{written[:80]!r} is only a path. Name its site with --base-url.")
    return canonical_url(
        urljoin(base_url, written) if base_url and "//" not in written else written
    )
