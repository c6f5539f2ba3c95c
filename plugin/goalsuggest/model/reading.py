"""Reading the log's new rows into arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    Text,
    case,
    cast,
    exists,
    func,
    select,
    true,
)

from goalstore import schema
from goalstore.arrays import Array, Strings
from goalsuggest.log import Origin, visible
from goalsuggest.log.cursor import Cursor, key_of

Columns = dict[str, Array]

_ROWS_AT_ONCE = 250_000
_SEARCH_COLUMNS = {"time": np.uint32, "visitor": np.int64, "query": np.int32}
_CLICK_COLUMNS = _SEARCH_COLUMNS | {"searched": np.uint32, "page": np.int32, "origin": np.int8}
_CLICK_COLUMNS |= {"had_hits": bool, "position": np.uint8}
_FOUND_NOTHING = exists().where(
    schema.searches.c.id == schema.clicks.c.search, schema.searches.c.hits == 0
)
_POSITION = schema.clicks.c.position
_DERIVED = {
    "had_hits": case((_FOUND_NOTHING, 0), else_=1),
    # The destination's link, and a click whose position is unknown, count as first.
    "position": case((_POSITION > 255, 255), (_POSITION > 1, _POSITION), else_=1),
}


@dataclass(frozen=True)
class NewRows:
    """The rows that came after some cursor. Queries and pages have an entry for each id."""

    searches: Columns
    clicks: Columns
    queries: Strings
    fingerprints: Array
    pages: Strings


def first_search_time(connection: Connection) -> int | None:
    searches = schema.searches
    earliest = select(searches.c.time).where(visible(searches)).order_by("time").limit(1)
    return connection.execute(earliest).scalar()


def read_seeds(connection: Connection) -> Columns:
    rows = np.array(connection.execute(select(schema.seeds)).all(), np.int64).reshape(-1, 2)
    return {"query": rows[:, 0], "count": rows[:, 1]}


class Reader:
    """Reads the rows between two cursors."""

    def __init__(self, connection: Connection, start: Cursor, end: Cursor) -> None:
        self._connection, self._start, self._end = connection, start, end

    def rows(self, searches_since: int, clicks_since: int) -> NewRows:
        searches, clicks, queries = schema.searches.c, schema.clicks.c, schema.queries.c
        # "+ 0" makes SQLite scan by row id, and not by the index on time.
        typed = (searches.time + 0 > searches_since) & (searches.origin == int(Origin.TYPED))
        recent = clicks.searched > clicks_since
        numbered = self._numbers(schema.queries, {"id": np.int64, "fingerprint": np.int64}, true())
        ids = self._ids(schema.queries)
        fingerprints = np.zeros(len(ids), np.int64)
        fingerprints[numbered["id"] - ids.start] = numbered["fingerprint"]
        return NewRows(
            self._numbers(schema.searches, _SEARCH_COLUMNS, typed & visible(schema.searches)),
            self._numbers(schema.clicks, _CLICK_COLUMNS, recent & visible(schema.clicks)),
            Strings.of(self._texts(schema.queries, queries.text, ~queries.masked)),
            fingerprints,
            Strings.of(self._texts(schema.pages, schema.pages.c.url, true())),
        )

    def _numbers(
        self, table: Table, dtypes: Mapping[str, Any], wanted: ColumnElement[bool]
    ) -> Columns:
        # A column as one string of numbers is read several times faster than as rows.
        columns = {**table.c, **_DERIVED}
        joined = [func.aggregate_strings(self._as_text(columns[name]), " ") for name in dtypes]
        parts = {name: [np.empty(0, dtype)] for name, dtype in dtypes.items()}
        for _, in_chunk in self._chunks(table):
            texts = self._connection.execute(select(*joined).where(in_chunk, wanted)).one()
            for (name, dtype), text in zip(dtypes.items(), texts, strict=True):
                parts[name].append(np.fromstring(text or "", np.int64, sep=" ").astype(dtype))
        return {name: np.concatenate(parts.pop(name)) for name in dtypes}

    def _as_text(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return column if self._connection.dialect.name == "sqlite" else cast(column, Text)

    def _texts(
        self, table: Table, name: ColumnElement[str], wanted: ColumnElement[bool]
    ) -> Iterator[str]:
        for ids, in_chunk in self._chunks(table):
            rows = self._connection.execute(select(table.c.id, name).where(in_chunk, wanted))
            names: dict[int, str] = dict(rows.all())
            yield from (names.get(number, "") for number in ids)

    def _ids(self, table: Table) -> range:
        return range(self._start.last.get(table.name, -1) + 1, self._end.last[table.name] + 1)

    def _chunks(self, table: Table) -> Iterator[tuple[range, ColumnElement[bool]]]:
        ids = self._ids(table)
        for offset in range(0, len(ids), _ROWS_AT_ONCE):
            part = ids[offset : offset + _ROWS_AT_ONCE]
            yield part, key_of(table).between(part[0], part[-1])
