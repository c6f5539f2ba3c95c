"""Pages from files: a table of url, title and body, or a folder of documents."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from goalindex.pages import Page
from goalindex.sources.folders import documents_in, is_document, read_file
from goalindex.sources.records import read_records
from goalstore.files import Progress, read_lines
from goaltext import InputError, canonical_url

__all__ = ["read_pages", "size_of"]

_logger = logging.getLogger(__name__)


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
    if not (path.is_dir() or is_document(path)):
        yield from read_records(path, read_lines(path, encoding, progress), base_url)
        return
    if not base_url:
        raise InputError(f"Say where {path} is published, as in --base-url https://uni.example/.")
    root = path if path.is_dir() else path.parent
    for file in _files(path):
        try:
            yield read_file(file, root, base_url, encoding)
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
    files = list(documents_in(path)) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no HTML, Markdown, text or PDF files.")
    return files
