"""The statements that write events, compiled once: SQLAlchemy's own work would outweigh them.

Their parameters are positional. The functions at the end put values in that order.
"""

from typing import Any

from msgspec import json
from sqlalchemy import BindParameter, ClauseElement, Column, Select, Table, bindparam, func, select

from goalstore.database import Database
from goalstore.schema import clicks, pages, queries, searches
from goalsuggest.log.events import Click, Search
from goalsuggest.log.masking import is_masked
from goaltext import fingerprint

Values = tuple[Any, ...]

# The columns that a click takes from its search.
_INHERITED = {
    "search": searches.c.id,
    "searched": searches.c.time,
    "visitor": searches.c.visitor,
    "query": searches.c.query,
    "origin": searches.c.origin,
}


class Statements:
    """Each INSERT passes over what is already there."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.add_query = self._add_text(queries)
        self.add_page = self._add_text(pages)
        self.add_search = self._add_search()
        self.add_click = self._add_click()
        self.find_search_and_query = self._find_search_and(queries)
        self.find_search_and_page = self._find_search_and(pages)

    def _add_text(self, texts: Table) -> str:
        # On PostgreSQL a conflict uses up an id, so look first.
        columns = texts.c.values()[1:]
        new = select(*map(_value, columns)).where(~_id_in(texts).exists())
        statement = self._database.insert(texts).from_select(columns, new)
        return self._compile(statement.on_conflict_do_nothing())

    def _add_search(self) -> str:
        row: dict[str, Any] = {column.name: _value(column) for column in searches.c.values()[1:]}
        row["query"] = _id_in(queries).scalar_subquery()
        statement = self._database.insert(searches).values(row).inline()
        return self._compile(statement.on_conflict_do_nothing())

    def _add_click(self) -> str:
        own = clicks.c["batch", "time", "position"].values()
        new = select(*map(_value, own), _id_in(pages).scalar_subquery(), *_INHERITED.values())
        statement = self._database.insert(clicks).from_select(
            [*own, "page", *_INHERITED], new.where(searches.c.id == _value(searches.c.id))
        )
        return self._compile(statement.on_conflict_do_nothing())

    def _find_search_and(self, texts: Table) -> str:
        """By two ids and a time to be later than; and whether a fingerprint is known."""
        latest = select(func.max(searches.c.id)).where(
            searches.c.id.in_([_value(searches.c.id), _value(searches.c.id)]),
            searches.c.time > _value(searches.c.time),
        )
        return self._compile(select(latest.scalar_subquery(), _id_in(texts).exists()))

    def _compile(self, statement: ClauseElement) -> str:
        dialect: Any = type(self._database.engine.dialect)
        style = "qmark" if self._database.file else "format"
        return str(statement.compile(dialect=dialect(paramstyle=style)))


def _value(column: Column[Any]) -> BindParameter[Any]:
    return bindparam(None, type_=column.type)


def _id_in(texts: Table) -> Select[Any]:
    return select(texts.c.id).where(texts.c.fingerprint == _value(texts.c.fingerprint))


def query_row(text: str) -> Values:
    return (key := fingerprint(text)), text, is_masked(text), key


def page_row(url: str) -> Values:
    return (key := fingerprint(url)), url, key


def search_row(search: Search, batch: int, query_fingerprint: int) -> Values:
    return (
        search.id,
        batch,
        search.time,
        search.visitor,
        query_fingerprint,
        int(search.origin),
        search.scope,
        search.hits,
        search.intent,
        search.strategy,
        search.experiment,
        len(search.shown),
        json.encode(search.shown).decode() if search.shown else None,
        search.parent,
    )


def click_row(click: Click, batch: int, page_fingerprint: int) -> Values:
    return batch, click.time, click.position, page_fingerprint, click.search
