"""One recompute, from the log and the last checkpoint to a published snapshot."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import time
from typing import Any

import numpy as np
from msgspec import to_builtins
from sqlalchemy import Connection

from goalstore.arrays import assemble, flatten, read_arrays, write_arrays
from goalsuggest.jobs import Runs
from goalsuggest.log import Database
from goalsuggest.log.cursor import Cursor
from goalsuggest.model.events import Events, Windows
from goalsuggest.model.reading import Reader, first_search_time, read_seeds
from goalsuggest.model.snapshot import build_snapshot
from goalsuggest.model.store import SnapshotStore
from goalsuggest.settings import Settings
from goalsuggest.types import Recomputed
from goaltext import StorageError

JOB = "recompute"


def recompute(
    database: Database, runs: Runs, as_of: Callable[[], float], settings: Settings
) -> Recomputed:
    """Wait for the lease, then ask `as_of` for the moment to compute."""
    with runs.leased(JOB) as run:
        windows, store = Windows.ending(int(as_of()), settings), SnapshotStore(database)
        checkpoint = database.folder / "ledger.arrays"
        try:
            store.prepare()
            with database.reading() as connection:
                events, events_read = _read_events(connection, checkpoint, windows)
                log_start, seeds = first_search_time(connection), read_seeds(connection)
            snapshot = build_snapshot(events, windows, log_start or windows.as_of, seeds, settings)
            del events  # the larger of the two, and no longer needed
            store.publish(snapshot, run.publishing)
        except OSError as error:
            raise StorageError(f"Cannot write to {database.folder}: {error.strerror}.") from error
        moment = datetime.fromtimestamp(windows.as_of, UTC)
        result = Recomputed(moment, events_read, snapshot.count_intents(settings.strategy))
        run.report = to_builtins(result)
    return result


def scheduled(database_url: str, folder: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The job's task, which runs in a child process."""
    database = Database(database_url, Path(folder))
    result = recompute(database, Runs(database), time, Settings(**settings))
    return dict(to_builtins(result))


FORMAT = 5

# Rereading a few new events is cheaper than writing a checkpoint after every run.
_GROWTH_WORTH_SAVING = 0.01


@dataclass(frozen=True)
class Checkpoint:
    events: Events
    cursor: Cursor
    windows: Windows

    def covers(self, windows: Windows) -> bool:
        held, needed = self.windows.needed_since, windows.needed_since
        return held[0] <= needed[0] and held[1] <= needed[1]


def _read_events(connection: Connection, path: Path, windows: Windows) -> tuple[Events, int]:
    """The events as of the end of `windows`, and how many events were read to make it."""
    now, saved = Cursor.at_end(connection), _load(path)
    if saved and not (saved.covers(windows) and saved.cursor.is_valid(connection)):
        saved = None
    reader = Reader(connection, saved.cursor if saved else Cursor(), now)
    events = Events.of(reader.rows(*windows.needed_since))
    read = len(events.searches.time) + len(events.clicks.time)
    stale = np.ones(len(events.clicks.time), bool)
    if saved:
        crossed = saved.events.clicks_between(saved.windows.as_of, windows.as_of)
        events, stale = saved.events.followed_by(events), np.concatenate([crossed, stale])
    events = events.flagged(windows.as_of, stale)
    # An import under way will show rows behind this position, so a checkpoint must wait for it.
    grown = not saved or read > _GROWTH_WORTH_SAVING * len(events.clicks.time)
    if grown and not now.importing:
        events = events.trimmed(*windows.needed_since) if saved else events
        facts = {"position": asdict(now), "windows": asdict(windows)}
        write_arrays(path, FORMAT, facts, flatten(events))
    return events, read


def _load(path: Path) -> Checkpoint | None:
    with suppress(StorageError):  # a checkpoint is only a cache
        facts, arrays = read_arrays(path, FORMAT)
        events = assemble(Events, arrays)
        return Checkpoint(events, Cursor(**facts["position"]), Windows(**facts["windows"]))
    return None
