"""Connections and transactions on SQLite or PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import cast

from filelock import FileLock, Timeout
from sqlalchemy import Connection, MetaData, QueuePool, Table, event, func, inspect, select
from sqlalchemy.dialects import postgresql, sqlite

from goalsuggest.log.background import BackgroundThread
from goalsuggest.log.engines import LOCK_SECONDS, is_outage, open_engine
from goalsuggest.log.fingerprints import fingerprint
from goalsuggest.log.forks import before_forks, no_forks
from goalsuggest.log.schema import FORMAT, meta, metadata
from goaltext import StorageError
from goaltext.errors import other_format

# A transaction of this many rows holds up live events for some 10 ms.
ROWS_PER_STEP = 2000
PROBE_SECONDS = 1


class Database:
    """Nothing connects until it must, so an app can start while its database is down."""

    def __init__(self, url: str, folder: Path | None = None) -> None:
        self.engine = open_engine(url)
        self.url = self.engine.url.render_as_string(hide_password=False)
        self.folder = Path(folder or self._default_folder()).absolute()
        """Where this machine keeps what it derives from the database."""
        self._created: set[MetaData] = set()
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
        self.create()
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
        self.create()
        with self.translating(), self._transaction(lock) as connection:
            yield connection

    @contextmanager
    def exclusively(self, name: str, refusal: str) -> Iterator[None]:
        """Be the only process at some long task. The lock ends with the process that holds it."""
        self.create()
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

    def create(self, schema: MetaData = metadata) -> None:
        """Check the format and create missing tables, once. Any number of workers may race."""
        if schema not in self._created:
            with self.translating():
                if self._lacks_tables(metadata, schema):
                    self._create_tables(metadata, schema)
            self._created.add(schema)

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the failures that an operator can mend into StorageError. Bugs pass through."""
        try:
            yield
        except Exception as error:
            cause = getattr(error, "orig", error)
            if not is_outage(self.engine, cause):
                raise
            reason = str(cause).partition("\n")[0].rstrip(".")
            raise StorageError(f"{self} cannot be used: {reason}.") from error

    def problem(self) -> str | None:
        """Why the database cannot be read now, if it cannot. A server gets little time to say."""
        try:
            self.create()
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
            connection.execute(select(meta)).all()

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

    def _lacks_tables(self, *schemas: MetaData) -> bool:
        with self.engine.connect() as connection:
            present = set(inspect(connection).get_table_names())
            if meta.name in present:
                self._check_format(connection)
            elif foreign := sorted(present.intersection(metadata.tables)):
                raise StorageError(
                    f"{self} has a table `{foreign[0]}` that is not ours. Give the log a database "
                    "of its own."
                )
        return any(not present.issuperset(schema.tables) for schema in schemas)

    def _check_format(self, connection: Connection) -> None:
        found = connection.scalar(select(meta.c.value).where(meta.c.name == "format"))
        if found != str(FORMAT):
            raise StorageError(other_format(self, found, FORMAT))

    def _create_tables(self, *schemas: MetaData) -> None:
        if self.file:
            # SQLite does not wait for a rival when it changes the journal mode.
            lock = FileLock(f"{self.file}-create.lock", timeout=LOCK_SECONDS)
            with lock, self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        facts = [{"name": "format", "value": str(FORMAT)}, {"name": "epoch", "value": token_hex(8)}]
        with self._transaction("create") as connection:
            for schema in schemas:
                schema.create_all(connection)
            connection.execute(self.insert(meta).on_conflict_do_nothing(), facts)

    def __str__(self) -> str:
        """The database's name for messages, without its password."""
        url = self.engine.url
        return f"The database {self.file or url.set(drivername='postgresql', query={})}"


def insert_row(connection: Connection, table: Table, **values: object) -> int:
    """Add a row and return its serial number. SQLite before 3.35 has no RETURNING."""
    key = connection.execute(table.insert().values(values)).inserted_primary_key
    assert key is not None
    return int(key[0])


def _await_fork(*_: object) -> None:
    with no_forks:
        pass
