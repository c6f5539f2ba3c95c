"""How derived data can tell that the log has changed."""

from secrets import token_hex

from sqlalchemy import Connection, Table, func, select, update

from goalstore.schema import batches, clicks, meta, searches

# On PostgreSQL an event may commit after others with higher numbers, but not this many.
_LATEST = 10_000


def read_epoch(connection: Connection) -> str:
    return str(connection.scalar(select(meta.c.value).filter_by(name="epoch")))


def renew_epoch(connection: Connection) -> None:
    """Void all that was derived from the events, since some of them are gone."""
    connection.execute(update(meta).filter_by(name="epoch").values(value=token_hex(8)))


def last_seq(connection: Connection, events: Table) -> int:
    """The sequence number of the newest search or click."""
    return connection.scalar(select(func.max(events.c.seq))) or 0


def read_mark(connection: Connection) -> str:
    """A text that changes whenever the visible events do."""
    facts = [read_epoch(connection), connection.scalar(select(func.count(batches.c.finished)))]
    for table in (searches, clicks):
        last = last_seq(connection, table)
        facts += [last, connection.scalar(select(func.count()).where(table.c.seq > last - _LATEST))]
    return " ".join(map(str, facts))
