"""The index of record: Whoosh segments, which hold the pages and the postings of their terms.

Terms reach Whoosh already analysed and sorted, so we write through its codec. Its schema thus
names no class of ours, and plain `whoosh.index.open_dir` can search the folder.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from whoosh.analysis import SpaceSeparatedTokenizer
from whoosh.codec.whoosh3 import W3Codec, W3Segment
from whoosh.fields import STORED, FieldType, Schema
from whoosh.filedb.filestore import FileStorage
from whoosh.formats import Existence
from whoosh.index import TOC
from whoosh.reading import SegmentReader

from goalindex.embedded.commit import Commit, Entry
from goalindex.embedded.inversion import Inversion
from goalindex.model import Page

_INDEX = "MAIN"
_FIELDS = ("title", "text")


def write_segment(folder: Path, name: str, pages: Sequence[Page], inversion: Inversion) -> None:
    storage, schema = FileStorage(str(folder)), _schema()
    segment = _segment(name, len(pages))
    documents = segment.codec().per_document_writer(storage, segment)
    for number, lengths in enumerate(inversion.page_lengths.tolist()):
        documents.start_doc(number)
        documents.add_field("page", schema["page"], msgspec.json.encode(pages[number]), 0)
        for field, length in zip(_FIELDS, lengths, strict=True):
            documents.add_field(field, schema[field], None, length)
        documents.finish_doc()
    documents.close()
    terms = segment.codec().field_writer(storage, segment)
    for column, field in enumerate(_FIELDS):
        terms.start_field(field, schema[field])
        _write_postings(terms, inversion, column)
        terms.finish_field()
    terms.close()
    segment.create_compound_file(storage)


def read_pages(folder: Path, entry: Entry) -> Iterator[Page]:
    """All the pages that the segment was written with, in order."""
    with SegmentReader(FileStorage(str(folder)), _schema(), _committed(entry)) as reader:
        for number in range(entry.size):
            yield msgspec.json.decode(reader.stored_fields(number)["page"], type=Page)


def write_contents(folder: Path, commit: Commit) -> None:
    """Write Whoosh's own table of contents. It is a pickle, so we never read it."""
    segments = [_committed(entry) for entry in commit.entries]
    (folder / f"_{_INDEX}_{commit.generation}.toc").unlink(missing_ok=True)  # a killed writer's
    TOC(_schema(), segments, commit.generation).write(FileStorage(str(folder)), _INDEX)


def _schema() -> Schema:
    searched = {
        field: FieldType(Existence(), SpaceSeparatedTokenizer(), scorable=True) for field in _FIELDS
    }
    return Schema(page=STORED, **searched)


def _segment(name: str, size: int) -> Any:
    return W3Segment(W3Codec(compression=0), _INDEX, size, name.removeprefix(f"{_INDEX}_"))


def _committed(entry: Entry) -> Any:
    segment = _segment(entry.name, entry.size)
    segment.compound = True
    segment._fieldlengths = dict(zip(_FIELDS, entry.lengths, strict=True))
    for number in entry.removed:
        segment.delete_document(number)
    return segment


def _write_postings(writer: Any, inversion: Inversion, column: int) -> None:
    counts = inversion.counts[inversion.shapes, column]
    (kept,) = counts.nonzero()
    starts = kept.searchsorted(inversion.page_starts).tolist()
    pages, counts = inversion.pages[kept], counts[kept]
    lengths = inversion.page_lengths[:, column].tolist()
    used = np.flatnonzero(np.diff(starts)).tolist()
    for term in sorted(used, key=inversion.terms.__getitem__):
        start, end = starts[term], starts[term + 1]
        writer.start_term(inversion.terms[term].encode())
        for page, count in zip(pages.data[start:end], counts.data[start:end], strict=True):
            writer.add(page, count, b"", lengths[page])
        writer.finish_term()
