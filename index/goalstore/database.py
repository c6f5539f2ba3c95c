"""Connections and transactions on SQLite or PostgreSQL, and how each of the two fails."""

import logging
import re
import selectors
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    ClauseElement,
    Connection,
    Engine,
    QueuePool,
    Table,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, InvalidatePoolError

from goalstore import schema
from goalstore.threads import BackgroundThread, before_forks, no_forks
from goaltext import InputError, StorageError, fingerprint
from goaltext.errors import other_format

# A transaction of this many rows holds up live events for some 10 ms.
ROWS_PER_STEP = 2000
PROBE_SECONDS = 1
MIGRATION_SECONDS = 60
LOCK_SECONDS = 10
ANSWER_SECONDS = 2

# A server that has vanished is noticed in seconds, not after TCP's quarter of an hour.
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": str(ANSWER_SECONDS),
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
}

T = TypeVar("T")
logger = logging.getLogger("goalstore")


class Database:
    """Nothing connects until it must, so an app can start while its database is down."""

    def __init__(self, url: str, folder: Path | None = None) -> None:
        self.engine = _open_engine(url)
        self.url = self.engine.url.render_as_string(hide_password=False)
        self.folder = Path(folder or self._default_folder()).absolute()
        """Where this machine keeps what it derives from the database."""
        self._prepared = False
        event.listen(self.engine, "do_connect", _await_fork)
        before_forks(self, Database._close_for_fork)

    @property
    def file(self) -> Path | None:
        """The SQLite file, or None where the database is a server."""
        url = self.engine.url
        return Path(str(url.database)) if url.drivername == "sqlite" else None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database throughout."""
        self.prepare()
        with self.translating(), self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self, lock: str | None = None) -> Iterator[Connection]:
        """A transaction that may write. Keep it short: on SQLite, all other writers wait.

        On PostgreSQL only those that name the same `lock` do.
        """
        self.prepare()
        with self.translating(), self._transaction(lock) as connection:
            yield connection

    @contextmanager
    def exclusively(self, name: str, refusal: str) -> Iterator[None]:
        """Be the only process at some long task. The lock ends with the process that holds it."""
        self.prepare()
        with self.translating(), self.engine.connect() as connection:
            if self.file:
                try:
                    held = FileLock(f"{self.file}-{name}.lock").acquire(blocking=False)
                except Timeout:
                    raise StorageError(refusal) from None
                with held:
                    yield
            elif connection.scalar(select(func.pg_try_advisory_xact_lock(fingerprint(name)))):
                yield
            else:
                raise StorageError(refusal)

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.file else postgresql.insert(table)

    def compile(self, statement: ClauseElement) -> str:
        """SQL with named parameters, for `exec_driver_sql`. It halves the cost of an insert."""
        dialect = sqlite.dialect(paramstyle="named") if self.file else self.engine.dialect
        return str(statement.compile(dialect=dialect))

    def prepare(self) -> None:
        """Create or upgrade the tables, unless they are current. Any number of workers may race."""
        if self._prepared:
            return
        with self.translating():
            with self.engine.connect() as connection:
                revision = self._revision(connection)
            if revision != schema.REVISION:
                self._migrate()
        self._prepared = True

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the failures that an operator can mend into StorageError. Bugs pass through."""
        try:
            yield
        except Exception as error:
            cause = getattr(error, "orig", error)
            if not _is_outage(self.engine, cause):
                raise
            reason = str(cause).partition("\n")[0].rstrip(".")
            raise StorageError(f"{self} cannot be used: {reason}.") from error

    def problem(self) -> str | None:
        """Why the database cannot be read now, if it cannot. A server gets little time to say."""
        try:
            self.prepare()
            BackgroundThread().submit(self._probe).result(None if self.file else PROBE_SECONDS)
        except StorageError as error:
            return str(error)
        except TimeoutError:
            return f"{self} does not answer within the timeout of {PROBE_SECONDS} s."
        return None

    def close(self) -> None:
        """Close idle connections. The database opens new ones if it is used again."""
        self.engine.dispose()

    def _probe(self) -> None:
        with self.reading() as connection:
            connection.execute(select(schema.meta)).all()

    def _close_for_fork(self) -> None:
        # A child that inherits an open SQLite file believes that it holds the parent's locks.
        deadline = time.monotonic() + 1
        while cast(QueuePool, self.engine.pool).checkedout() and time.monotonic() < deadline:
            time.sleep(0.001)
        self.close()

    def _default_folder(self) -> Path:
        if self.file:
            return self.file.with_name(f"{self.file.stem}-derived")
        return Path.home() / ".cache" / "goalsuggest" / f"{fingerprint(str(self.engine.url)):x}"

    @contextmanager
    def _transaction(self, lock: str | None) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif lock:
                connection.execute(select(func.pg_advisory_xact_lock(fingerprint(lock))))
            yield connection

    def _revision(self, connection: Connection) -> str | None:
        """The revision of the tables, or None if there are none yet."""
        present = set(inspect(connection).get_table_names())
        if schema.version.name in present:
            found = str(connection.scalar(select(schema.version)))
            if not (found.isdecimal() and int(found) <= int(schema.REVISION)):
                raise StorageError(other_format(self, found, int(schema.REVISION)))
            return found
        if present >= {"meta", "searches", "clicks"}:
            return "1"  # release 0.1.0 had no version table
        if foreign := sorted(present.intersection(schema.metadata.tables)):
            raise StorageError(
                f"{self} has a table `{foreign[0]}` that is not ours. Give the log a database "
                "of its own."
            )
        return None

    def _migrate(self) -> None:
        """In one transaction, so that a kill leaves the database as it was."""
        with self._setting_up(), self._transaction("migrate") as connection:
            revision = self._revision(connection)  # another worker may have been first
            if revision is None:
                schema.metadata.create_all(connection)
                connection.execute(schema.version.insert().values(version_num=schema.REVISION))
                connection.execute(schema.meta.insert().values(name="epoch", value=token_hex(8)))
            elif revision != schema.REVISION:
                from goalstore.migrations import upgrade  # Alembic is slow to import

                logger.warning("%s is being upgraded to format %s.", self, schema.REVISION)
                upgrade(connection)

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        """Put SQLite in WAL mode. For that it does not wait for a rival, hence the file lock."""
        if not self.file:
            yield
            return
        try:
            held = FileLock(f"{self.file}-create.lock").acquire(timeout=MIGRATION_SECONDS)
        except Timeout:
            raise StorageError(f"{self} is being upgraded. Try again later.") from None
        with held:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            yield

    def __str__(self) -> str:
        """The database's name for messages, without its password."""
        url = self.engine.url
        server = url.set(drivername="postgresql", query={})
        hosts = f" on {url.query['host']}" if "host" in url.query else ""
        return f"The database {self.file or server}{hosts}"


