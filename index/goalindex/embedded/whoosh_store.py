"""The index of record: a Whoosh index, whose table of contents is the one commit.

We invert a batch with NumPy and hand Whoosh's codec whole posting lists. A test shows that the
result is what Whoosh's own writer makes of the same pages.
"""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from whoosh.analysis import RegexTokenizer, StemFilter, StopFilter
from whoosh.codec.whoosh3 import W3Codec, W3Segment, W3TermInfo
from whoosh.fields import ID, STORED, TEXT, Schema
from whoosh.filedb.filestore import FileStorage
from whoosh.formats import Positions
from whoosh.index import TOC, clean_files
from whoosh.reading import SegmentReader

from goalindex.analysis import index_term
from goalindex.embedded.segment import Analysed
from goalindex.index import REPAIR
from goalindex.pages import FIELDS, Fields, Page, details_of, page_from, tidy
from goalstore.arrays import Stamp, checksum_of, stamp
from goaltext import StorageError
from goaltext.errors import other_format
from goaltext.text import BREAK, TOKEN

FORMAT = 2
INDEX_NAME = "MAIN"

_PostingList = tuple[str, list[int], list[int], list[bytes]]
"""A term, the documents that hold it, its frequency in each, and its encoded positions there."""


@cache
def schema(language: str) -> Schema:
    analyzer = (
        RegexTokenizer(TOKEN)
        | StopFilter([BREAK], minsize=1, renumber=False)
        | StemFilter(partial(index_term, language), cachesize=None)
    )
    texts = {field: TEXT(analyzer, stored=True, multitoken_query="phrase") for field in FIELDS}
    return Schema(url=ID(stored=True, unique=True), details=STORED, **texts)


def document(page: Page) -> dict[str, Any]:
    """`page` as Whoosh's writer takes it."""
    values = {"url": page.url, **Fields.of(page)._asdict(), "details": details_of(page)}
    return {name: value for name, value in values.items() if value}


class SegmentMeta:
    """Whoosh's record of one segment, with the facts that we add to it."""

    def __init__(self, record: Any) -> None:
        self.record = record
        self.name: str = record.segment_id()
        # A segment that Whoosh's own tools wrote has none.
        self.facts: dict[str, Any] = getattr(record, "goalsearch", {})

    @property
    def count(self) -> int:
        return int(self.record.doc_count())

    @property
    def deleted(self) -> list[int]:
        return list(self.record.deleted_docs())


class Commit(NamedTuple):
    generation: int = -1
    segments: Sequence[SegmentMeta] = ()

    @property
    def language(self) -> str | None:
        return next((meta.facts["language"] for meta in self.segments if meta.facts), None)


class LostCommitError(StorageError):
    """There are segments, but nothing says which of them, and which of their pages, are live."""


class WhooshStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.storage = _DurableStorage(str(folder))

    def toc_path(self, generation: int) -> Path:
        return self.folder / f"_{INDEX_NAME}_{generation}.toc"

    def path(self, meta: SegmentMeta, suffix: str = ".seg") -> Path:
        return self.folder / f"{meta.name}{suffix}"

    def generation(self) -> int:
        """That of the latest commit or of its copy. -1 in a new folder."""
        names = (path.name.split(".") for path in self.folder.glob(f"_{INDEX_NAME}_*.toc*"))
        tocs = (name for name, _, *rest in names if rest in ([], ["copy"]))
        return max((int(name.rpartition("_")[2]) for name in tocs), default=-1)

    def latest(self) -> Commit:
        # A writer commits before its first segment. Looking for segments first avoids a race.
        has_segments = any(self.folder.glob(f"{INDEX_NAME}_*.seg"))
        generation = self.generation()
        if generation < 0 and not has_segments:
            return Commit()
        if commit := self._read(generation) or self._restore(generation):
            return commit
        if self.generation() != generation:  # a writer was quicker
            return self.latest()
        raise LostCommitError(
            f"The index at {self.folder} has lost its table of contents. {REPAIR}"
        )

    def commit(self, segments: Sequence[SegmentMeta], language: str) -> None:
        generation = self.generation() + 1
        TOC(schema(language), [meta.record for meta in segments], generation).write(
            self.storage, INDEX_NAME
        )
        with suppress(OSError):  # the commit has happened
            shutil.copy(self.toc_path(generation), f"{self.toc_path(generation)}.copy")
        self.sweep(Commit(generation, segments))

    def sweep(self, commit: Commit) -> None:
        """Delete what `commit` has no use for: merged segments, and what a failed writer left."""
        records = [meta.record for meta in commit.segments]
        clean_files(self.storage, INDEX_NAME, commit.generation, records)
        shutil.rmtree(self.folder / f"{INDEX_NAME}.tmp", ignore_errors=True)
        for path in self.folder.glob(f"_{INDEX_NAME}_*.toc.*"):
            if path.name != f"{self.toc_path(commit.generation).name}.copy":
                path.unlink()

    def write_segment(self, analysed: Analysed) -> SegmentMeta:
        """Documents are numbered in the order of `analysed.pages`."""
        language = analysed.analyzer.language
        record = new_record(secrets.token_hex(8), len(analysed.pages))
        with closing(record.codec().per_document_writer(self.storage, record)) as writer:
            _write_documents(writer, analysed)
        codec = _BulkCodec(int(analysed.inversion.field_lengths.max()))
        with closing(codec.field_writer(self.storage, record)) as writer:
            for field, fieldtype in schema(language).items():
                if fieldtype.indexed:
                    writer.start_field(field, fieldtype)
                    for postings in _posting_lists(analysed, field):
                        writer.start_term(postings[0].encode())
                        codec.postings = postings
                        writer.finish_term()
                    writer.finish_field()
        record.create_compound_file(self.storage)
        _fsync(path := self.path(SegmentMeta(record)))
        checksum = _checksum(path, stamp(path))
        record.goalsearch = {"format": FORMAT, "language": language, "checksum": checksum}
        return SegmentMeta(record)

    def read_segment(self, meta: SegmentMeta) -> list[Page]:
        """All the pages that it was written with, in order."""
        with self.reader(meta.record) as reader:
            stored = map(reader.stored_fields, range(meta.record.doc_count_all()))
            return [tidy(_page(values)) for values in stored]

    def reader(self, record: Any) -> Any:
        return SegmentReader(self.storage, schema("none"), record)

    def is_intact(self, meta: SegmentMeta) -> bool:
        """Whether the segment's file exists, and matches its checksum if it has one."""
        with suppress(FileNotFoundError):
            found = _checksum(self.path(meta), stamp(self.path(meta)))
            return bool(found == meta.facts.get("checksum", found))
        return False

    def salvage(self) -> list[SegmentMeta]:
        """With no commit to go by, every segment in the folder, oldest first."""
        found = []
        for path in sorted(self.folder.glob(f"{INDEX_NAME}_*.seg"), key=os.path.getmtime):
            record = new_record(path.stem.removeprefix(f"{INDEX_NAME}_"), 0, compound=True)
            with self.reader(record) as reader:
                record.set_doc_count(sum(1 for _ in reader.lexicon("url")))
            found.append(SegmentMeta(record))
        return found

    def _read(self, generation: int) -> Commit | None:
        try:
            # Given a schema, Whoosh does not unpickle its own, which names our functions.
            toc = TOC.read(self.storage, INDEX_NAME, generation, schema=schema("none"))
            segments = [SegmentMeta(record) for record in toc.segments]
        except PermissionError:
            raise
        except Exception:  # a damaged pickle may raise anything
            return None
        found = max((meta.facts.get("format", FORMAT) for meta in segments), default=FORMAT)
        if found > FORMAT:
            raise StorageError(other_format(f"The index at {self.folder}", found, FORMAT))
        return Commit(generation, segments)

    def _restore(self, generation: int) -> Commit | None:
        with suppress(FileNotFoundError):
            shutil.copy(f"{self.toc_path(generation)}.copy", self.toc_path(generation))
        return self._read(generation)


def new_record(segment_id: str, size: int, compound: bool = False) -> Any:
    record = W3Segment(W3Codec(), INDEX_NAME, size, segment_id)
    record.compound = compound
    return record


