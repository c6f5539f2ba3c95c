"""Deleting events in short transactions, each under a new epoch so that derived data follows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, Table, delete, select

from goalstore.database import ROWS_PER_STEP, Database
from goalstore.schema import clicks, pages, queries, searches, seeds
from goalsuggest.log.marks import last_seq, renew_epoch


def delete_events(database: Database, table: Table, condition: ColumnElement[bool]) -> int:
    deleted = last = 0
    while True:
        # Finding the rows may be slow, so it is done without the write lock.
        wanted = select(table.c.seq).where(condition, table.c.seq > last).order_by(table.c.seq)
        with database.reading() as connection:
            found = connection.scalars(wanted.limit(ROWS_PER_STEP)).all()
        if not found:
            return deleted
        with _step(database) as connection:
            connection.execute(delete(table).where(table.c.seq.in_(found)))
        deleted, last = deleted + len(found), found[-1]


def delete_unused_texts(database: Database) -> None:
    """Forget the queries and URLs that no event names any more."""
    _delete_unused(database, queries, searches, "query", queries.c.id.not_in(select(seeds.c.query)))
    _delete_unused(database, pages, clicks, "page")


def _delete_unused(
    database: Database, texts: Table, events: Table, column: str, *conditions: ColumnElement[bool]
) -> None:
    with database.reading() as connection:
        # On PostgreSQL the last few events may not have committed in order.
        settled = last_seq(connection, events) - ROWS_PER_STEP
        unused = select(texts.c.id).where(*conditions).except_(select(events.c[column]))
        found = connection.scalars(unused).all()
    used_since = select(events.c[column]).where(events.c.seq > settled)
    for start in range(0, len(found), ROWS_PER_STEP):
        chosen = texts.c.id.in_(found[start : start + ROWS_PER_STEP])
        with _step(database) as connection:
            if not database.file:
                connection.exec_driver_sql(f"LOCK TABLE {events.name} IN SHARE MODE")
            connection.execute(delete(texts).where(chosen, texts.c.id.not_in(used_since)))


@contextmanager
def _step(database: Database) -> Iterator[Connection]:
    with database.writing() as connection:
        yield connection
        renew_epoch(connection)
    time.sleep(0.002)  # live events get their turn
