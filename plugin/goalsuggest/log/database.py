"""Connections and transactions on SQLite or PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, create_engine

from goalsuggest.log.schema import metadata


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self.engine = create_engine(url)
        metadata.create_all(self.engine)

    @property
    def file(self) -> Path | None:
        """The SQLite file, or None where the database is a server."""
        name = self.engine.url.database
        return Path(name) if name and self.engine.dialect.name == "sqlite" else None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the database throughout."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that may write. Keep it short: on SQLite, all other writers wait."""
        with self.engine.begin() as connection:
            yield connection
