"""The text of a PDF, with its bookmarks as headings and its pages as sections."""

import re
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError

from goalindex.pages import Section
from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, one_line, own_title, tidy_lines
from goaltext import InputError

MAX_PDF_PAGES = 1000

# PDFium joins a word that is broken across lines, and marks where its hyphen stood.
_LINE_END_HYPHEN = re.compile("\ufffe(.?)")


def read_pdf(content: bytes) -> Document:
    lines: list[str] = []
    sections = []
    try:
        with closing(PdfDocument(content)) as pdf:
            for number, text in enumerate(_texts(pdf), 1):
                if text:
                    sections.append(Section(f"Page {number}", f"page={number}", len(lines)))
                    lines += text.split("\n")
            bookmarks = [one_line(bookmark.get_title()) for bookmark in pdf.get_toc()]
            title, *dates = map(pdf.get_metadata_value, ("Title", "ModDate", "CreationDate"))
    except (PdfiumError, UnicodeError) as error:
        raise InputError(f"the PDF is damaged or needs a password ({error})") from error
    if not lines:
        raise InputError("the PDF has no text; if it is a scan, run text recognition on it")
    return Document(
        own_title(title) or lines[0],
        "\n".join(lines),
        tuple(filter(None, bookmarks)),
        tuple(sections),
        date=first_date(*dates),
    )


def _texts(pdf: PdfDocument) -> Iterator[str]:
    for number in range(min(len(pdf), MAX_PDF_PAGES)):
        with closing(pdf[number]) as page:
            text = page.get_textpage().get_text_range()
        yield tidy_lines(_LINE_END_HYPHEN.sub(_joined, text).splitlines())


def _joined(found: re.Match[str]) -> str:
    """`accom-modation` is one word, but `Anglo-Saxon` and `COVID-19` keep their hyphens."""
    return found[1] if found[1].islower() else f"-{found[1]}"
