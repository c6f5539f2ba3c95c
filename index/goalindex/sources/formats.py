"""From the bytes of a file or a response to a document, by its type."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from zipfile import BadZipFile, ZipFile

from markdown_it import MarkdownIt
from markdown_it.token import Token

from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, tidy_lines
from goalindex.sources.html import read_html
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
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|$)", re.DOTALL)
_FRONT_FIELD = re.compile(r"""^(\w+)\s*[:=][ \t]*(["']?)(.*?)\2\s*$""", re.MULTILINE)
_FRONT_DATES = ("lastmod", "modified", "last_modified_at", "updated", "date")
_HEADING_ID = re.compile(r"\s*\{:?\s*#([^\s}]+)[^}]*\}$")
# What generators expand and readers never see. Within code it is shown as it is.
_SHORTCODE = re.compile(
    r"""(?P<code> ^```.*?^``` | `[^`\n]+` )
      | \{\{[<%].{0,500}?[>%]\}\} | \{%.{0,500}?%\}  # Hugo and Liquid
      | ^(?::::+|!!!|\?\?\?\+?)[ ]?[\w-]*           # admonitions
      | \$\$.{0,2000}?\$\$ | \[\^[\w-]+\]:?           # formulas and footnote marks""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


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
    # The readers of PDF and Office files are slow to import, and many sites have none.
    if type == "html":
        return read_html(content, encoding)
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
    return _markdown(text) if type == "markdown" else _text(text)


def _markdown(source: str) -> Document:
    text = "\n".join(source.replace("\0", "").splitlines())
    front = _FRONT_MATTER.match(text)
    fields = {
        name.lower(): value for name, _, value in _FRONT_FIELD.findall(front[2] if front else "")
    }
    parser = MarkdownIt().enable("table")
    tokens = parser.parse(
        _SHORTCODE.sub(lambda m: m["code"] or "", text[front.end() :] if front else text)
    )
    slugs: Counter[str] = Counter()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open" and inline.children:
            opening.attrSet("id", _heading_id(inline.children, slugs))
    document = read_html(f"<main>{parser.renderer.render(tokens, parser.options, {})}</main>")
    return replace(
        document,
        title=fields.get("title") or document.title,
        description=fields.get("description", ""),
        language=fields.get("lang") or fields.get("language", ""),
        date=first_date(*(fields.get(name, "") for name in _FRONT_DATES)),
    )


def _heading_id(parts: list[Token], slugs: Counter[str]) -> str:
    """The `{#id}` that it ends with, which is then cut off, or else the slug that GitHub gives."""
    if own := _HEADING_ID.search(parts[-1].content):
        parts[-1].content = parts[-1].content[: own.start()]
        return own[1]
    text = "".join(part.content for part in parts if part.type != "html_inline")
    slug = re.sub(r"[^\w -]", "", text.lower()).strip().replace(" ", "-")
    slugs[slug] += 1
    return slug if slugs[slug] == 1 else f"{slug}-{slugs[slug] - 1}"


def _text(text: str) -> Document:
    body = tidy_lines(text.splitlines())
    return Document(body.partition("\n")[0], body)
