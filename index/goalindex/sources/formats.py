"""From the bytes of a file or a response to a document, by its type."""

from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from goalindex.sources.document import Document, tidy_lines
from goalindex.sources.html import read_html
from goalindex.sources.markdown import read_markdown
from goalstore.files import encoding_of
from goaltext import InputError

SUFFIXES = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
    ".pdf": "pdf",
    ".docx": "docx",
    ".pptx": "pptx",
    ".xlsx": "xlsx",
}
MEDIA_TYPES = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
"""What the crawler reads. Text and Markdown on a site are mostly the sources of its pages."""
SIGNATURES = (b"%PDF", b"PK\x03\x04")
"""How the files that `sniff` knows begin."""

_OFFICE_FOLDERS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}


def read_document(content: bytes, type: str, encoding: str | None = None) -> Document:
    """An InputError's message is a clause that says why there is no document."""
    return replace(_read(content, type, encoding), type=type)


def sniff(content: bytes) -> str | None:
    """The type that a file's own bytes show, whatever it is called."""
    if content.startswith(b"%PDF-"):
        return "pdf"
    if not content.startswith(SIGNATURES):
        return None
    with suppress(BadZipFile, ValueError, NotImplementedError):
        folders = {name.partition("/")[0] for name in ZipFile(BytesIO(content)).namelist()}
        return next((type for folder, type in _OFFICE_FOLDERS.items() if folder in folders), None)
    return None


def _read(content: bytes, type: str, encoding: str | None) -> Document:
    if type == "html":
        return read_html(content, encoding)
    # The readers of PDF and Office files are slow to import, and many sites have none.
    if type == "pdf":
        from goalindex.sources.pdf import read_pdf

        return read_pdf(content)
    if type in _OFFICE_FOLDERS.values():
        from goalindex.sources.office import read_office

        return read_office(content, type)
    try:
        text = content.decode(encoding_of(content, encoding))
    except UnicodeError as error:
        raise InputError(f"it is not {encoding or 'UTF-8'} text") from error
    except LookupError as error:
        raise InputError(f"its encoding, {encoding}, is unknown") from error
    if type == "markdown":
        return read_markdown(text)
    body = tidy_lines(text.splitlines())
    return Document(title=body.partition("\n")[0], body=body)
