"""The text of Word, PowerPoint and Excel files."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import pptx
from docx.oxml import parse_xml

from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, one_line, own_title
from goalstore.files import read_sheets
from goaltext import InputError

_HEADING_STYLE = re.compile("title|heading [1-4]")
# Hidden and moved text, and the second copy that Word keeps of a text box.
_UNSEEN = (
    ".//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]]"
    " | .//w:moveFrom | .//*[local-name()='Fallback']"
)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_Line = tuple[str, bool]
"""A text, and whether it is a heading."""


def read_office(content: bytes, type: str) -> Document:
    name, read = _KINDS[type]
    try:
        lines = [(line, heading) for text, heading in read(content) if (line := one_line(text))]
        properties = _properties(content)
    except Exception as error:  # the libraries let errors of every type out of a damaged file
        raise InputError(f"the {name} file is damaged or needs a password") from error
    document = Document(
        own_title(properties.get("title", "")),
        "\n".join(line for line, _ in lines),
        tuple(line for line, is_heading in lines if is_heading),
        language=properties.get("language", ""),
        date=first_date(properties.get("modified", ""), properties.get("created", "")),
    )
    # A workbook's first line is only a sheet's name, so its file's name makes the better title.
    has_title = document.title or type == "xlsx" or not lines
    return document if has_title else replace(document, title=lines[0][0])


def _properties(content: bytes) -> dict[str, str]:
    with ZipFile(io.BytesIO(content)) as archive:
        if "docProps/core.xml" not in archive.namelist():
            return {}
        core = ElementTree.fromstring(archive.read("docProps/core.xml"))
    return {field.tag.rpartition("}")[2]: field.text or "" for field in core}


def _word(content: bytes) -> Iterator[_Line]:
    """Every paragraph but the table of contents: in tables, text boxes and notes too."""
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    for unseen in document.element.xpath(_UNSEEN):
        unseen.getparent().remove(unseen)
    relations = document.part.rels.values()
    notes = (rel.target_part.blob for rel in relations if rel.reltype.endswith("notes"))
    for root in (document.element, *map(parse_xml, notes)):
        for paragraph in root.iter(f"{_WORD}p"):
            style = styles.get(paragraph.style, "")
            if not style.startswith("toc "):
                yield _own_text(paragraph), bool(_HEADING_STYLE.fullmatch(style))


def _own_text(paragraph: Any) -> str:
    """With tracked insertions and fields, and without the paragraphs of a text box in it."""
    runs = paragraph.iter(f"{_WORD}r")
    return "".join(run.text for run in runs if next(run.iterancestors(f"{_WORD}p")) is paragraph)


def _slides(content: bytes) -> Iterator[_Line]:
    for slide in pptx.Presentation(io.BytesIO(content)).slides:
        if slide.element.get("show") in ("0", "false"):
            continue
        title = slide.shapes.title.text if slide.shapes.title else ""
        yield title, True
        for paragraph in slide.element.xpath(".//a:p"):
            if paragraph.text not in title.split("\n"):
                yield paragraph.text, False
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield notes.text, False


def _sheets(content: bytes) -> Iterator[_Line]:
    for name, rows in read_sheets(io.BytesIO(content)):
        yield name, True
        yield from ((" ".join(cells), False) for cells in rows)


_KINDS = {"docx": ("Word", _word), "pptx": ("PowerPoint", _slides), "xlsx": ("Excel", _sheets)}
