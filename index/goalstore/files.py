"""The lines of a file as a stream, whether it is plain, compressed, a zip or a workbook."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from goaltext.errors import InputError

MAX_LINE_CHARACTERS = 20_000_000

Progress = Callable[[int], object]
"""Told how many more bytes of a file have been read."""

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Part(NamedTuple):
    """A whole file, a file in a zip, or a sheet of a workbook written as CSV."""

    source: str
    """Its name, for messages."""
    lines: Iterator[str]
    """Each with its line end."""


def read_parts(
    path: Path, encoding: str | None = None, progress: Progress | None = None
) -> Generator[Part, None, None]:
    """A part can be read only until the next is asked for."""
    with _as_input_errors(path), io.BufferedReader(_ProgressFile(path, progress), 1 << 16) as file:
        start = file.peek(8)
        archive = zipfile.ZipFile(file) if start.startswith(_ZIP) else None
        names = archive.namelist() if archive else []
        # A workbook is an .xls file, or a zip with the manifest of an .xlsx or .ods file.
        if start.startswith(_OLD_WORKBOOK) or {"[Content_Types].xml", "mimetype"} & set(names):
            file.seek(0)
            for name, rows in read_sheets(file):
                yield Part(f"{path}, sheet {name}", map(_as_csv, rows))
        elif archive:
            for name in filter(_is_visible_file, names):
                source = f"{path}, {name}"
                yield Part(source, _lines(source, _member(archive, name), encoding))
        else:
            opened = (read(file) for mark, read in _DECOMPRESSORS.items() if start.startswith(mark))
            yield Part(str(path), _lines(str(path), next(opened, file), encoding))


def encoding_of(start: bytes, named: str | None) -> str:
    """A byte-order mark settles it. Without one, text is UTF-8 unless another is `named`."""
    marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark))
    return next(marked, named or "utf-8")


def _lines(source: str, file: Any, encoding: str | None) -> Iterator[str]:
    with _as_input_errors(source):
        try:
            text = io.TextIOWrapper(file, encoding_of(file.peek(4), encoding), newline="")
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{source} has a line past the limit of {MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line
        except LookupError as error:
            raise InputError(f"{encoding!r} is not an encoding. Try cp1252.") from error
        except UnicodeError as error:
            raise InputError(
                f"{source} is not {encoding or 'UTF-8'} text. Save it as UTF-8, "
                "or name its encoding, as in --encoding cp1252."
            ) from error


@contextmanager
def _as_input_errors(source: str | Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source} cannot be read: {cause}.") from error


class _ProgressFile(io.FileIO):
    def __init__(self, path: Path, progress: Progress | None) -> None:
        super().__init__(path)
        self._progress = progress

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        if self._progress:
            self._progress(size)
        return size


def _is_visible_file(name: str) -> bool:
    return not (name.endswith("/") or name.rpartition("/")[2].startswith("."))


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:
        raise zipfile.BadZipFile("it is encrypted or packed oddly, so unpack it first") from error


def _as_csv(cells: list[str]) -> str:
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def read_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and the rows of each sheet that is not hidden. Damage is an OSError."""
    import python_calamine as calamine  # few commands need it

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(file)
        for metadata in workbook.sheets_metadata:
            is_shown = metadata.visible == calamine.SheetVisibleEnum.Visible
            if is_shown and metadata.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                if sheet.end:
                    yield metadata.name, (list(map(_as_text, row)) for row in sheet.iter_rows())
    except calamine.CalamineError as error:
        raise OSError(f"it is no workbook, is damaged or needs a password ({error})") from error


def _as_text(cell: object) -> str:
    """A workbook holds every number as a float. Dates and times come out in ISO 8601."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
