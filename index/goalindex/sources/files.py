"""Pages from files: a table of url, title and body, or a folder of documents."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from goalindex.pages import Page
from goalindex.sources.document import MAX_DOCUMENT_MEGABYTES, Document
from goalindex.sources.formats import SUFFIXES
from goalindex.sources.rows import COLUMNS, page_in_row, unclear_cells
from goalindex.sources.workers import extract
from goalstore.files import Progress
from goalstore.tables import Table, read_tables
from goaltext import InputError, canonical_url

_logger = logging.getLogger(__name__)


def read_pages(
    path: str | Path,
    base_url: str | None = None,
    *,
    encoding: str | None = None,
    url_labels: Sequence[str] = (),
    progress: Progress | None = None,
    skipped: Callable[[str], object] = _logger.warning,
) -> Iterator[Page]:
    """The pages in a table, a document, or a folder of documents published at `base_url`.

    A fault in a named file is an InputError. A file in a folder that is no page goes to `skipped`,
    and so does a warning about a page that is added all the same.
    """
    path = Path(path)
    base_url = base_url and canonical_url(base_url).removesuffix("/") + "/"
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if _is_table(path, base_url, encoding):
        for table in read_tables(path, COLUMNS, encoding, progress):
            yield from _read_rows(table, base_url, url_labels, skipped)
        return
    if not base_url:
        raise InputError(f"Say where {path} is published, as in --base-url https://uni.example/.")
    root = path if path.is_dir() else path.parent
    for file in _files(path):
        try:
            document, url = _read_file(file, root, base_url, encoding)
            if document.needs_script:
                skipped(f"{file} is added without its text, which seems to come from JavaScript.")
            yield document.page(url, url_labels)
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
        raise InputError(f"{path} holds no HTML, Markdown, text, PDF or Office files.")
    return files


def _is_table(path: Path, base_url: str | None, encoding: str | None) -> bool:
    """A text file or a workbook is a document if there is a `base_url` and no `url` column."""
    if path.is_dir() or SUFFIXES.get(path.suffix.lower()) not in (None, "text", "xlsx"):
        return False
    if not (base_url and _is_document(path)):
        return True
    # Not "address" or "link", which an ordinary document may have as a column.
    strict = replace(COLUMNS, names={**COLUMNS.names, "url": ("url", "page url", "permalink")})
    with suppress(InputError):
        return bool(next(read_tables(path, strict, encoding)))
    return False


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def _documents_in(folder: Path) -> Iterator[Path]:
    """Every document below `folder`, in order, less hidden ones and Office's lock files."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from (path for path in paths if _is_document(path) and path.is_file())


def _read_file(path: Path, root: Path, base_url: str, encoding: str | None) -> tuple[Document, str]:
    """The document in `path` and its URL, given that `root` is published at `base_url`."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_MEGABYTES * 2**20:
            raise InputError(f"it is larger than the limit of {MAX_DOCUMENT_MEGABYTES} MB")
        document = extract(path.read_bytes(), SUFFIXES[path.suffix.lower()], encoding)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})") from error
    if "noindex" in document.robots:
        raise InputError("it is marked noindex")
    if document.refresh:
        raise InputError("it only redirects")
    if not (document.title or document.body):
        cause = " without JavaScript" if document.needs_script else ""
        raise InputError(f"it has no text{cause}")
    url = canonical_url(base_url + quote(os.fsencode(path.relative_to(root).as_posix())))
    named = document if document.title else replace(document, title=path.stem)
    return named, _preferred_url(document, url)


def _preferred_url(document: Document, url: str) -> str:
    """`url`, or the shorter form that the page names: /fees/ for /fees/index.html."""
    with suppress(InputError):
        canonical = canonical_url(document.canonical, url)
        if canonical.rstrip("/") in (url.removesuffix("/index.html"), url.removesuffix(".html")):
            return canonical
    return url


def _read_rows(
    table: Table,
    base_url: str | None,
    url_labels: Sequence[str],
    warn: Callable[[str], object],
) -> Iterator[Page]:
    warned: set[str] = set()
    for line, cells, problem in table.rows:
        try:
            if problem:
                raise InputError(f"{problem}.")
            yield page_in_row(cells, base_url, url_labels)
        except InputError as error:
            raise InputError(f"{table.source}, line {line}: {error}") from error
        for field, why in unclear_cells(cells).items():
            if field not in warned:
                warn(f"{table.source}, line {line}: {why} Such pages are added without a {field}.")
                warned.add(field)
