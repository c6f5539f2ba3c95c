"""From the bytes of a file or a response to a document, by its media type."""

import re
from collections.abc import Callable
from dataclasses import replace

import webencodings
from markdown_it import MarkdownIt

from goalindex.sources.document import Document, tidy
from goalindex.sources.html import read_html
from goaltext import InputError

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|$)", re.DOTALL)
_FRONT_TITLE = re.compile(r"""^title\s*[:=]\s*(["']?)(.*?)\1\s*$""", re.IGNORECASE | re.MULTILINE)


def read_document(content: bytes, media_type: str, encoding: str | None = None) -> Document:
    """An InputError's message is a clause that says why there is no document."""
    try:
        return READERS[media_type](content, encoding)
    except UnicodeError as error:
        raise InputError(f"it is not {encoding or 'UTF-8'} text") from error
    except LookupError as error:
        raise InputError(f"its encoding, {encoding}, is unknown") from error


def _html(content: bytes, encoding: str | None) -> Document:
    # On the web, names mean what browsers take them to: ISO-8859-1 is really Windows-1252.
    declared = encoding and webencodings.lookup(encoding)
    return read_html(webencodings.decode(content, declared)[0] if declared else content)


def _markdown(content: bytes, encoding: str | None) -> Document:
    text = "\n".join(content.decode(encoding or "utf-8-sig").replace("\0", "").splitlines())
    front = _FRONT_MATTER.match(text)
    title = front and _FRONT_TITLE.search(front[2])
    markup = MarkdownIt().enable("table").render(text[front.end() :] if front else text)
    document = read_html(f"<main>{markup}</main>")
    return replace(document, title=title[2]) if title else document


def _text(content: bytes, encoding: str | None) -> Document:
    body = tidy(content.decode(encoding or "utf-8-sig").splitlines())
    return Document(body.partition("\n")[0], body)


def _pdf(content: bytes, encoding: str | None) -> Document:
    from goalindex.sources.pdf import read_pdf  # pypdf is slow to import

    return read_pdf(content)


READERS: dict[str, Callable[[bytes, str | None], Document]] = {
    "text/html": _html,
    "application/xhtml+xml": _html,
    "text/markdown": _markdown,
    "text/plain": _text,
    "application/pdf": _pdf,
}
MEDIA_TYPES = {
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "text/html",
    ".md": "text/markdown",
    ".markdown": "text/markdown",
    ".txt": "text/plain",
    ".pdf": "application/pdf",
}
