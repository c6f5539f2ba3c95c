"""Many events at once: written in short transactions, and made visible by one last step."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from sqlalchemy import delete, select, update

from goalstore import schema
from goalstore.database import ROWS_PER_STEP, Database, insert_row
from goalstore.schema import batches, queries, seeds
from goalsuggest.log.deletion import delete_events
from goalsuggest.log.events import Click, Search
from goalsuggest.log.masking import mask
from goalsuggest.log.reading import UNFINISHED
from goalsuggest.log.statements import (
    Statements,
    Values,
    click_row,
    page_row,
    query_row,
    search_row,
)
from goaltext import StorageError

REMEMBERED_TEXTS = 200_000
BUSY = "Another import or prune is running. Try again when it has finished."


class Batch:
    """Call `add` with any number of events at a time. Counts are final once the batch ends."""

    def __init__(self, database: Database, number: int) -> None:
        self.searches = self.clicks = self.seeds = 0
        """How many were new to the log."""
        self._database = database
        self._number = number
        self._sql = Statements(database)
        self._queries = _Texts(database, self._sql.add_query, lambda text: query_row(mask(text)))
        self._pages = _Texts(database, self._sql.add_page, page_row)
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
        texts = list(counts)
        for start in range(0, len(texts), ROWS_PER_STEP):
            some = texts[start : start + ROWS_PER_STEP]
            keys = self._queries.store(some)
            for text in some:
                self._seeds[keys[text]] = max(counts[text], self._seeds.get(keys[text], 0))

    def finish(self, now: int) -> None:
        self._write_searches()
        self._write_clicks()
        raised = self._raised_seeds()
        upsert = self._database.insert(seeds)
        upsert = upsert.on_conflict_do_update(
            index_elements=["query"], set_={"count": upsert.excluded["count"]}
        )
        with self._database.writing() as connection:
            finished = update(batches).where(batches.c.id == self._number).values(finished=now)
            if not connection.execute(finished).rowcount:
                raise StorageError("The import lost its lock, and added nothing. Run it again.")
            if raised:
                connection.execute(upsert, raised)
        self.seeds = len(raised)

    def _raised_seeds(self) -> list[dict[str, int]]:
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
        rows = [search_row(_masked(each), self._number, keys[each.query]) for each in searches]
        self.searches += _write(self._database, self._sql.add_search, rows)

    def _write_clicks(self) -> None:
        clicks, self._clicks = self._clicks, []
        keys = self._pages.store(click.url for click in clicks)
        rows = [click_row(click, self._number, keys[click.url]) for click in clicks]
        self.clicks += _write(self._database, self._sql.add_click, rows)


@contextmanager
def open_batch(
    database: Database, facts: Mapping[str, object], clock: Callable[[], float]
) -> Iterator[Batch]:
    with database.exclusively("batch", BUSY):
        discard_unfinished(database)
        with database.writing() as connection:
            number = insert_row(connection, batches, **facts, started=int(clock()))
        batch = Batch(database, number)
        try:
            yield batch
            batch.finish(int(clock()))
        except Exception:
            with suppress(StorageError):  # then the next batch does it
                discard_unfinished(database)
            raise


def discard_unfinished(database: Database) -> None:
    """Remove what failed or killed imports left. Only the holder of the batch lock may."""
    with database.reading() as connection:
        numbers = connection.scalars(UNFINISHED).all()
    if numbers:
        for table in (schema.clicks, schema.searches):
            delete_events(database, table, table.c.batch.in_(numbers))
        with database.writing() as connection:
            connection.execute(delete(batches).where(batches.c.id.in_(numbers)))


class _Texts:
    """Stores queries or pages ahead of their events, and remembers the common ones."""

    def __init__(self, database: Database, insertion: str, row: Callable[[str], Values]) -> None:
        self._database, self._insertion, self._row = database, insertion, row
        self._fingerprints: dict[str, int] = {}

    def store(self, texts: Iterable[str]) -> Mapping[str, int]:
        """Their fingerprints, among others."""
        if len(self._fingerprints) > REMEMBERED_TEXTS:
            self._fingerprints.clear()
        rows = {text: self._row(text) for text in texts if text not in self._fingerprints}
        _write(self._database, self._insertion, list(rows.values()))
        self._fingerprints.update((text, row[0]) for text, row in rows.items())
        return self._fingerprints


def _masked(search: Search) -> Search:
    """`search` with nothing personal beside its query, which is masked as it is stored."""
    if not (search.scope or search.shown):
        return search
    shown = [(mask(text), kind) for text, kind in search.shown]
    return replace(search, scope=mask(search.scope), shown=shown)


def _write(database: Database, sql: str, rows: list[Values]) -> int:
    if not rows:
        return 0
    with database.writing() as connection:
        return connection.exec_driver_sql(sql, rows).rowcount
