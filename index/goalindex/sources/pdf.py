"""The text of a PDF, with its bookmarks as headings."""

import io
import logging
import re
from collections.abc import Iterator
from typing import Any

from pypdf import PdfReader

from goalindex.sources.document import Document, one_line, tidy
from goaltext import InputError

MAX_PDF_PAGES = 1000

# Titles that a program made up: "Microsoft Word - fees.docx", "untitled".
_NO_TITLE = re.compile(r"microsoft \w+ - |untitled|.*\.(docx?|pdf|indd|dvi|tex|odt)$", re.I)


def read_pdf(content: bytes) -> Document:
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports every flaw that it mends
    try:
        reader = PdfReader(io.BytesIO(content))
        text = "\n".join(page.extract_text() for page in reader.pages[:MAX_PDF_PAGES])
        title = one_line(str((reader.metadata and reader.metadata.title) or ""))
        headings = tuple(filter(None, map(one_line, _bookmarks(reader.outline))))
    except Exception as error:  # pypdf lets errors of every type out of a damaged file
        raise InputError(f"the PDF is damaged or needs a password ({error})") from error
    body = tidy(text.splitlines())
    if not body:
        raise InputError("the PDF has no text; if it is a scan, run text recognition on it")
    is_named = title and not _NO_TITLE.match(title)
    return Document(title if is_named else body.partition("\n")[0], body, headings)


def _bookmarks(outline: list[Any]) -> Iterator[str]:
    for item in outline:
        yield from _bookmarks(item) if isinstance(item, list) else [str(item.title)]
