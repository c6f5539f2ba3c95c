"""The statements that write events, compiled once: SQLAlchemy's own work would outweigh them."""

from typing import Any

from msgspec import json
from sqlalchemy import BigInteger, ClauseElement, Select, bindparam, exists, func, select

from goalsuggest.log.database import Database
from goalsuggest.log.events import Click, Search
from goalsuggest.log.schema import clicks, pages, queries, searches

Values = tuple[Any, ...]

# A click's own columns, and those that it takes from its search.
_OWN = ("batch", "time", "position")
_INHERITED = {
    "search": "id",
    "searched": "time",
    "visitor": "visitor",
    "query": "query",
    "origin": "origin",
}


def compile_for(database: Database, statement: ClauseElement) -> str:
    """`statement` as the driver takes it, with positional parameters in order of appearance."""
    style = "qmark" if database.file else "format"
    return str(statement.compile(dialect=type(database.engine.dialect)(paramstyle=style)))  # type: ignore[call-arg]


def _number(name: str) -> Any:
    return bindparam(name, type_=BigInteger)


def _id_in(table: Any) -> Select[Any]:
    return select(table.c.id).where(table.c.fingerprint == _number("fingerprint"))


class Statements:
    """Each is followed by its parameters."""

    def __init__(self, database: Database) -> None:
        def insert(table: Any, **values: Any) -> str:
            unnumbered = [column for column in table.c if not column.primary_key]
            row = {c.name: bindparam(f"new_{c.name}", type_=c.type) for c in unnumbered} | values
            statement = database.insert(table).values(row).inline().on_conflict_do_nothing()
            return compile_for(database, statement)

        self.add_query = insert(queries)
        """fingerprint, text, masked"""
        self.add_page = insert(pages)
        """fingerprint, url"""
        self.add_search = insert(searches, query=_id_in(queries).scalar_subquery())
        """`search_row`"""
        self.add_numbered_search = insert(searches)
        """`search_row`, with the query's id for its fingerprint"""

        latest = select(func.max(searches.c.id)).where(
            searches.c.id.in_([_number("id"), _number("previous")]),
            searches.c.time > _number("since"),
        )
        self.find_search_and_query, self.find_search_and_page = (
            compile_for(database, select(latest.scalar_subquery(), exists(_id_in(table))))
            for table in (queries, pages)
        )
        """id, id in the window before, earliest time, fingerprint"""

        def insert_click(page: Any) -> str:
            own = [bindparam(name, type_=clicks.c[name].type) for name in _OWN]
            inherited = [searches.c[name] for name in _INHERITED.values()]
            source = select(*own, page, *inherited).where(searches.c.id == _number("search"))
            statement = database.insert(clicks).from_select([*_OWN, "page", *_INHERITED], source)
            return compile_for(database, statement.on_conflict_do_nothing())

        self.add_click = insert_click(_id_in(pages).scalar_subquery())
        """`click_row`. Nothing is added unless the search exists."""
        self.add_numbered_click = insert_click(_number("page"))
        """`click_row`, with the page's id for its fingerprint"""


def search_row(search: Search, batch: int, query: int) -> Values:
    return (
        search.id,
        batch,
        search.time,
        search.visitor,
        query,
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


def click_row(click: Click, batch: int, page: int) -> Values:
    return batch, click.time, click.position, page, click.search
