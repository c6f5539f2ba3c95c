"""The export: the whole log as CSV that is safe in a spreadsheet, and reading it back unchanged."""

import csv
import gzip
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, get_args
from urllib.parse import urljoin

import msgspec

from goalstore.files import read_parts
from goalstore.scratch import scratch_folder
from goalstore.tables import Row, as_cell, from_cell
from goalsuggest.imports.normaliser import RowEvents, small_number
from goalsuggest.imports.summary import ImportSummary, Malformed
from goalsuggest.imports.tables import RowReader
from goalsuggest.log import Click, EventLog, Origin, Search, mask
from goalsuggest.types import ARMS, Intent, Kind
from goaltext import InputError, StorageError
from goaltext.errors import other_format
from goaltext.urls import UNSTORABLE, result_url

FORMAT = 1
EXPORT_COLUMNS = (
    *("time", "visitor", "query", "url", "click_time", "position", "search_id", "scope"),
    *("origin", "hits", "intent", "strategy", "experiment", "shown", "parent", "count"),
    *("visitor_hashed", "goalsearch_format", "first_host"),
)

_ID = re.compile(r"[sv]([0-7][0-9a-f]{15})", re.IGNORECASE)
_SHOWN = msgspec.json.Decoder(tuple[tuple[str, Kind], ...])
_MAX_SHOWN = 1000
_MAX_TEXT = 10_000


def export_log(log: EventLog, path: str | Path) -> int:
    """Write the whole log to a CSV file, gzipped if its name ends in .gz. Count the searches."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            return _write(log, path)
        _check_replaceable(path)
        target = Path(os.path.realpath(path))  # a rename onto a link would replace the link
        with scratch_folder(target.parent) as folder:
            draft = folder / f"draft{path.suffix}"
            draft.touch(mode=0o600)
            count = _write(log, draft)
            draft.replace(target)
            return count
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}.") from error


def _check_replaceable(path: Path) -> None:
    # Typing `export` for `import` must not destroy the log that was to be imported.
    if not path.exists() or not path.stat().st_size:
        return
    with suppress(InputError), closing(read_parts(path)) as parts:
        first_line = next((line for part in parts for line in part.lines), "")
        if first_line.startswith(",".join(EXPORT_COLUMNS[:-1])):  # 0.1.0 lacked the last
            return
    raise InputError(f"{path} exists and is not an earlier export. Choose another name.")


def _write(log: EventLog, path: Path) -> int:
    opener: Any = partial(gzip.open, compresslevel=6) if path.suffix == ".gz" else open
    count = 0
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, EXPORT_COLUMNS, extrasaction="ignore")
        writer.writeheader()
        for search, clicks in log.events():
            cells = _search_cells(search)
            writer.writerows([cells | _click_cells(click) for click in clicks] or [cells])
            count += 1
        for query, times in log.seeds().items():
            writer.writerow({"query": as_cell(query), "count": times, "goalsearch_format": FORMAT})
    return count


def _search_cells(search: Search) -> dict[str, object]:
    # Ids begin with a letter, since a spreadsheet would round a long number.
    return {
        "time": _iso(search.time),
        "visitor": f"v{search.visitor:016x}",
        "query": as_cell(search.query),
        "search_id": f"s{search.id:016x}",
        "scope": as_cell(search.scope),
        "origin": Origin(search.origin).name.lower(),
        "hits": search.hits,
        "intent": search.intent,
        "strategy": search.strategy,
        "experiment": search.experiment,
        "shown": as_cell(msgspec.json.encode(search.shown).decode()) if search.shown else None,
        "parent": None if search.parent is None else f"s{search.parent:016x}",
        "visitor_hashed": "true",
        "goalsearch_format": FORMAT,
        "first_host": as_cell(search.first_host or ""),
    }


def _click_cells(click: Click) -> dict[str, object]:
    return {"url": as_cell(click.url), "click_time": _iso(click.time), "position": click.position}


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class ExportReader(RowReader):
    """Rows that were added by hand, and so lack `visitor_hashed`, are read as any table's."""

    def events(
        self, rows: Iterable[Row], summary: ImportSummary, seeds: dict[str, int]
    ) -> Iterator[RowEvents]:
        """The searches and clicks. Query counts go into `seeds`."""

        def read(row: Row) -> RowEvents | None:
            version = small_number(row.cells.get("goalsearch_format"))
            if version and version > FORMAT:
                raise InputError(other_format(summary.source, version, FORMAT))
            count = small_number(row.cells.get("count"))
            if count and not row.cells.get("time"):
                seeds[_read_text(row.cells.get("query", ""))] = count
                return None
            if "url" in row.cells:
                row.cells["url"] = from_cell(row.cells["url"])
            return self.row_events(row)

        return filter(None, summary.take(rows, read))

    def search(self, cells: Mapping[str, str]) -> Search:
        if not _is_exported(cells):
            return super().search(cells)
        try:
            return self._exported(cells)
        except (KeyError, ValueError):
            raise Malformed("a column that the export wrote has been changed or removed") from None

    def url(self, cells: Mapping[str, str]) -> str:
        """A host's result may be relative, or have a fragment."""
        if not _is_exported(cells):
            return super().url(cells)
        try:
            self.normaliser.url(urljoin("https://host/", cells["url"]))  # the checks of any import
            return result_url(cells["url"])
        except (InputError, ValueError):
            raise Malformed("the clicked URL is not a valid http or https URL") from None

    def _exported(self, cells: Mapping[str, str]) -> Search:
        shown = _SHOWN.decode(from_cell(cells["shown"]) or "[]")
        return Search(
            id=_read_id(cells["search_id"]),
            time=self.times.seconds(cells["time"]),
            visitor=_read_id(cells["visitor"]),
            query=_read_text(cells["query"]),
            scope=_read_text(cells["scope"]),
            origin=Origin[cells["origin"].upper()],
            hits=small_number(cells["hits"]),
            intent=_one_of(get_args(Intent), cells["intent"]),
            strategy=_one_of(ARMS, cells["strategy"]),
            experiment=small_number(cells["experiment"]),
            shown=shown[:_MAX_SHOWN],
            parent=_read_id(cells["parent"]) if cells["parent"] else None,
            first_host=_read_text(cells.get("first_host", "")) or None,
        )


def _is_exported(cells: Mapping[str, str]) -> bool:
    return cells.get("visitor_hashed", "").lower() in ("true", "1")


def _read_id(cell: str) -> int:
    found = _ID.fullmatch(cell)
    if not found:
        raise ValueError(cell)
    return int(found[1], 16)


def _read_text(cell: str) -> str:
    if len(cell) > _MAX_TEXT or UNSTORABLE.search(cell):
        raise Malformed("its query is nothing that could have been typed")
    return mask(from_cell(cell))


def _one_of(choices: Sequence[str], cell: str) -> Any:
    return choices[choices.index(cell.lower())] if cell else None
