"""Events as rows: the statements that insert them, and writing one as it happens."""

from functools import partial
from typing import Any

from msgspec import json
from sqlalchemy import ColumnElement, Select, Table, bindparam, func, select, true

from goalstore.database import Database
from goalstore.schema import LIVE, clicks, pages, queries, searches
from goalsuggest.log.connection import KeptConnection
from goalsuggest.log.events import IDS_PER_WINDOW, WINDOW_SECONDS, Click, Origin, Search
from goalsuggest.log.privacy import is_masked
from goaltext import fingerprint

Values = dict[str, Any]


def _given(table: Table, *names: str) -> dict[str, ColumnElement[Any]]:
    """A parameter for each of these columns, under the column's name."""
    return {name: bindparam(name, type_=table.c[name].type) for name in names}


def _id_in(texts: Table) -> Select[Any]:
    return select(texts.c.id).where(texts.c.fingerprint == bindparam("fingerprint"))


# A repeat of a search has the same id, or that of the window before.
_SAME_SEARCH = (searches.c.id == bindparam("id")) | (searches.c.id == bindparam("earlier_id"))
_IS_REPEATED = _SAME_SEARCH & (searches.c.time > bindparam("since"))


class Inserts:
    """The SQL that adds each kind of row, unless that row is there already."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.query = self._text(queries, "text", "masked")
        self.page = self._text(pages, "url")
        self.search = self._search(true())
        is_new = ~select(1).where(_IS_REPEATED).exists()
        self.search_unless_repeat = self._search(_id_in(queries).exists() & is_new)
        self.click = self._click()

    def _text(self, texts: Table, *names: str) -> str:
        # On PostgreSQL a conflict uses up an id, so look first.
        return self._insert(texts, _given(texts, "fingerprint", *names), ~_id_in(texts).exists())

    def _search(self, condition: ColumnElement[bool]) -> str:
        names = (column.name for column in searches.c if column.name not in ("seq", "query"))
        row = _given(searches, *names) | {"query": _id_in(queries).scalar_subquery()}
        return self._insert(searches, row, condition)

    def _click(self) -> str:
        row = _given(clicks, "batch", "time", "position") | {
            "page": _id_in(pages).scalar_subquery(),
            "search": searches.c.id,
            "searched": searches.c.time,
            "visitor": searches.c.visitor,
            "query": searches.c.query,
            "origin": searches.c.origin,
        }
        return self._insert(clicks, row, searches.c.id == bindparam("search"))

    def _insert(
        self, table: Table, row: dict[str, ColumnElement[Any]], condition: ColumnElement[bool]
    ) -> str:
        source = select(*row.values()).where(condition)
        insert = self._database.insert(table).from_select(list(row), source)
        return self._database.compile(insert.on_conflict_do_nothing())


def query_values(text: str) -> Values:
    return {"fingerprint": fingerprint(text), "text": text, "masked": is_masked(text)}


def page_values(url: str) -> Values:
    return {"fingerprint": fingerprint(url), "url": url}


def search_values(search: Search, batch: int, query_fingerprint: int) -> Values:
    return {
        "id": search.id,
        "batch": batch,
        "time": search.time,
        "visitor": search.visitor,
        "fingerprint": query_fingerprint,
        "origin": int(search.origin),
        "scope": search.scope,
        "hits": search.hits,
        "intent": search.intent,
        "strategy": search.strategy,
        "experiment": search.experiment,
        "shown_count": len(search.shown),
        "shown": json.encode(search.shown).decode() if search.shown else None,
        "parent": search.parent,
        "first_host": search.first_host,
    }


def click_values(click: Click, batch: int, page_fingerprint: int) -> Values:
    return {
        "search": click.search,
        "batch": batch,
        "time": click.time,
        "fingerprint": page_fingerprint,
        "position": click.position,
    }


class LiveWriter:
    """Writes are idempotent, so an event whose fate is unknown can be written again."""

    def __init__(self, database: Database) -> None:
        self._connection = KeptConnection(database)
        self._inserts = Inserts(database)
        self._lookup = database.compile(select(func.max(searches.c.id)).where(_IS_REPEATED))
        self._parent = database.compile(select(searches.c.parent).filter_by(id=bindparam("id")))

    def write(self, event: Search | Click) -> int | None:
        """Commit `event` and return its search's id, unless it is a click without a search."""
        return self._search(event) if isinstance(event, Search) else self._click(event)

    def close(self) -> None:
        self._connection.close()

    def _search(self, search: Search) -> int:
        query, repeated = query_values(search.query), _near(search.id, search.time - WINDOW_SECONDS)
        values = search_values(search, LIVE, query["fingerprint"]) | repeated
        insert = partial(self._connection.execute, self._inserts.search_unless_repeat, values)
        if insert().changed:  # most queries are in the log already
            return search.id
        self._connection.execute(self._inserts.query, query)
        if insert().changed:
            return search.id
        first = self._find(repeated) or search.id
        if search.origin == Origin.SUGGESTION and search.parent:
            return self._followed(first, search.parent, values)
        return first

    def _followed(self, first: int, parent: int, values: Values) -> int:
        """To follow a suggestion is a search of its own, even back to a query asked before."""
        if (parent,) in map(tuple, self._connection.execute(self._parent, {"id": first}).rows):
            return first  # a reload
        again = first - first % IDS_PER_WINDOW + fingerprint(f"{first} {parent}") % IDS_PER_WINDOW
        self._connection.execute(self._inserts.search, values | {"id": again})
        return again

    def _click(self, click: Click) -> int | None:
        # A search that had to wait may have turned out to repeat one from the window before.
        search = self._find(_near(click.search, since=-1))
        if search is not None:
            page = page_values(click.url)
            values = click_values(click, LIVE, page["fingerprint"]) | {"search": search}
            self._connection.execute(self._inserts.page, page)
            self._connection.execute(self._inserts.click, values)
        return search

    def _find(self, near: Values) -> int | None:
        found: int | None = self._connection.execute(self._lookup, near).rows[0][0]
        return found


def _near(search: int, since: int) -> Values:
    """The parameters that match this search, or the one that it repeats, if later than `since`."""
    return {"id": search, "earlier_id": search - IDS_PER_WINDOW, "since": since}
