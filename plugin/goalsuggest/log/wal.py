"""Keeping SQLite's write-ahead log short, without holding up a searcher."""

import time
from contextlib import closing

from goalsuggest.log.database import Database
from goalsuggest.log.hotline import Hotline


def checkpoint(database: Database) -> None:
    """Fold SQLite's write-ahead log into its file, which is too slow for a searcher to wait for."""
    with closing(Hotline(database)) as line:
        # The log only starts over once a checkpoint has caught up with the writers. So copy the
        # bulk beside them, and then hold them off for the little that they have added meanwhile.
        for _ in range(2):
            _checkpointed(line, "PASSIVE")
        for _ in range(5):
            if _checkpointed(line, "FULL"):
                return


def empty_write_ahead_log(database: Database) -> None:
    """Deleted rows linger there. Readers get ten seconds to leave it, and no writer waits."""
    with closing(Hotline(database)) as line:
        for _ in range(100):
            if _checkpointed(line, "PASSIVE") and _checkpointed(line, "TRUNCATE"):
                return
            time.sleep(0.1)


def _checkpointed(line: Hotline, mode: str) -> bool:
    [(busy, _, _)] = line.run(f"PRAGMA wal_checkpoint({mode})")
    return not busy
