"""Each worker's cached copy of what the operator has set: the rules and the running experiment.

A worker trusts its copy for TRUSTED_SECONDS, and a change waits that long before it returns. So
the next request sees the change in every worker, and most requests do not touch the database.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from sqlalchemy import Connection, Row, func, select

from goalstore.database import Database
from goalstore.refreshing import Refresher
from goalstore.schema import experiments, rules

TRUSTED_SECONDS = 0.25
PATIENCE_SECONDS = 0.25

RUNNING = select(experiments).where(experiments.c.stopped.is_(None)).order_by(experiments.c.id)

# Rules are only added and removed, and no id is used twice, so any change moves these numbers.
_REVISION = select(
    func.count(),
    func.sum(rules.c.id),
    RUNNING.with_only_columns(experiments.c.id).limit(1).scalar_subquery(),
)


class ControlState(NamedTuple):
    revision: object
    rules: Sequence[Row[Any]]
    experiment: Row[Any] | None


class Controls:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._copy: ControlState | None = None
        self._refresher = Refresher(self._refresh)
        self._refresher.run()

    def current(self) -> ControlState | None:
        """The latest copy, or None if the database has never answered. Never raises."""
        self._refresher.require(TRUSTED_SECONDS, PATIENCE_SECONDS)
        return self._copy

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        """A transaction whose changes hold in every worker by the time that it is left."""
        with self._database.writing("controls") as connection:
            yield connection
        time.sleep(TRUSTED_SECONDS)
        self._refresher.run()

    def _refresh(self) -> None:
        with self._database.reading() as connection:
            revision = connection.execute(_REVISION).one()
            if self._copy is None or self._copy.revision != revision:
                found = connection.execute(select(rules).order_by(rules.c.id)).all()
                self._copy = ControlState(revision, found, connection.execute(RUNNING).first())


_shared: WeakValueDictionary[Database, Controls] = WeakValueDictionary()


def controls_of(database: Database) -> Controls:
    """One copy for each database, so that rules and experiments share one check."""
    return _shared.get(database) or _shared.setdefault(database, Controls(database))
