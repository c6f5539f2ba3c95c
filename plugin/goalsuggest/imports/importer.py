"""An import from start to end: what kind of file it is, and one batch for all of it."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from goalstore.files import read_lines
from goalstore.tables import HEAD_LINES, Table, read_table
from goalsuggest.imports.access import AccessReader, is_access_log
from goalsuggest.imports.columns import log_columns
from goalsuggest.imports.counts import read_counts
from goalsuggest.imports.earlier import Earlier, key_mark
from goalsuggest.imports.exported import ExportReader
from goalsuggest.imports.options import ImportOptions
from goalsuggest.imports.rows import RowReader, time_of
from goalsuggest.imports.summary import ImportSummary
from goalsuggest.imports.times import Times
from goalsuggest.imports.traffic import Entry, Traffic
from goalsuggest.imports.ubi import UbiReader
from goalsuggest.log import Batch, EventLog, Keys
from goaltext.units import DAY

_CHUNK = 2000


def import_log(log: EventLog, keys: Keys, path: str | Path, **options: Any) -> ImportSummary:
    """Add what the file holds and the log lacks: all of it or, after an error, nothing.

    The options are the fields of `ImportOptions`.
    """
    return _Import(log, keys, Path(path), ImportOptions(**options)).run()


class _Import:
    def __init__(self, log: EventLog, keys: Keys, path: Path, options: ImportOptions) -> None:
        self._log, self._path, self._options = log, path, options
        self._columns = log_columns(options.columns)
        self._traffic = Traffic(keys, options)
        self._times = Times(options, survey=self._all_times)
        self._mark = key_mark(keys)
        self._summary = ImportSummary(str(path))
        self._seeds: dict[str, int] = {}

    def run(self) -> ImportSummary:
        summary, options = self._summary, self._options
        with closing(read_lines(self._path, options.encoding, options.progress)) as lines:
            head = list(islice(lines, HEAD_LINES))
            whole = chain(head, lines)
            table = None if is_access_log(head) else read_table(self._path, whole, self._columns)
            # An export's visitors were hashed with some other key, or with several.
            mark = "" if table and "visitor_hashed" in table.fields else self._mark
            with self._log.batch(f"{self._path.name!a} {mark}") as batch:
                self._write(batch, self._entries(table, whole))
                summary.check_understood()
        summary.searches, summary.clicks, summary.seeds = batch.searches, batch.clicks, batch.seeds
        self._note_age()
        return summary

    def _entries(self, table: Table | None, lines: Iterator[str]) -> Iterator[Entry]:
        summary, traffic = self._summary, self._traffic
        earlier = Earlier(self._log.database, self._mark)
        rows = RowReader(traffic, self._times)
        if table is None:
            summary.format = "an access log"
            entries = AccessReader(traffic, earlier, self._options).entries(lines, summary)
        elif "visitor_hashed" in table.fields:
            summary.format = "a Goalsearch export"
            return ExportReader(traffic, self._times).entries(table.rows, summary, self._seeds)
        elif "query_id" in table.fields and "url" not in table.fields:
            summary.format = "User Behavior Insights"
            entries = UbiReader(rows, earlier).entries(table.rows, summary)
        elif "visitor" in table.fields and table.fields & {"time", "date"}:
            summary.format = "searches and clicks"
            entries = summary.take(table.rows, rows.entry)
        else:
            summary.format = "query counts"
            self._seeds = read_counts(table.rows, traffic, summary)
            entries = iter(())
        return earlier.rekeyed(entries)

    def _write(self, batch: Batch, entries: Iterator[Entry]) -> None:
        clicked = False
        while chunk := list(islice(entries, _CHUNK)):
            searches = {search.id: search for search, _ in chunk}
            clicks = [click for _, click in chunk if click]
            batch.add(searches.values(), clicks)
            newest = max(search.time for search in searches.values())
            self._summary.newest = max(newest, self._summary.newest or 0)
            clicked |= bool(clicks)
        batch.add_seeds(self._seeds)
        if self._summary.newest and not (clicked or self._summary.faults):
            self._summary.notes.append(
                "No clicks were found, and suggestions are learned from clicks. If a column holds "
                "the clicked pages, import the file again with --column url=NAME."
            )

    def _all_times(self) -> Iterator[str]:
        if self._path.is_file():  # a pipe cannot be read twice
            with closing(read_lines(self._path, self._options.encoding)) as lines:
                table = read_table(self._path, lines, self._columns)
                yield from (time_of(row.cells) for row in table.rows)

    def _note_age(self) -> None:
        newest, weeks = self._summary.newest, self._options.window_weeks
        if newest is not None and newest < self._log.clock() - weeks * 7 * DAY:
            last = datetime.fromtimestamp(newest, UTC).date()
            self._summary.notes.append(
                f"This log ends on {last}, too old for today's suggestions, which look back "
                f"{weeks} weeks. To see what it would have given, run "
                f"`goalsearch replay --from {last - timedelta(days=14)} --to {last}`."
            )
