"""Rows from CSV, TSV, JSON and workbooks as people really save them, read as a stream."""

import csv
import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from goalstore.files import MAX_LINE_CHARACTERS, Part, Progress, read_parts
from goaltext.errors import InputError

HEAD_LINES = 50
"""How far down a file its header may stand."""
MAX_JSON_ARRAY_CHARACTERS = 100_000_000

_SEPARATORS = ",\t;|"
# A spreadsheet that expects another separator starts a new cell at each semicolon or tab.
_CELL_START, _FORMULA_START = r"(?:^|(?<=[;\t\r\n]))", r"""(?=['"\s]*[-=+@＝＋－＠])"""
_FORMULA = re.compile(_CELL_START + _FORMULA_START)
_ESCAPED_FORMULA = re.compile(f"{_CELL_START}'{_FORMULA_START}")
_IGNORED_IN_NAME = re.compile(r"\(utc\)|[\W_]")
_TOO_LONG = "it has more cells than the header; put quotes around its text"
_JSON = json.JSONDecoder(strict=False)
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]]*")
_JSON_ARRAY = re.compile(r"\s*\[\s*[{\]]")

_Finder = Callable[[tuple[str, ...]], dict[str, int]]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    """By field. A field that the file has no column for is absent."""
    problem: str = ""
    """Why the line cannot be read, if it cannot."""


class _Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    positions: dict[str, int]


@dataclass(frozen=True)
class Columns:
    names: Mapping[str, Sequence[str]]
    """Each field, and the column names that stand for it, best first."""
    needed: Sequence[Collection[str]]
    """A table must have every field of one of these sets."""
    advice: str = field(default="", kw_only=True)
    """What to tell the user about a table that lacks them."""
    prefix: str = field(default="", kw_only=True)
    """With "label", each column such as `Label: Product` is a field too, `label:product`."""

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """Where each field is in `header`, whatever its case, spacing and punctuation."""
        positions = {plain_name(name): at for at, name in reversed(list(enumerate(header)))}
        found: dict[str, int] = {}
        for wanted, names in self.names.items():
            matches = [positions[name] for name in map(plain_name, names) if name in positions]
            if matches:
                found[wanted] = matches[0]
        for at, name in enumerate(header if self.prefix else ()):
            if member := re.fullmatch(rf"{self.prefix}s?\s*[:.]\s*(.+)", name.strip().lower()):
                found.setdefault(f"{self.prefix}:{member[1]}", at)
        return found

    def cells(self, record: Mapping[str, Any]) -> dict[str, str]:
        """The text of each field in a JSON object."""
        return _cells(record, self.find)

    def suffice(self, fields: Collection[str]) -> bool:
        return any(all(name in fields for name in needed) for needed in self.needed)


class Table(NamedTuple):
    source: str
    """Its name, for messages."""
    header: Sequence[str]
    fields: frozenset[str]
    rows: Iterator[Row]
    """Those below the header, less empty ones."""


def read_tables(
    path: Path, columns: Columns, encoding: str | None = None, progress: Progress | None = None
) -> Iterator[Table]:
    """The table in a file. Of a zip or a workbook, each that has the columns needed."""
    return tables_in(path, read_parts(path, encoding, progress), columns)


def tables_in(path: Path, parts: Iterable[Part], columns: Columns) -> Iterator[Table]:
    """Yields at least one table, or raises InputError."""
    others, found = [], False
    for table in filter(None, (_table(part, columns) for part in parts)):
        if columns.suffice(table.fields):
            found = True
            yield table
        else:
            others.append(table)
    if not found:
        raise InputError(_missing_columns(path, others, columns) if others else f"{path} is empty.")


def as_cell(text: str) -> str:
    """`text` as a spreadsheet will show it, and not run it as a formula."""
    return _FORMULA.sub("'", text)


def from_cell(cell: str) -> str:
    """The text that `as_cell` was given."""
    return _ESCAPED_FORMULA.sub("", cell)


@lru_cache(1024)
def plain_name(name: str) -> str:
    return _IGNORED_IN_NAME.sub("", name.casefold())


def _table(part: Part, columns: Columns) -> Table | None:
    source, lines = part
    head = list(islice(lines, HEAD_LINES))
    start = "".join(line[:100] for line in head).lstrip()
    if not start:
        return None
    if _JSON_ARRAY.match(start):
        return _json_table(source, _array_items(source, chain(head, lines)), columns)
    if start.startswith("{") or sum(line.startswith('{"') for line in head) > len(head) / 2:
        return _json_table(source, enumerate(chain(head, lines), 1), columns)
    return _separated_table(source, head, lines, columns)


