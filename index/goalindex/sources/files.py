"""Pages from files: a table of url, title and body, or a folder of documents."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urljoin

from goalindex.pages import Page
from goalindex.sources.document import MAX_DOCUMENT_MEGABYTES, Document, one_line, tidy
from goalindex.sources.formats import MEDIA_TYPES
from goalindex.sources.workers import extract
from goalstore.files import Progress, read_lines
from goalstore.tables import Columns, Row, read_table
from goaltext import InputError, canonical_url

_logger = logging.getLogger(__name__)

_COLUMNS = Columns(
    {
        "url": ("url", "page url", "link", "permalink", "address", "uri", "href", "loc"),
        "title": ("title", "page title", "name", "headline", "heading"),
        "body": ("body", "content", "text", "body text", "page body", "description", "abstract"),
        "html": ("html", "body html", "content html"),
        "headings": ("headings",),
        "description": ("meta description", "summary", "excerpt", "description"),
        "language": ("language", "lang", "locale"),
    },
    needed=[("url", "body"), ("url", "html"), ("url", "title")],
    advice="Pages need a header such as url,title,body.",
)


def read_pages(
    path: str | Path,
    base_url: str | None = None,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
    skipped: Callable[[str], object] = _logger.warning,
) -> Iterator[Page]:
    """The pages in a table, a document, or a folder of documents published at `base_url`.

    A fault in a named file is an InputError. A file in a folder that is no page goes to `skipped`.
    """
    path = Path(path)
    base_url = base_url and canonical_url(base_url).removesuffix("/") + "/"
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not (path.is_dir() or _is_document(path)):
        yield from _read_rows(path, read_lines(path, encoding, progress), base_url)
        return
    if not base_url:
        raise InputError(f"Say where {path} is published, as in --base-url https://uni.example/.")
    root = path if path.is_dir() else path.parent
    for file in _files(path):
        try:
            yield _read_file(file, root, base_url, encoding)
        except InputError as error:
            if file == path:
                raise InputError(f"{path} cannot be added: {error}.") from error
            skipped(f"Skipped {file}: {error}.")
        if progress:
            progress(file.stat().st_size)


def size_of(path: Path) -> int:
    """How many bytes `read_pages` will report to `progress`."""
    return sum(file.stat().st_size for file in _files(path))


def _files(path: Path) -> list[Path]:
    files = list(_documents_in(path)) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no HTML, Markdown, text or PDF files.")
    return files


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_TYPES


def _documents_in(folder: Path) -> Iterator[Path]:
    """Every document below `folder`, in order, less hidden files and folders."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if _is_document(path) and path.is_file())


def _read_file(path: Path, root: Path, base_url: str, encoding: str | None) -> Page:
    """The page in `path`, given that the folder `root` is published at `base_url`."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_MEGABYTES * 2**20:
            raise InputError(f"it is larger than the limit of {MAX_DOCUMENT_MEGABYTES} MB")
        document = extract(path.read_bytes(), MEDIA_TYPES[path.suffix.lower()], encoding)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from error
    if "noindex" in document.robots:
        raise InputError("it is marked noindex")
    if document.refresh:
        raise InputError("it only redirects")
    if not (document.title or document.body):
        raise InputError("it has no text")
    url = canonical_url(base_url + quote(os.fsencode(path.relative_to(root).as_posix())))
    named = document if document.title else replace(document, title=path.stem)
    return named.page(_preferred_url(document, url))


def _preferred_url(document: Document, url: str) -> str:
    """`url`, or the shorter form that the page names: /fees/ for /fees/index.html."""
    with suppress(InputError, ValueError):
        canonical = canonical_url(urljoin(url, document.canonical))
        if canonical.rstrip("/") in (url.removesuffix("/index.html"), url.removesuffix(".html")):
            return canonical
    return url


def _read_rows(path: Path, lines: Iterator[str], base_url: str | None) -> Iterator[Page]:
    for row in read_table(path, lines, _COLUMNS).rows:
        try:
            yield _page_in_row(row, base_url)
        except InputError as error:
            raise InputError(f"{path}, line {row.line}: {error}") from error


def _page_in_row(row: Row, base_url: str | None) -> Page:
    cell = row.cells.get
    if row.problem or not cell("url"):
        raise InputError(f"{row.problem or 'it has no url'}.")
    marked_up = _read_markup(cell("html", "")) if cell("html") else Document("", "")
    body = tidy(cell("body", "").splitlines())
    headings = tuple(filter(None, map(one_line, cell("headings", "").splitlines())))
    description = one_line(cell("description", "")) if cell("description") != cell("body") else ""
    document = Document(
        cell("title") or marked_up.title,
        body or marked_up.body,
        headings or marked_up.headings,
        () if body else marked_up.sections,
        description or marked_up.description,
        cell("language") or marked_up.language,
    )
    return document.page(_full_url(row.cells["url"], base_url))


def _read_markup(markup: str) -> Document:
    try:
        return extract(markup.encode(errors="replace"), "text/html", "utf-8")
    except InputError as error:
        raise InputError(f"{error}.") from error


def _full_url(written: str, base_url: str | None) -> str:
    if written.startswith("/") and not base_url:
        raise InputError(f"{written[:80]!r} is only a path. Name its site with --base-url.")
    return canonical_url(
        urljoin(base_url, written) if base_url and "//" not in written else written
    )
