"""Writing everything that the log stores to a CSV file that is safe to open in a spreadsheet."""

import csv
import gzip
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from goalstore.files import read_lines
from goalstore.scratch import scratch_folder
from goalstore.tables import as_cell
from goalsuggest.log import Click, EventLog, Origin, Search
from goaltext import InputError, StorageError

FORMAT = 1
EXPORT_COLUMNS = (
    *("time", "visitor", "query", "url", "click_time", "position", "search_id", "scope"),
    *("origin", "hits", "intent", "strategy", "experiment", "shown", "parent", "count"),
    *("visitor_hashed", "goalsearch_format"),
)


def export_log(log: EventLog, path: str | Path) -> int:
    """Write the whole log to a CSV file, gzipped if its name ends in .gz. Count the searches."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            return _write(log, path)
        _check_replaceable(path)
        with scratch_folder(path.parent) as folder:
            draft = folder / f"draft{path.suffix}"
            draft.touch(mode=0o600)
            count = _write(log, draft)
            draft.replace(path)
            return count
    except OSError as error:
        raise StorageError(f"{path} cannot be written: {error.strerror}.") from error


def _check_replaceable(path: Path) -> None:
    # Typing `export` for `import` must not destroy the log that was to be imported.
    if not path.exists() or not path.stat().st_size:
        return
    with suppress(InputError), closing(read_lines(path)) as lines:
        if next(lines, "").strip() == ",".join(EXPORT_COLUMNS):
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
    }


def _click_cells(click: Click) -> dict[str, object]:
    return {"url": as_cell(click.url), "click_time": _iso(click.time), "position": click.position}


def _iso(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
