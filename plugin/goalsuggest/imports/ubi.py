"""User Behavior Insights: queries, and events that may name them by `query_id`.

The schema requires little: a query need not name its client, nor an event its query.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from goalstore.tables import Row
from goalsuggest.imports.deduplicator import Deduplicator
from goalsuggest.imports.normaliser import NO_VALUE, RowEvents, check_person, new_search
from goalsuggest.imports.summary import ImportSummary, Skip
from goalsuggest.imports.tables import RowReader, cells_of, position_of, time_of
from goalsuggest.log import Click, Search
from goalsuggest.log.events import WINDOW_SECONDS
from goaltext import StorageError, fingerprint

_CLICKS = ("click", "click_through")
# Queries and events come in any order, so they wait for each other in a scratch database.
_SCRATCH = """
    CREATE TABLE searched (query_id, time, visitor, query, scope, hits);
    CREATE TABLE clicked (line, query_id, time, visitor, query, scope, url, position);
    CREATE INDEX searched_by_id ON searched (query_id);
    CREATE INDEX searched_by_visitor ON searched (visitor, time);
    CREATE INDEX clicked_by_id ON clicked (query_id);
"""
_NAME_VISITORS = """
    UPDATE searched SET visitor = coalesce(
        (SELECT min(visitor) FROM clicked WHERE clicked.query_id = searched.query_id), ?
    ) WHERE visitor IS NULL
"""


def is_ubi(fields: Collection[str], mapped: Collection[str]) -> bool:
    """`mapped` are the fields whose columns the operator has named."""
    if "action" in fields:
        return True
    if "query_id" in fields and "user_query" in fields and "url" not in mapped:
        return True
    # One of its names is enough, unless the table has clicked URLs or is one of query counts.
    if "url" in fields:
        return False
    return "query_id" in fields or ("user_query" in fields and "count" not in fields)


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
                clicks = sum(summary.take(documents, self._stage))
                summary.taken -= clicks  # they are counted when they are paired
                # All unnamed searchers count as one, or a single one could pass for many visitors.
                self._scratch.execute(_NAME_VISITORS, [self._normaliser.visitor("unnamed")])
                yield from ((search, None) for search in self._searches("TRUE"))
                clicked = self._scratch.execute("SELECT * FROM clicked ORDER BY time, line")
                yield from summary.take(clicked, self._join_to_search)
        except sqlite3.OperationalError as error:
            raise StorageError(f"The temporary folder cannot be used: {error}.") from error

    def _stage(self, row: Row) -> bool:
        """Put a query or a click in the scratch database, and say whether it is a click."""
        cells = cells_of(row)
        cell, action = cells.get, cells.get("action", "").lower()
        if action and action not in _CLICKS:
            raise Skip("the event is not a click")
        check_person(cell("agent"))
        query_id = fingerprint(ascii(cell("query_id"))) if cell("query_id") else None
        time = self._rows.times.seconds(time_of(cells))
        named = cell("visitor", "").lower() not in NO_VALUE
        visitor = self._normaliser.visitor(cells["visitor"]) if named else None
        has_query = cell("query") or not action
        query, scope = self._normaliser.query(cell("query", "")) if has_query else (None, None)
        shared = query_id, time, visitor, query, scope
        if action:
            click = row.line, *shared, self._clicked_url(cells), position_of(cells)
            self._scratch.execute("INSERT INTO clicked VALUES (?,?,?,?,?,?,?,?)", click)
        else:
            search = *shared, self._rows.hits(cells)
            self._scratch.execute("INSERT INTO searched VALUES (?,?,?,?,?,?)", search)
        return bool(action)

    def _clicked_url(self, cells: Mapping[str, str]) -> str:
        """Beside an object, a `url` is most likely the page on which the click was made."""
        clicked = cells.get("object_url") or cells.get("object_id") or cells.get("url")
        if not clicked:
            raise Skip("the click names no object")
        return self._normaliser.url(clicked)

    def _searches(self, condition: str, *values: object) -> Iterator[Search]:
        found = self._scratch.execute(f"SELECT * FROM searched WHERE {condition}", values)
        return (new_search(*fields) for _query_id, *fields in found)

    def _join_to_search(self, click: tuple[Any, ...]) -> RowEvents:
        _, query_id, time, visitor, query, scope, url, position = click
        search = next(self._searches("query_id = ?", query_id), None)
        search = search or self._search_near(time, visitor, query, scope)
        return search, Click(search.id, time, url, position)

    def _search_near(self, time: int, visitor: int | None, query: str | None, scope: str) -> Search:
        """The visitor's nearest search for the click's query or, lacking one, their last search.

        It may be in this file or in the log.
        """
        if visitor is not None:
            window = visitor, time - WINDOW_SECONDS, time
            near = [*self._searches("visitor = ? AND time > ? AND time <= ?", *window)]
            near += self._deduplicator.around(visitor, time)
            if query:
                same = [search for search in near if (search.query, search.scope) == (query, scope)]
                near = same or [new_search(time, visitor, query, scope)]
            else:
                near = [search for search in near if search.time <= time]
            if near:
                return min(near, key=lambda search: abs(search.time - time))
        raise Skip("the click's query is unknown; import the queries first, or in the same file")
