"""Keeping SQLite's write-ahead log short, without holding up a searcher.

A checkpoint must not follow one that has caught up. A writer may then restart the log under it,
and SQLite up to 3.51.2 can lose that writer's pages: "the WAL-reset bug" in its documentation.
"""

import time
from contextlib import closing

from goalstore.database import Database
from goalsuggest.log.hotline import Hotline

# The log only starts over once a checkpoint has caught up with the writers. So copy the bulk
# beside them, and then hold them off for the little that they have added meanwhile.
_MODES = ("PASSIVE",) * 2 + ("FULL",) * 5


def checkpoint(database: Database) -> None:
    """Fold SQLite's write-ahead log into its file, which is too slow for a searcher to wait for."""
    with closing(Hotline(database)) as line:
        for mode in _MODES:
            version = line.run("PRAGMA data_version")
            [(busy, frames, copied)] = line.run(f"PRAGMA wal_checkpoint({mode})")
            if frames < 0 or (mode == "FULL" and not busy):  # -1: another checkpoint is at work
                return
            # `frames` leaves out what was committed during the checkpoint.
            if copied == frames and line.run("PRAGMA data_version") == version:
                return


def empty_write_ahead_log(database: Database) -> None:
    """Deleted rows linger there. Readers get ten seconds to leave it, and no writer waits."""
    with closing(Hotline(database)) as line:
        for _ in range(100):
            with database.writing() as connection:
                # Rewrites one page unchanged, so that the checkpoint has something left to copy.
                connection.exec_driver_sql("PRAGMA user_version = 0")
            [(busy, _, _)] = line.run("PRAGMA wal_checkpoint(TRUNCATE)")
            if not busy:
                return
            time.sleep(0.1)
