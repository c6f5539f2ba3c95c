"""Adding and deleting many events, in transactions short enough not to hold up live ones.

An import stays invisible until its last step. Each step of a deletion begins a new epoch.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from goalstore import schema
from goalstore.database import ROWS_PER_STEP, Database, batched, insert_row, renew_epoch
from goalstore.schema import batches, pages, queries, seeds
from goalsuggest.log.connection import empty_write_ahead_log
from goalsuggest.log.cursor import last_key, unfinished_batches
from goalsuggest.log.events import Click, Search
from goalsuggest.log.privacy import mask
from goalsuggest.log.writer import (
    Inserts,
    Values,
    click_values,
    page_values,
    query_values,
    search_values,
)
from goaltext import StorageError

REMEMBERED_TEXTS = 200_000
_BUSY = "Another import or prune is running. Try again when it has finished."


class Batch:
    """Call `add` with any number of events at a time. Counts are final once the batch ends."""

    def __init__(self, database: Database, number: int) -> None:
        self.searches = self.clicks = self.seeds = 0
        """How many were new to the log."""
        self._database = database
        self._number = number
        self._inserts = Inserts(database)
        self._queries = _Texts(database, self._inserts.query, lambda text: query_values(mask(text)))
        self._pages = _Texts(database, self._inserts.page, page_values)
        self._searches: list[Search] = []
        self._clicks: list[Click] = []
        self._seeds: dict[int, int] = {}

    def add(self, searches: Iterable[Search] = (), clicks: Iterable[Click] = ()) -> None:
        """Add what the log lacks. A click must come with its search, or after it."""
        for search in searches:
            self._searches.append(search)
            if len(self._searches) >= ROWS_PER_STEP:
                self._write_searches()
        for click in clicks:
            self._clicks.append(click)
            if len(self._clicks) >= ROWS_PER_STEP:
                self._write_searches()
                self._write_clicks()

    def add_seeds(self, counts: Mapping[str, int]) -> None:
        """Add counts of folded queries from elsewhere. A query keeps its highest count."""
        for some in batched(counts):
            keys = self._queries.store(some)
            for text in some:
                self._seeds[keys[text]] = max(counts[text], self._seeds.get(keys[text], 0))

    def finish(self, now: int) -> None:
        self._write_searches()
        self._write_clicks()
        higher = self._higher_seeds()
        upsert = self._database.insert(seeds)
        upsert = upsert.on_conflict_do_update(
            index_elements=["query"], set_={"count": upsert.excluded["count"]}
        )
        with self._database.writing() as connection:
            finished = update(batches).where(batches.c.id == self._number).values(finished=now)
            if not connection.execute(finished).rowcount:
                raise StorageError("The import lost its lock, and added nothing. Run it again.")
            if higher:
                connection.execute(upsert, higher)
        self.seeds = len(higher)

    def _higher_seeds(self) -> list[dict[str, int]]:
        if not self._seeds:
            return []
        stored = select(queries.c.id, queries.c.fingerprint, seeds.c["count"])
        with self._database.reading() as connection:
            rows = connection.execute(stored.outerjoin(seeds, seeds.c.query == queries.c.id))
            return [
                {"query": query, "count": self._seeds[key]}
                for query, key, count in rows
                if self._seeds.get(key, 0) > (count or 0)
            ]

    def _write_searches(self) -> None:
        searches, self._searches = self._searches, []
        keys = self._queries.store(search.query for search in searches)
        rows = [search_values(_masked(each), self._number, keys[each.query]) for each in searches]
        self.searches += _write(self._database, self._inserts.search, rows)

    def _write_clicks(self) -> None:
        clicks, self._clicks = self._clicks, []
        keys = self._pages.store(click.url for click in clicks)
        rows = [click_values(click, self._number, keys[click.url]) for click in clicks]
        self.clicks += _write(self._database, self._inserts.click, rows)


@contextmanager
def open_batch(
    database: Database, facts: Mapping[str, object], clock: Callable[[], float]
) -> Iterator[Batch]:
    with database.exclusively("batch", _BUSY):
        _discard_unfinished(database)
        with database.writing() as connection:
            number = insert_row(connection, batches, **facts, started=int(clock()))
        batch = Batch(database, number)
        try:
            yield batch
            batch.finish(int(clock()))
        except Exception:
            with suppress(StorageError):  # if this fails, the next batch discards it
                _discard_unfinished(database)
            raise


class Pruned(NamedTuple):
    searches: int
    clicks: int


def prune(database: Database, before: float) -> Pruned:
    searches, clicks = schema.searches, schema.clicks
    with database.exclusively("batch", _BUSY):
        _discard_unfinished(database)
        # Clicks first: a prune that is cut short leaves none without its search.
        clicked = _delete_events(database, clicks, clicks.c.searched < before)
        searched = _delete_events(database, searches, searches.c.time < before)
        not_seed = queries.c.id.not_in(select(seeds.c.query))
        _delete_unused(database, queries, searches, "query", not_seed)
        _delete_unused(database, pages, clicks, "page")
    if database.file:
        empty_write_ahead_log(database)
    return Pruned(searched, clicked)


def _discard_unfinished(database: Database) -> None:
    """Remove what failed or killed imports left. Only the holder of the batch lock may."""
    with database.reading() as connection:
        numbers = unfinished_batches(connection)
    if numbers:
        for table in (schema.clicks, schema.searches):
            _delete_events(database, table, table.c.batch.in_(numbers))
        with database.writing() as connection:
            connection.execute(delete(batches).where(batches.c.id.in_(numbers)))


class _Texts:
    """Stores queries or pages ahead of their events, and remembers the common ones."""

    def __init__(self, database: Database, insertion: str, row: Callable[[str], Values]) -> None:
        self._database, self._insertion, self._row = database, insertion, row
        self._fingerprints: dict[str, int] = {}

    def store(self, texts: Iterable[str]) -> Mapping[str, int]:
        """Store the new ones. The result has the fingerprint of each, and of earlier texts."""
        if len(self._fingerprints) > REMEMBERED_TEXTS:
            self._fingerprints.clear()
        rows = {text: self._row(text) for text in texts if text not in self._fingerprints}
        _write(self._database, self._insertion, list(rows.values()))
        self._fingerprints.update((text, row["fingerprint"]) for text, row in rows.items())
        return self._fingerprints


def _masked(search: Search) -> Search:
    """Masks the scope and the suggestions shown. The query is masked where it is stored."""
    if not (search.scope or search.shown):
        return search
    shown = [(mask(text), kind) for text, kind in search.shown]
    return replace(search, scope=mask(search.scope), shown=shown)


def _write(database: Database, insertion: str, rows: list[Values]) -> int:
    if not rows:
        return 0
    with database.writing() as connection:
        return connection.exec_driver_sql(insertion, rows).rowcount


def _delete_events(database: Database, table: Table, condition: ColumnElement[bool]) -> int:
    deleted = last = 0
    while True:
        # Finding the rows may be slow, so it is done without the write lock.
        wanted = select(table.c.seq).where(condition, table.c.seq > last).order_by(table.c.seq)
        with database.reading() as connection:
            found = connection.scalars(wanted.limit(ROWS_PER_STEP)).all()
        if not found:
            return deleted
        with _deletion_step(database) as connection:
            connection.execute(delete(table).where(table.c.seq.in_(found)))
        deleted, last = deleted + len(found), found[-1]


def _delete_unused(
    database: Database, texts: Table, events: Table, column: str, *conditions: ColumnElement[bool]
) -> None:
    """Delete the queries or URLs that no event names any more."""
    with database.reading() as connection:
        # On PostgreSQL the last few events may not have committed in order.
        settled = last_key(connection, events) - ROWS_PER_STEP
        unused = select(texts.c.id).where(*conditions).except_(select(events.c[column]))
        found = connection.scalars(unused).all()
    used_since = select(events.c[column]).where(events.c.seq > settled)
    for some in batched(found):
        chosen = texts.c.id.in_(some)
        with _deletion_step(database) as connection:
            if not database.file:
                connection.exec_driver_sql(f"LOCK TABLE {events.name} IN SHARE MODE")
            connection.execute(delete(texts).where(chosen, texts.c.id.not_in(used_since)))


@contextmanager
def _deletion_step(database: Database) -> Iterator[Connection]:
    with database.writing() as connection:
        yield connection
        renew_epoch(connection)
    time.sleep(0.002)  # let live events take the write lock
