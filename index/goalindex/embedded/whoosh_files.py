"""The index of record: Whoosh segments, which hold the pages and the postings of their terms.

Terms reach Whoosh already analysed and sorted, so we write through its codec. Its schema thus
names no class of ours, and plain `whoosh.index.open_dir` can search the folder.
"""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from whoosh.analysis import SpaceSeparatedTokenizer
from whoosh.codec.whoosh3 import W3Codec, W3Segment, W3TermInfo
from whoosh.columns import VarBytesColumn
from whoosh.fields import COLUMN, FieldType, Schema
from whoosh.filedb.filestore import FileStorage
from whoosh.formats import Existence
from whoosh.index import TOC
from whoosh.reading import SegmentReader
from whoosh.system import pack_ushort

from goalindex.embedded.commit import Commit, Entry
from goalindex.embedded.inversion import Inversion
from goalindex.model import Page

_INDEX = "MAIN"
_FIELDS = ("title", "text")
_PAGES = VarBytesColumn()
_WORTH_COMPRESSING = 400


def write_segment(folder: Path, name: str, pages: Sequence[Page], inversion: Inversion) -> None:
    storage, segment = FileStorage(str(folder)), _segment(name, len(pages))
    with closing(segment.codec().per_document_writer(storage, segment)) as writer:
        _write_pages(writer, pages, inversion)
    with closing(segment.codec().field_writer(storage, segment)) as writer:
        for column, field in enumerate(_FIELDS):
            writer.start_field(field, _schema()[field])
            _write_postings(writer, inversion, column)
            writer.finish_field()
    segment.create_compound_file(storage)


def read_pages(folder: Path, entry: Entry) -> Iterator[Page]:
    """All the pages that the segment was written with, in order."""
    with SegmentReader(FileStorage(str(folder)), _schema(), _committed(entry)) as reader:
        for stored in reader.column_reader("page", translate=False):
            content = stored if stored.startswith(b"{") else zlib.decompress(stored)
            yield msgspec.json.decode(content, type=Page)


def write_contents(folder: Path, commit: Commit) -> None:
    """Write Whoosh's own table of contents. It is a pickle, so we never read it."""
    segments = [_committed(entry) for entry in commit.entries]
    (folder / f"_{_INDEX}_{commit.generation}.toc").unlink(missing_ok=True)  # a killed writer's
    TOC(_schema(), segments, commit.generation).write(FileStorage(str(folder)), _INDEX)


def _schema() -> Schema:
    searched = {
        field: FieldType(Existence(), SpaceSeparatedTokenizer(), scorable=True) for field in _FIELDS
    }
    return Schema(page=COLUMN(_PAGES), **searched)


def _segment(name: str, size: int) -> Any:
    return W3Segment(W3Codec(), _INDEX, size, name.removeprefix(f"{_INDEX}_"))


def _committed(entry: Entry) -> Any:
    segment = _segment(entry.name, entry.size)
    segment.compound = True
    segment._fieldlengths = dict(zip(_FIELDS, entry.lengths, strict=True))
    for number in entry.removed:
        segment.delete_document(number)
    return segment


def _write_pages(writer: Any, pages: Sequence[Page], inversion: Inversion) -> None:
    for number, lengths in enumerate(inversion.page_lengths.tolist()):
        content = msgspec.json.encode(pages[number])
        if len(content) >= _WORTH_COMPRESSING:
            content = zlib.compress(content, 1)
        writer.start_doc(number)
        writer.add_column_value("page", _PAGES, content)
        for field, length in zip(_FIELDS, lengths, strict=True):
            writer.add_field(field, None, None, length)
        writer.finish_doc()


def _write_postings(writer: Any, inversion: Inversion, column: int) -> None:
    """Each term's list goes whole into the term index, which spares a call for each posting."""
    counts = inversion.counts[inversion.shapes, column]
    (kept,) = counts.nonzero()
    starts = kept.searchsorted(inversion.page_starts).tolist()
    pages, counts = inversion.pages[kept].data, counts[kept].data
    field = pack_ushort(column)
    info = W3TermInfo(maxlength=inversion.page_lengths[:, column].max().item())
    for term in sorted(np.flatnonzero(np.diff(starts)).tolist(), key=inversion.terms.__getitem__):
        start, end = starts[term], starts[term + 1]
        ids, weights = pages[start:end].tolist(), counts[start:end].tolist()
        info._df, info._weight, info._maxweight = len(ids), sum(weights), max(weights)
        info._minid, info._maxid = ids[0], ids[-1]
        info.set_inlined(ids, weights, ())
        writer._tindex.add(field + inversion.terms[term].encode(), info.to_bytes())
