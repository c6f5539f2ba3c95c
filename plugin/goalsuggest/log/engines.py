"""How each of the two databases is opened, and how each fails."""

import selectors
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InvalidatePoolError

from goaltext import InputError

LOCK_SECONDS = 10
ANSWER_SECONDS = 2

# A server that has vanished is noticed in seconds, not after TCP's quarter of an hour.
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": str(ANSWER_SECONDS),
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
}


def open_engine(url: str) -> Engine:
    """An engine for `url`, which has not connected yet."""
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = URL.create("unknown")
    if address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
        return _sqlite(Path(str(address.database)).absolute())
    if address.drivername in ("postgresql", "postgres", "postgresql+psycopg"):
        return _postgresql(address)
    raise InputError("The database URL must be sqlite:///FILE or postgresql://USER@HOST/DATABASE.")


def is_outage(engine: Engine, error: BaseException) -> bool:
    """Whether the driver's `error` is one that an operator can mend, and not a bug."""
    if isinstance(error, sqlite3.Error):
        # Plain SQLITE_ERROR is a mistake in a statement.
        kind = type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError)
        return kind and getattr(error, "sqlite_errorname", "") != "SQLITE_ERROR"
    if isinstance(error, OSError):
        file = Path(str(engine.url.database))
        return engine.name == "sqlite" and file.is_relative_to(error.filename or "?")
    # A read-only standby, a transaction left idle and missing privileges have other classes.
    refused = getattr(error, "sqlstate", None) in ("25006", "25P03", "42501")
    driver = engine.dialect.loaded_dbapi
    return refused or isinstance(error, driver.OperationalError | driver.InterfaceError)


def _sqlite(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": LOCK_SECONDS, "isolation_level": "IMMEDIATE"},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "do_connect")
    def create_privately(*_: object) -> None:
        # Closing any handle on a live file would drop this process's locks on it.
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # In WAL mode this loses nothing to a crash, and at most the last moments to a power cut.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")

    return engine


def _postgresql(address: URL) -> Engine:
    try:
        engine = create_engine(
            address.set(drivername="postgresql+psycopg"),
            connect_args={k: v for k, v in _POSTGRESQL_DEFAULTS.items() if k not in address.query},
            max_overflow=-1,
            hide_parameters=True,
        )
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs psycopg. Install Goalsearch with its `postgresql` extra."
        ) from error
    event.listen(engine, "checkout", _ping)
    return engine


def _ping(connection: Any, *_: object) -> None:
    """Replace dead connections. SQLAlchemy's own ping waits for ever on a server that hangs."""
    wire = connection.pgconn
    with suppress(connection.OperationalError), selectors.DefaultSelector() as selector:
        wire.send_query(b"")
        selector.register(wire.socket, selectors.EVENT_READ)
        if selector.select(ANSWER_SECONDS):
            results = list(iter(wire.get_result, None))
            if not any(result.error_message for result in results):
                return
    raise InvalidatePoolError