def _missing_columns(path: Path, tables: list[Table], columns: Columns) -> str:
    if all("\0" in "".join(table.header) for table in tables):
        return f"{path} is not UTF-8 text. Save it as CSV in UTF-8."
    gaps = (
        [name for name in needed if name not in table.fields]
        for table in tables
        for needed in columns.needed
    )
    nearest = min(gaps, key=len)
    missing = " or ".join(nearest)
    headers = "".join(
        f"\n{table.source}: {', '.join(repr(name[:40]) for name in table.header[:20] if name)}"
        for table in tables[:10]
        if table.header
    )
    text = f"{path} has no column for {missing} in its first {HEAD_LINES} lines. {columns.advice}"
    return f"{text} These columns were found:{headers}" if headers else text


def _separated_table(source: str, head: list[str], rest: Iterator[str], columns: Columns) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    candidates = [
        _Header(number, separator, header, columns.find(header))
        for number, line in enumerate((" ".join(line[:10_000].splitlines()) for line in head), 1)
        for separator in _SEPARATORS
        for header in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]

    def score(header: _Header) -> tuple[bool, int, int]:
        """The line with the most known names or, failing that, the most cells that are words."""
        words = 0 if header.positions else sum(c.strip()[:1].isalpha() for c in header.cells)
        return columns.suffice(header.positions), len(header.positions), words

    number, separator, header, positions = max(candidates, key=score)
    records = _records(chain(head[number:], rest), separator, number)
    return Table(source, header, frozenset(positions), _separated_rows(records, header, positions))


def _separated_rows(
    records: Iterable[tuple[int, list[str] | None]], header: list[str], positions: dict[str, int]
) -> Iterator[Row]:
    width, places = len(header), positions.items()
    for line, cells in records:
        if cells is None:
            yield Row(line, {}, "a quotation mark is out of place or never closed")
        elif cells != header and "".join(cells).strip():  # joined files repeat the header
            cells += [""] * (width - len(cells))
            row = Row(line, {name: cells[position].strip() for name, position in places})
            too_long = len(cells) > width and "".join(cells[width:]).strip()
            yield row._replace(problem=_TOO_LONG) if too_long else row


def _records(
    lines: Iterator[str], separator: str, number: int
) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line and its cells. A stray quote spoils its own line and no other."""
    waiting: deque[str] = deque()  # lines to read again after an error
    taken: list[str] = []  # the lines of the record that is being read

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in _strict_reader(feed(), separator):
                yield number + 1, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            number += 1
            yield number, _loose_cells(taken[0], separator)
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()


def _strict_reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _loose_cells(line: str, separator: str) -> list[str] | None:
    if separator == "\t":  # most programs write TSV without any quoting
        return line.split("\t")
    unpadded = re.sub(rf'"[ \t]+(?=[{separator}\r\n]|$)', '"', line)
    try:
        return next(_strict_reader([unpadded], separator))
    except csv.Error:
        return None


def _array_items(source: str, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_JSON_ARRAY_CHARACTERS:
            raise InputError(
                f"{source} is one JSON array past the limit of {MAX_JSON_ARRAY_CHARACTERS:,} "
                "characters. Save it as JSON Lines, which has no limit."
            )
    text, number, start, end = "".join(parts), 1, 0, 0
    while (gap := _BETWEEN_ITEMS.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            end = _JSON.raw_decode(text, start)[1]
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}, line {number}: the JSON is broken ({error}).") from error
        yield number, text[start:end]


def _json_table(source: str, texts: Iterator[tuple[int, str]], columns: Columns) -> Table:
    header: dict[str, None] = {}

    @lru_cache(256)
    def find(names: tuple[str, ...]) -> dict[str, int]:
        if len(header) < 100:
            header.update(dict.fromkeys(names))
        return columns.find(names)

    rows = _json_rows(texts, find)
    head = list(islice(rows, HEAD_LINES))
    fields = frozenset(name for row in head for name in row.cells)
    return Table(source, list(header), fields, chain(head, rows))


def _json_rows(texts: Iterable[tuple[int, str]], find: _Finder) -> Iterator[Row]:
    for line, text in texts:
        if text.isspace():
            continue
        try:
            yield Row(line, _cells(_JSON.decode(text.rstrip(", \t\r\n")), find))
        except (ValueError, RecursionError, AttributeError):
            yield Row(line, {}, "it is not one whole JSON object")


def _cells(record: Mapping[str, Any], find: _Finder) -> dict[str, str]:
    flat = _flattened(record)
    values = list(flat.values())
    return {name: _as_text(values[at]) for name, at in find(tuple(flat)).items()}


def _flattened(record: Mapping[str, Any]) -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`. A document dumped from OpenSearch loses its wrapper."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            prefix = "" if name == "_source" else f"{name}."
            flat |= {prefix + inner: item for inner, item in _flattened(value).items()}
        else:
            flat[name] = value
    return flat


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return "" if value is None or value != value else str(value)  # pandas writes NaN for nothing
