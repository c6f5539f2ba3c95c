"""What the operator has set, rules and the running experiment, as each worker's own copy.

A worker trusts its copy for a moment, and a change waits that moment out before it is reported
as done. So the next request sees it in every worker, and a busy worker only reads the clock.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    Integer,
    MetaData,
    Row,
    Table,
    Text,
    func,
    select,
)

from goalsuggest.log.database import Database
from goaltext import StorageError

TRUSTED_SECONDS = 0.25
PATIENCE_SECONDS = 0.25

metadata = MetaData()

rules = Table(
    "rules",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("phrase", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("ends", BigInteger),
    sqlite_autoincrement=True,
)

experiments = Table(
    "experiments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("shares", JSON, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("stopped", BigInteger),
    sqlite_autoincrement=True,
)

RUNNING = select(experiments).where(experiments.c.stopped.is_(None)).order_by(experiments.c.id)

# Rules are only added and removed, and no id is used twice, so any change moves these numbers.
_REVISION = select(
    func.count(),
    func.sum(rules.c.id),
    RUNNING.with_only_columns(experiments.c.id).limit(1).scalar_subquery(),
)


class Copy(NamedTuple):
    revision: object
    rules: Sequence[Row[Any]]
    experiment: Row[Any] | None


class Controls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._copy: Copy | None = None
        self._checked = self._check_began = 0.0
        self._hanging = False
        self._checker = threading.Thread()
        self._check()

    def current(self) -> Copy | None:
        """The latest copy, or None if the database has never answered. Never raises."""
        age = time.monotonic() - self._checked
        if age > TRUSTED_SECONDS / 2:
            checker = self._checker if self._checker.is_alive() else self._begin_check()
            if age > TRUSTED_SECONDS and not self._hanging:
                checker.join(max(0, self._check_began + PATIENCE_SECONDS - time.monotonic()))
        return self._copy

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """A transaction whose changes hold in every worker by the time that it is left."""
        with self._database.writing("controls") as connection:
            yield connection
        time.sleep(TRUSTED_SECONDS)
        self._check()

    def _begin_check(self) -> threading.Thread:
        # In a thread, so that a request can walk away from a database that does not answer.
        checker = threading.Thread(target=self._check, name="goalsuggest-controls", daemon=True)
        self._check_began = time.monotonic()
        checker.start()
        self._checker = checker
        return checker

    def _check(self) -> None:
        began = time.monotonic()
        try:
            self._copy = self._read()
        except StorageError:
            self._hanging = time.monotonic() - began > PATIENCE_SECONDS
        else:
            self._hanging = False
        self._checked = began

    def _read(self) -> Copy:
        if self._copy is None:
            self._database.create(metadata)
        with self._database.reading() as connection:
            revision = connection.execute(_REVISION).one()
            if self._copy and self._copy.revision == revision:
                return self._copy
            found = connection.execute(select(rules).order_by(rules.c.id)).all()
            return Copy(revision, found, connection.execute(RUNNING).first())


_shared: WeakValueDictionary[Database, Controls] = WeakValueDictionary()


def controls_of(database: Database) -> Controls:
    """One copy for each database, so that rules and experiments share one check."""
    return _shared.get(database) or _shared.setdefault(database, Controls(database))
