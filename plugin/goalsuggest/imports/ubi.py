"""User Behavior Insights: queries, and events that name them by `query_id`."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from goalstore.tables import Row
from goalsuggest.imports.deduplicator import Deduplicator
from goalsuggest.imports.normaliser import NO_VALUE, RowEvents, check_person
from goalsuggest.imports.summary import ImportSummary, Skip
from goalsuggest.imports.tables import RowReader, cells_of, position_of
from goalsuggest.log import Click, Search, search_id
from goaltext import StorageError, fingerprint

# Queries and events come in any order, so clicks wait in a scratch database for their queries.
_SCRATCH = """
    CREATE TABLE searched (query_id INTEGER PRIMARY KEY, id, time, visitor, query, scope);
    CREATE TABLE clicked (line, query_id, time, url, position, visitor, query, scope);
"""
_PAIRED = """
    SELECT clicked.*, id, searched.time, searched.visitor, searched.query, searched.scope
    FROM clicked LEFT JOIN searched USING (query_id) ORDER BY clicked.time, line
"""


class UbiReader:
    def __init__(self, rows: RowReader, deduplicator: Deduplicator) -> None:
        self._rows, self._normaliser, self._deduplicator = rows, rows.normaliser, deduplicator
        self._scratch = sqlite3.connect("")  # on disk, and gone when it is closed

    def events(self, rows: Iterable[Row], summary: ImportSummary) -> Iterator[RowEvents]:
        # In the bulk format of OpenSearch, every other line only says where to store the next.
        documents = (row for row in rows if row.cells or row.problem)
        try:
            with closing(self._scratch):
                self._scratch.executescript(_SCRATCH)
                yield from filter(None, summary.take(documents, self._read))
                summary.taken -= self._scratch.execute("SELECT count() FROM clicked").fetchone()[0]
                yield from summary.take(self._scratch.execute(_PAIRED), self._paired)
        except sqlite3.OperationalError as error:
            raise StorageError(f"The temporary folder cannot be used: {error}.") from error

    def _read(self, row: Row) -> RowEvents | None:
        cells = cells_of(row)
        query_id = fingerprint(ascii(cells["query_id"])) if cells.get("query_id") else None
        if cells.get("action", "").lower() == "click":
            self._keep_click(row, query_id)
            return None
        if cells.get("action"):
            raise Skip("the event is not a click")
        search, click = self._rows.row_events(row)
        if query_id:
            searched = query_id, search.id, search.time, search.visitor, search.query, search.scope
            self._scratch.execute("INSERT OR IGNORE INTO searched VALUES (?,?,?,?,?,?)", searched)
        return search, click

    def _keep_click(self, row: Row, query_id: int | None) -> None:
        cell = row.cells.get
        check_person(cell("agent"))
        time = self._rows.times.seconds(cell("time", ""))
        clicked = cell("object_url") or cell("object_id")
        if not clicked:
            raise Skip("the click names no object")
        named = cell("visitor", "").lower() not in NO_VALUE
        visitor = self._normaliser.visitor(row.cells["visitor"]) if named else None
        query, scope = self._normaliser.query(row.cells["query"]) if cell("query") else (None, None)
        click = row.line, query_id, time, self._normaliser.url(clicked), position_of(row.cells)
        self._scratch.execute(
            "INSERT INTO clicked VALUES (?,?,?,?,?,?,?,?)", (*click, visitor, query, scope)
        )

    def _paired(self, pair: tuple[Any, ...]) -> RowEvents:
        _, _, time, url, position, visitor, query, scope, *searched = pair
        search = (
            Search(*searched)
            if searched[0] is not None
            else self._search_without_query(time, visitor, query, scope)
        )
        return search, Click(search.id, time, url, position)

    def _search_without_query(
        self, time: int, visitor: int | None, query: str | None, scope: str
    ) -> Search:
        """The search behind a click whose query is not in this file."""
        if visitor is not None and query:
            own = Search(search_id(time, visitor, query, scope), time, visitor, query, scope)
            return self._deduplicator.same_as(own) or own
        near = [] if visitor is None else self._deduplicator.around(visitor, time)
        before = [search for search in near if search.time <= time]
        if not before:
            raise Skip("the click's query is unknown; import the queries first")
        return before[0]
