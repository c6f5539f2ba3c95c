"""Copying what an installation cannot derive between stores: for a backup, or a move to servers."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, Table, delete, func, insert, select

from goalindex import Page, SearchIndex
from goalstore import schema
from goalstore.database import renew_epoch
from goalstore.files import Progress
from goalsuggest.log import Database
from goaltext import InputError, StorageError
from searchapp.installation import Installation

Counts = Mapping[str, int]

ROWS_PER_STEP = 5000

# Prefixes of the tables that are not copied: a database's own state, and derived data.
_LOCAL = ("goalsearch_version", "meta", "runs", "jobs", "admin_", "snapshot_", "report_")
_TABLES = [table for table in schema.metadata.sorted_tables if not table.name.startswith(_LOCAL)]


def holds_data(database: Database) -> bool:
    """Whether it has rows besides the keys, which every start creates."""
    with database.reading() as connection:
        tables = (table for table in _TABLES if table is not schema.keys)
        return any(connection.execute(select(table).limit(1)).first() for table in tables)


def copy_tables(
    source: Database, target: Database, progress: Progress, *, visitor_key: bool = True
) -> Counts:
    """Replace `target` by a consistent copy of `source`, all or nothing. Returns rows by table."""
    wanted = {table: select(table) for table in _TABLES}
    if not visitor_key:
        wanted[schema.keys] = wanted[schema.keys].where(schema.keys.c.name != "visitor")
    with source.reading() as reader, target.writing() as writer:
        for table in reversed(_TABLES):
            writer.execute(delete(table))
        counts = {
            table.name: _copy_rows(reader, rows, writer, table, progress)
            for table, rows in wanted.items()
        }
        renew_epoch(writer)
    return counts


def copy_pages(pages: Iterable[Page], target: SearchIndex, progress: Progress) -> int:
    """Make `target` hold just these pages, and say how many they are."""
    urls: set[str] = set()

    def noted() -> Iterator[Page]:
        for page in pages:
            urls.add(page.url)
            progress(1)
            yield page

    target.add(noted())
    if target.count() > len(urls):
        target.remove([page.url for page in target.pages() if page.url not in urls])
    _check("pages", len(urls), target.count())
    return len(urls)


def _copy_rows(
    reader: Connection, rows: Select[Any], writer: Connection, table: Table, progress: Progress
) -> int:
    names = table.c.keys()
    for step in reader.execute(rows.execution_options(yield_per=ROWS_PER_STEP)).partitions():
        writer.execute(insert(table), [dict(zip(names, row, strict=True)) for row in step])
        progress(len(step))
    expected = reader.execute(select(func.count()).select_from(rows.subquery())).scalar_one()
    found = writer.execute(select(func.count()).select_from(table)).scalar_one()
    _check(f"rows of {table.name}", expected, found)
    _advance_sequence(writer, table)
    return found


def _advance_sequence(writer: Connection, table: Table) -> None:
    """PostgreSQL does not advance a sequence past ids that are inserted explicitly."""
    serial = table.autoincrement_column
    if serial is not None and writer.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        writer.execute(select(func.setval(sequence, func.max(serial))))


def _check(what: str, expected: int, found: int) -> None:
    if found != expected:
        raise StorageError(f"{found:,} of {expected:,} {what} arrived. The source is unchanged.")


def move(installation: Installation, progress: Progress) -> Counts:
    """Move whatever is still embedded. It is set aside, not deleted, once the counts agree."""
    settings = installation.settings
    embedded = Installation(installation.folder)
    embedded.settings = replace(settings, database_url=None, index_url="")
    source, target = Database(embedded.database_url), Database(installation.database_url)
    log, index = Path(str(source.file)), installation.folder / "index"
    moves_log = log.exists() and target.file != log
    moves_index = index.exists() and settings.index_url
    if not (moves_log or moves_index):
        raise InputError(
            "There is nothing to move. Set database_url, index_url or both to empty servers, "
            "in a data folder that has a log or an index of its own."
        )
    _refuse_running_server(source, log)
    counts: dict[str, int] = {}
    with closing(source), closing(target):
        if moves_log and holds_data(target):
            raise InputError(f"{target} already holds data. Move to an empty one.")
        if moves_index:
            _refuse_foreign_pages(embedded, installation)
            counts["index"] = copy_pages(embedded.index.pages(), installation.index, progress)
            _set_aside(index)
        if moves_log:
            counts |= copy_tables(source, target, progress)
    if moves_log:
        _set_aside(log)
        installation.suggester.recompute()
    return counts


def _refuse_running_server(source: Database, log: Path) -> None:
    """What a server logged or crawled after the copy would be left behind."""
    if log.exists():
        source.prepare()
        source.close()
    # SQLite removes this file as its last connection closes.
    if Path(f"{log}-wal").exists():
        raise InputError(f"{log} is in use. Stop the server, then move.")


def _refuse_foreign_pages(embedded: Installation, installation: Installation) -> None:
    """Pages from a move that was cut short may be there. Any other would be lost."""
    if any(embedded.index.title(page.url) is None for page in installation.index.pages()):
        raise InputError("The index at index_url already holds other pages. Move to an empty one.")


def _set_aside(path: Path) -> None:
    aside = path.with_name(f"{path.name}.moved")
    while aside.exists():
        aside = aside.with_name(f"{aside.name}.again")
    path.rename(aside)
