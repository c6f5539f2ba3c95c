"""Named arrays in one immutable, memory-mapped file: the form of all derived data."""

import json
import mmap
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray
from zlib_ng.zlib_ng import crc32  # as zlib's, but several times as fast

from goaltext.errors import StorageError

Array = NDArray[Any]
Stamp = tuple[int, int, int] | None

# The file ends with a JSON table of contents, that table's length, and a checksum of it all.
_FOOTER = struct.Struct("<QI")
_ALIGNMENT = 64
_BLOCK = 2**20


def write_arrays(path: Path, version: int, facts: Any, arrays: Mapping[str, Array]) -> None:
    """Publish `arrays`, and `facts` as JSON, by one rename: readers see all of it or none."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".draft")
    try:
        with os.fdopen(handle, "wb") as file:
            checksum, layout = 0, {}
            for name, array in arrays.items():
                layout[name] = (array.dtype.str, array.shape, file.tell())
                content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
                for part in (content, bytes(-array.nbytes % _ALIGNMENT)):
                    file.write(part)
                    checksum = crc32(part, checksum)
            contents = json.dumps({"version": version, "facts": facts, "layout": layout}).encode()
            file.write(contents + _FOOTER.pack(len(contents), crc32(contents, checksum)))
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def read_arrays(path: Path, version: int) -> tuple[Any, dict[str, Array]]:
    """The facts and read-only arrays in `path`, once its checksum and version are found good."""
    try:
        with path.open("rb") as file:
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            body = mapped[: -_FOOTER.size]
            length, expected = _FOOTER.unpack(mapped[-_FOOTER.size :])
            if checksum_of(file, len(body)) != expected:
                raise ValueError("its checksum is wrong")
        contents = json.loads(bytes(body[-length:]))
    except (OSError, ValueError, struct.error) as error:
        raise StorageError(f"{path} is missing or damaged: {error}.") from error
    if contents["version"] != version:
        raise StorageError(
            f"{path} has format {contents['version']}, and this release reads format {version}."
        )
    return contents["facts"], {
        name: np.ndarray(shape, dtype, buffer=body, offset=offset)
        for name, (dtype, shape, offset) in contents["layout"].items()
    }


def checksum_of(file: BinaryIO, length: int) -> int:
    """Of the next `length` bytes. They are read, not mapped, so that none stays resident."""
    checksum = 0
    for start in range(0, length, _BLOCK):
        checksum = crc32(file.read(min(_BLOCK, length - start)), checksum)
    return checksum


def stamp(path: str | Path) -> Stamp:
    """Something that changes whenever the file does. It starts with the file's inode."""
    try:
        status = os.stat(path)  # noqa: PTH116 - every search comes here, and Path.stat is slower
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


class Strings:
    """A list of texts as two arrays, so that workers share it and opening it costs nothing."""

    def __init__(self, utf8: Array, starts: Array) -> None:
        self.utf8, self.starts = utf8, starts
        # A memoryview yields one item several times faster than NumPy does.
        self._utf8, self._starts = utf8.data, starts.data

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts)

    def filled(self) -> Array:
        """Whether each text has anything in it."""
        return np.diff(self.starts).astype(bool)

    def __add__(self, other: "Strings") -> "Strings":
        later = other.starts[1:].astype(np.int64) + len(self.utf8)
        return Strings(np.concatenate([self.utf8, other.utf8]), np.append(self.starts, later))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> str:
        return str(self._utf8[self._starts[position] : self._starts[position + 1]], "utf-8")


T = TypeVar("T")


def flatten(bundle: object, prefix: str = "") -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, kind in _parts(type(bundle)).items():
        part = getattr(bundle, name)
        arrays |= {prefix + name: part} if kind == Array else flatten(part, f"{prefix}{name}.")
    return arrays


def assemble(bundle: type[T], arrays: Mapping[str, Array], prefix: str = "") -> T:
    parts = {
        name: arrays[prefix + name] if kind == Array else assemble(kind, arrays, f"{prefix}{name}.")
        for name, kind in _parts(bundle).items()
    }
    return bundle(**parts)


def _parts(bundle: type[Any]) -> dict[str, Any]:
    parameters = get_type_hints(bundle.__init__)
    return {name: kind for name, kind in parameters.items() if name != "return"}