def _page(stored: dict[str, Any]) -> Page:
    fields = Fields(*(stored.get(field, "") for field in FIELDS))
    return page_from(stored["url"], fields, stored.get("details", {}))


def _write_documents(writer: Any, analysed: Analysed) -> None:
    all_lengths = analysed.inversion.field_lengths.tolist()
    for number, (page, lengths) in enumerate(zip(analysed.pages, all_lengths, strict=True)):
        by_field = dict(zip(FIELDS, lengths, strict=True))
        writer.start_doc(number)
        for field, value in document(page).items():
            writer.add_field(field, None, value, by_field.get(field, 0))
        writer.finish_doc()


def _posting_lists(analysed: Analysed, field: str) -> Iterator[_PostingList]:
    """In the order of their terms."""
    if field == "url":
        urls = sorted((page.url, number) for number, page in enumerate(analysed.pages))
        yield from ((url, [number], [1], [b""]) for url, number in urls)
        return
    stream, inversion = analysed.stream, analysed.inversion
    # Keep the occurrences in this field. Whoosh gets no variants, and no bigrams, which come last.
    starts = inversion.position_starts[: len(stream.terms) + 1]
    positions = inversion.positions[: starts[-1]]
    texts = np.arange(len(stream.bounds) - 1, dtype=np.uint32)
    text_at = np.repeat(texts, np.diff(stream.bounds))[positions]
    terms = np.arange(len(stream.terms), dtype=np.uint32)
    is_variant = stream.tokens[positions] != terms.repeat(np.diff(starts))
    (inside,) = ((text_at % len(FIELDS) == FIELDS.index(field)) & ~is_variant).nonzero()
    text_at, starts = text_at[inside], inside.searchsorted(starts)
    offsets = (positions[inside] - stream.bounds[text_at]).data

    # A posting starts wherever the term or the document changes.
    is_first = np.append(np.diff(text_at, prepend=-1) != 0, True)
    is_first[starts] = True
    firsts = np.flatnonzero(is_first)
    documents, frequencies = (text_at[firsts[:-1]] // len(FIELDS)).data, np.diff(firsts).data
    term_starts, posting_starts = firsts.searchsorted(starts).tolist(), firsts.data

    encode = Positions().encode
    single = cache(lambda offset: encode([offset]))  # most postings have one position
    for term in sorted(np.flatnonzero(np.diff(starts)).tolist(), key=inversion.terms.__getitem__):
        first, end = term_starts[term], term_starts[term + 1]
        values = [
            single(offsets[start]) if stop - start == 1 else encode(offsets[start:stop])
            for start, stop in pairwise(posting_starts[first : end + 1])
        ]
        text = inversion.terms[term]
        yield text, documents[first:end].tolist(), frequencies[first:end].tolist(), values


class _BulkCodec(W3Codec):  # type: ignore[misc]
    """Writes `postings` inline in the term index, which spares a call for each posting.

    It is its own postings writer. Whoosh's stock codec reads the result.
    """

    postings: _PostingList

    def __init__(self, longest_field: int) -> None:
        super().__init__()
        self._longest_field = longest_field

    def postings_writer(self, *_: object) -> "_BulkCodec":
        return self

    def start_postings(self, *_: object) -> None:
        pass

    def finish_postings(self) -> Any:
        _, documents, weights, values = self.postings
        info = W3TermInfo(
            weight=sum(weights),
            df=len(documents),
            maxlength=self._longest_field,
            maxweight=max(weights),
            minid=documents[0],
            maxid=documents[-1],
        )
        info.set_inlined(documents, weights, values)
        return info


class _DurableStorage(FileStorage):  # type: ignore[misc]
    """Whoosh commits by a rename. This adds the fsyncs that make it outlast a power cut."""

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        _fsync(Path(self.folder, oldname))
        super().rename_file(oldname, newname, safe)
        with suppress(OSError):  # not every system can flush a folder
            _fsync(Path(self.folder), os.O_RDONLY)


def _fsync(path: Path, flags: int = os.O_RDWR) -> None:
    handle = os.open(path, flags)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@lru_cache(maxsize=256)
def _checksum(path: Path, _: Stamp) -> int:
    with path.open("rb") as file:
        return checksum_of(file, path.stat().st_size)