def batched(items: Iterable[T], size: int = ROWS_PER_STEP) -> Iterator[list[T]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def insert_row(connection: Connection, table: Table, **values: object) -> int:
    """Add a row and return its serial number. SQLite before 3.35 has no RETURNING."""
    key = connection.execute(table.insert().values(values)).inserted_primary_key
    assert key is not None
    return int(key[0])


def renew_epoch(connection: Connection) -> None:
    """Invalidate all that was derived from the events, since some of them are gone."""
    connection.execute(schema.meta.update().filter_by(name="epoch").values(value=token_hex(8)))


def _await_fork(*_: object) -> None:
    with no_forks:
        pass


def _open_engine(url: str) -> Engine:
    """An engine for `url`, which has not connected yet."""
    try:
        address = make_url(_hosts_as_parameters(url))
    except (ArgumentError, ValueError):
        address = URL.create("unknown")
    if address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
        return _sqlite(Path(str(address.database)).absolute())
    if address.drivername in ("postgresql", "postgres", "postgresql+psycopg"):
        return _postgresql(address)
    raise InputError("The database URL must be sqlite:///FILE or postgresql://USER@HOST/DATABASE.")


def _hosts_as_parameters(url: str) -> str:
    """libpq's failover form, `db1:5432,db2:5432/name`, as SQLAlchemy wants it written."""
    found = re.fullmatch(r"(postgres[\w+]*://(?:[^/]*@)?)([^/?@]*,[^/?@]*)([^?]*)\??(.*)", url)
    if not found:
        return url
    start, servers, name, query = found.groups()
    parts = [urlsplit(f"//{server}") for server in servers.split(",")]
    hosts = ",".join(part.hostname or "" for part in parts)
    ports = ",".join(str(part.port or 5432) for part in parts)
    # Left to itself, libpq settles for a standby, which takes no writes.
    primary = "" if "target_session_attrs=" in query else "&target_session_attrs=read-write"
    return f"{start}{name or '/'}?host={hosts}&port={ports}{primary}&{query}"


def _is_outage(engine: Engine, error: BaseException) -> bool:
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
