"""How far the log can be read by sequence number without missing an event that commits late."""

import time

from sqlalchemy import text

from goalstore.database import Database
from goalstore.schema import clicks, searches
from goalsuggest.log.cursor import last_key
from goaltext import StorageError

PATIENCE_SECONDS = 30

# A writer holds this lock from before it draws a number until its rows are visible.
_WRITERS = text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE mode = 'RowExclusiveLock'
      AND relation IN ('searches'::regclass, 'clicks'::regclass)
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
""")


def settled_seqs(database: Database) -> tuple[int, int]:
    """The numbers of the last search and click, once no lower number can still appear."""
    with database.reading() as connection:
        seqs = last_key(connection, searches), last_key(connection, clicks)
    if not database.file:  # SQLite has one writer at a time
        _await_writers(database)
    return seqs


def _await_writers(database: Database) -> None:
    """Wait for the transactions that are writing events now. Later ones are not held up."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    writers = _writers(database)
    while writers:
        if time.monotonic() > deadline:
            raise StorageError(
                f"{database} has had a write to the log open for over {PATIENCE_SECONDS} s. "
                "Look for an idle transaction in pg_stat_activity."
            )
        time.sleep(0.01)
        writers &= _writers(database)


def _writers(database: Database) -> set[str]:
    with database.reading() as connection:
        return set(connection.scalars(_WRITERS))
