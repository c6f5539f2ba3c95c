"""No checkpoint starts on a write-ahead log that an earlier one has copied in full."""

import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest

from goalsuggest.log import Database, EventLog
from goalsuggest.log.connection import KeptConnection, checkpoint, empty_write_ahead_log
from goaltext import parse


@pytest.fixture
def database(tmp_path):
    return Database(f"sqlite:///{tmp_path}/log.db")


def frames_to_copy(database):
    """mxFrame less nBackfill, read by another process: closing the file would drop our locks."""
    header = subprocess.check_output(["head", "-c", "100", f"{database.file}-shm"])
    frames, copied = struct.unpack("=16xI76xI", header)
    return frames - copied


@pytest.fixture
def watch(database, monkeypatch):
    """Notes what was left to copy at the start of each checkpoint, and calls `after(sql)`."""

    def watch(after=lambda sql: None):
        left, run = [], KeptConnection.execute

        def watched(connection, sql, *values):
            if "wal_checkpoint" not in sql:
                return run(connection, sql, *values)
            left.append(frames_to_copy(database))
            rows = run(connection, sql)
            after(sql)
            return rows

        monkeypatch.setattr(KeptConnection, "execute", watched)
        return left

    return watch


def test_checkpoints_stop_once_one_has_caught_up(database, log, watch):
    log.record_search(1, parse("fees"))
    left = watch()
    checkpoint(database)
    assert len(left) == 1
    assert frames_to_copy(database) == 0


def test_checkpoints_go_on_until_they_have_caught_up_with_a_busy_writer(database, log, watch):
    visitors, writer = iter(range(1, 100)), EventLog(database)
    log.record_search(0, parse("fees"))
    left = watch(lambda sql: "PASSIVE" in sql and writer.record_search(next(visitors), parse("a")))
    checkpoint(database)
    assert len(left) == 3
    assert all(left)
    assert frames_to_copy(database) == 0


def test_emptying_the_log_waits_for_a_reader_and_always_has_something_to_copy(database, log, watch):
    log.record_search(1, parse("fees"))
    checkpoint(database)
    with closing(sqlite3.connect(database.file, isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM searches").fetchall()
        left = watch(lambda _: len(left) == 2 and reader.execute("COMMIT"))
        empty_write_ahead_log(database)
        assert database.file.with_name("log.db-wal").stat().st_size == 0
    assert len(left) == 3
    assert all(left)


def test_closing_leaves_no_connection_open(database, log):
    log.record_click(log.record_search(1, parse("fees")), "https://uni.example/")
    log.close()
    database.close()
    assert not database.file.with_name("log.db-wal").exists()  # the last connection removes it
