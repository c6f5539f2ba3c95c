"""Which events are visible, and how derived data can tell what has changed since it was made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, FromClause, Table, func, select

from goalstore.schema import batches, clicks, meta, pages, queries, searches

# On PostgreSQL rows can commit out of order. A writer times out long before it is this far behind.
LATE_COMMIT_ROWS = 500_000

_TABLES = (searches, clicks, queries, pages, batches)
_UNFINISHED = select(batches.c.id).where(batches.c.finished.is_(None))


@dataclass(frozen=True)
class Cursor:
    """A position in the log. Two cursors are equal if no event came or went between them."""

    epoch: str = ""
    """Changes whenever events are deleted."""
    last: Mapping[str, int] = field(default_factory=dict)
    """The key of each table's last row, by the table's name."""
    recent_rows: Mapping[str, int] = field(default_factory=dict)
    """The number of rows within the lookback of that key. A late commit raises it."""
    importing: bool = False
    """Whether an import is unfinished. Its rows will turn visible behind this position."""

    @classmethod
    def at_end(cls, connection: Connection, lookback: int = LATE_COMMIT_ROWS) -> "Cursor":
        """The position after the last row. Late commits are noticed within `lookback` rows."""
        last = {table.name: last_key(connection, table) for table in _TABLES}
        importing = connection.scalar(_UNFINISHED) is not None
        return cls(
            read_epoch(connection), last, _recent_rows(connection, last, lookback), importing
        )

    def is_valid(self, connection: Connection) -> bool:
        """Whether the log has only grown at its end since, so that reading can go on from here."""
        return (
            not self.importing
            and self.epoch == read_epoch(connection)
            and self.recent_rows == _recent_rows(connection, self.last, LATE_COMMIT_ROWS)
        )


def visible(events: FromClause) -> ColumnElement[bool]:
    """The condition that leaves out the searches or clicks of unfinished imports."""
    return events.c.batch.not_in(_UNFINISHED)


def unfinished_batches(connection: Connection) -> list[int]:
    return list(connection.scalars(_UNFINISHED))


def read_epoch(connection: Connection) -> str:
    return str(connection.scalar(select(meta.c.value).filter_by(name="epoch")))


def key_of(table: Table) -> ColumnElement[int]:
    """The column that numbers a table's rows in the order of their insertion."""
    return next(iter(table.primary_key))


def last_key(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.max(key_of(table)))) or 0


def _recent_rows(connection: Connection, last: Mapping[str, int], lookback: int) -> dict[str, int]:
    def count(table: Table) -> int:
        recent = key_of(table).between(last[table.name] - lookback, last[table.name])
        return connection.scalar(select(func.count()).where(recent)) or 0

    return {table.name: count(table) for table in _TABLES if table.name in last}
