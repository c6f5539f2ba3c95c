"""A locked database, a full disk and damaged files, under a running server."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import pytest

from goalsuggest.model.store import SnapshotStore
from goaltext import StorageError
from tests.support.commands import goalsearch, run
from tests.support.needs import need
from tests.support.server import Server
from tests.support.traffic import (
    FEES,
    Crowd,
    logged,
    problems,
    publish,
    search,
    suggestions,
    teach,
    total,
    visit,
)
from tests.support.waiting import eventually

DURING = {f"fees -n{number}": 1 for number in range(40)}


@pytest.fixture
def taught(server):
    teach(server, "tuition")
    teach(server, "payment")
    eventually(lambda: suggestions(server, "tuition") == ["payment"])
    return server


@pytest.mark.soak
def test_with_the_database_locked_searching_goes_on_and_nothing_is_lost(taught, installation):
    with closing(sqlite3.connect(installation.folder / "log.db", timeout=60)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        for query in DURING:
            visit(taught, query)
        assert suggestions(taught, "tuition") == ["payment"]
        assert "database is locked" in problems(taught)
        assert "database is locked" in goalsearch(installation.folder, "status")
    eventually(lambda: logged(installation.database_url).items() >= DURING.items())
    eventually(lambda: not problems(taught))


@pytest.mark.soak
@pytest.mark.parametrize("end", [Server.stop, Server.kill])
def test_events_outlast_a_server_that_ends_while_the_database_is_locked(server, installation, end):
    visit(server, "fees")
    with closing(sqlite3.connect(installation.folder / "log.db", timeout=60)) as rival:
        rival.execute("BEGIN EXCLUSIVE")
        for query in DURING:
            visit(server, query)
        end(server)
        log = json.loads(goalsearch(installation.folder, "status", "--json"))["log"]
        assert (log["waiting"], log["dropped"]) == (2 * len(DURING), 0)
        assert "database is locked" in log["problem"]
        server.start()
    eventually(lambda: logged(installation.database_url) == {"fees": 1} | DURING)


@pytest.mark.soak
def test_searches_and_clicks_during_a_long_import_are_all_logged(server, installation, tmp_path):
    history, crowd = tmp_path / "history.csv", Crowd()
    rows = (f"2026-01-01T10:00:00Z,{n},topic {n % 999},{FEES}\n" for n in range(100_000))
    history.write_text("time,visitor,query,url\n" + "".join(rows))
    with crowd.visiting(server, at_once=2):
        assert "100,000" in goalsearch(installation.folder, "log", "import", history)
    assert crowd.clicked
    assert crowd.lost(installation.database_url) == set()


@pytest.mark.soak
class TestFullDisk:
    @pytest.fixture
    def folder(self, tmp_path):
        """A data folder on a small disk of its own."""
        mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", tmp_path]
        need(subprocess.run(mount).returncode == 0, "the right to mount a small disk")
        yield tmp_path / "data"
        subprocess.run(["umount", "--lazy", tmp_path], check=True)

    @pytest.fixture
    def ballast(self, taught, installation):
        # What the write-ahead log has already taken would otherwise serve for a while.
        with closing(sqlite3.connect(installation.folder / "log.db", timeout=60)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        file = installation.folder.with_name("ballast")
        with suppress(OSError):
            file.write_bytes(bytes(24 << 20))
        return file

    def test_searching_goes_on_and_all_recovers_with_space(self, taught, installation, ballast):
        for query in DURING:
            visit(taught, query)
        teach(taught, "deadlines")
        assert suggestions(taught, "tuition") == ["payment"]
        assert "disk is full" in problems(taught)
        assert "disk is full" in goalsearch(installation.folder, "status")
        ballast.unlink()
        eventually(lambda: logged(installation.database_url).items() >= DURING.items())
        eventually(lambda: "deadlines" in suggestions(taught, "tuition"))
        eventually(lambda: not problems(taught))

    def test_events_that_a_kill_takes_from_memory_are_counted(self, taught, installation, ballast):
        for query in DURING:
            visit(taught, query)
        taught.kill()
        ballast.unlink()
        log = installation.suggester.log
        eventually(lambda: not log.health().waiting)
        found = logged(installation.database_url)
        kept = sum(1 + found[query] for query in DURING if query in found)
        assert 0 < log.health().dropped == 2 * len(DURING) - kept

    def test_a_page_or_a_rule_is_refused_whole_and_earlier_ones_hold(
        self, taught, installation, request
    ):
        rules = installation.suggester.rules
        rules.add_synonym("blimp", "zeppelin")
        publish(taught, "zeppelin")
        ballast = request.getfixturevalue("ballast")
        refusal = publish(taught, "zeppelin", 3)
        assert (refusal.status_code, "space" in refusal.json()["error"]) == (503, True)
        with pytest.raises(StorageError, match="disk"):
            rules.boost("/old/", -3)
        assert (total(taught, "blimp"), taught.call("GET", "/metrics").status_code) == (1, 200)
        ballast.unlink()
        assert (publish(taught, "zeppelin", 3).status_code, total(taught, "blimp")) == (200, 3)
        assert (len(rules.all()), installation.problems()) == (1, [])

    def test_the_server_restarts_and_searches(self, taught, ballast):
        taught.kill()
        taught.start()
        visit(taught, "fees")
        assert "disk" in problems(taught)

    def test_commands_name_the_cause_and_change_nothing(self, taught, installation, ballast):
        backup = ballast.with_name("backup.zip")
        assert "disk" in goalsearch(installation.folder, "backup", backup, exit_code=1)
        assert "disk" in goalsearch(installation.folder, "recompute", exit_code=1)
        assert not backup.exists()
        assert suggestions(taught, "tuition") == ["payment"]


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


def overwrite_the_middle(file):
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size // 2)
        stream.write(b"\xff" * 64)


@pytest.mark.soak
@pytest.mark.parametrize("damage", [cut_short, overwrite_the_middle, lambda file: file.unlink()])
def test_a_snapshot_damaged_under_the_server_rebuilds_itself(taught, installation, damage):
    snapshot = SnapshotStore(installation.suggester.database).path
    runs = installation.suggester.runs
    # Once no run is pending, only the damage can bring one about.
    eventually(lambda: runs.status("recompute").next_run.timestamp() > time.time() + 600)
    eventually(lambda: runs.status("recompute").state == "idle")
    damage(snapshot.with_name("ledger.arrays"))
    damage(snapshot)
    assert all(search(taught, "tuition")["total"] == 1 for _ in range(10))
    eventually(lambda: suggestions(taught, "tuition") == ["payment"] and not problems(taught))
    assert "Traceback" not in taught.output()


def test_the_status_names_a_damaged_snapshot(installation):
    installation.suggester.recompute()
    cut_short(SnapshotStore(installation.suggester.database).path)
    status = json.loads(run(installation.folder, "status", "--json"))
    assert "snapshot.arrays is missing or damaged" in " ".join(status["faults"])


def test_with_a_damaged_log_the_server_starts_searches_and_names_the_file(installation):
    log = installation.folder / "log.db"
    log.write_bytes(b"\xff" * 8192)
    with Server(installation.folder) as server:
        visit(server, "fees")
        assert "The log's database cannot be" in problems(server)
    assert "log.db cannot be used" in goalsearch(installation.folder, "status")
    assert log.read_bytes() == b"\xff" * 8192
