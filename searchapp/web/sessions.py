"""The admin's sessions and recent wrong passwords, where every worker and node sees them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from secrets import token_hex

from sqlalchemy import Connection, delete, select

from goalstore.schema import admin_guesses as guesses
from goalstore.schema import admin_sessions as sessions
from goalsuggest.log import Database

SESSION_SECONDS = 12 * 3600
GUESSES, GUESS_SECONDS = 5, 300


class Sessions:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock

    def count_guess(self, client: str) -> float:
        """Count a password before it is checked. Returns the seconds to wait, or 0 to go on."""
        now = self._clock()
        first = self._database.insert(guesses).values(
            client=client, made=1, expires=now + GUESS_SECONDS
        )
        with self._writing() as connection:
            row = connection.execute(select(guesses).filter_by(client=client)).first()
            if row and row.made >= GUESSES:
                return float(row.expires - now)
            connection.execute(
                first.on_conflict_do_update(
                    index_elements=[guesses.c.client], set_={"made": guesses.c.made + 1}
                )
            )
        return 0

    def begin(self, client: str) -> str:
        """A new session for a client that gave the right password."""
        session, expires = token_hex(16), self._clock() + SESSION_SECONDS
        with self._writing() as connection:
            connection.execute(delete(guesses).filter_by(client=client))
            connection.execute(sessions.insert().values(id=session, expires=expires))
        return session

    def is_open(self, session: str) -> bool:
        with self._database.reading() as connection:
            expires = connection.scalar(select(sessions.c.expires).filter_by(id=session))
        return expires is not None and self._clock() < expires

    def end(self, session: str) -> None:
        with self._writing() as connection:
            connection.execute(delete(sessions).filter_by(id=session))

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._database.writing("admin") as connection:
            for table in (sessions, guesses):
                connection.execute(delete(table).where(table.c.expires <= self._clock()))
            yield connection
