"""The lines of a text file, compressed or not, as a stream."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any

from goaltext.errors import InputError

MAX_LINE_CHARACTERS = 20_000_000

Progress = Callable[[int], object]
"""Told how many more bytes of a file have been read."""

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": lambda archive: _only_member(zipfile.ZipFile(archive)),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_lines(
    path: Path, encoding: str | None = None, progress: Progress | None = None
) -> Generator[str, None, None]:
    """Each line of `path` with its line end. The text is UTF-8 unless `encoding` says otherwise."""
    try:
        with io.BufferedReader(_MeteredFile(path, progress), 1 << 16) as file:
            text = _decoded(_decompressed(file), encoding or "utf-8-sig")
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path} has a line past the limit of {MAX_LINE_CHARACTERS:,} characters."
                    )
                yield line
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}.") from error


class _MeteredFile(io.FileIO):
    def __init__(self, path: Path, progress: Progress | None) -> None:
        super().__init__(path)
        self._progress = progress

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        if self._progress:
            self._progress(size)
        return size


def _decoded(file: IO[bytes], encoding: str) -> IO[str]:
    try:
        return io.TextIOWrapper(file, encoding, newline="")
    except LookupError as error:
        raise InputError(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from error


def _decompressed(file: "io.BufferedReader[Any]") -> Any:
    start = file.peek(8)
    for signature, decompress in _DECOMPRESSORS.items():
        if start.startswith(signature):
            return decompress(file)
    return file


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise zipfile.BadZipFile("it is a workbook, so save its sheet as CSV first")
    if len(names) != 1:
        raise zipfile.BadZipFile(f"it holds {len(names)} files, so unpack it and name one")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise zipfile.BadZipFile("it is encrypted or packed oddly, so unpack it first") from error
