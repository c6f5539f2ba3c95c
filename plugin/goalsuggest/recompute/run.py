"""One recompute, from the log to a published snapshot."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from time import time
from typing import Any

from msgspec import to_builtins

from goalsuggest.advice import Recomputed
from goalsuggest.jobs import Runs
from goalsuggest.log import Database
from goalsuggest.recompute.building import build_snapshot
from goalsuggest.recompute.columns import first_search_time, read_seeds
from goalsuggest.recompute.folding import fold
from goalsuggest.recompute.windows import Windows
from goalsuggest.settings import Settings
from goalsuggest.snapshot.store import SnapshotStore
from goaltext import StorageError

JOB = "recompute"


def recompute(
    database: Database, runs: Runs, as_of: Callable[[], float], settings: Settings
) -> Recomputed:
    """Wait for the lease, then ask `as_of` for the moment to compute."""
    with runs.leased(JOB) as run:
        windows, store = Windows.ending(int(as_of()), settings), SnapshotStore(database)
        try:
            store.tidy()
            with database.reading() as connection:
                ledger, events_read = fold(connection, database.folder / "ledger.arrays", windows)
                log_start, seeds = first_search_time(connection), read_seeds(connection)
            snapshot = build_snapshot(ledger, windows, log_start or windows.as_of, seeds, settings)
            del ledger  # the larger of the two, and no longer needed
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
