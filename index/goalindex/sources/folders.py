"""Pages from files of HTML, Markdown, text and PDF."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urljoin

from goalindex.pages import Page
from goalindex.sources.document import MAX_DOCUMENT_MEGABYTES, Document
from goalindex.sources.extraction import extract
from goalindex.sources.formats import MEDIA_TYPES
from goaltext import InputError, canonical_url


def is_document(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_TYPES


def documents_in(folder: Path) -> Iterator[Path]:
    """Every document below `folder`, in order, less hidden files and folders."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if is_document(path) and path.is_file())


def read_file(path: Path, root: Path, base_url: str, encoding: str | None) -> Page:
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
