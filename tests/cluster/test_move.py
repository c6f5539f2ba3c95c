import threading

import pytest

from goalindex import Page
from goaltext import parse
from searchapp.installation import Installation
from tests.cluster.conftest import configure
from tests.faults.test_backup import contents, furnish
from tests.support.commands import goalsearch
from tests.support.server import Server
from tests.support.traffic import PAGES
from tests.support.waiting import eventually

pytestmark = pytest.mark.soak


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def before(folder):
    """The contents of an embedded installation, which nothing has open any more."""
    embedded = Installation(folder)
    embedded.index.add(PAGES)
    furnish(embedded)
    found = contents(embedded) | {"visitor": embedded.suggester.keys.visitor_at("192.0.2.1")}
    # A check of the rules that is still under way would keep the file open.
    eventually(lambda: all(each.name != "refresh" for each in threading.enumerate()))
    embedded.suggester.log.close()
    embedded.suggester.database.close()
    return found


def test_one_command_moves_everything_and_any_node_then_has_it(before, folder, servers, tmp_path):
    configure(folder, servers)
    said = goalsearch(folder, "move")
    assert "3 pages, 9 searches, 9 clicks, 2 rules, 1 experiment, 1 crawled site" in said
    node = configure(tmp_path / "another node", servers)
    assert contents(node) | {"visitor": node.suggester.keys.visitor_at("192.0.2.1")} == before
    assert {"log.db.moved", "index.moved"} <= {path.name for path in folder.iterdir()}
    assert "nothing to move" in goalsearch(folder, "move", exit_code=1)

    assert "3 pages, 9 searches" in goalsearch(folder, "backup", tmp_path / "backup.zip")
    laptop = configure(tmp_path / "laptop", {})
    goalsearch(laptop.folder, "restore", tmp_path / "backup.zip")
    assert contents(laptop).items() <= before.items()


def test_the_log_and_the_index_can_move_on_different_days(before, folder, servers):
    installation = configure(folder, {"database_url": servers["database_url"]})
    assert "Moved 9 searches" in goalsearch(folder, "move")
    installation.suggester.log.record_search(1, parse("between the moves"))
    installation = configure(folder, servers)
    assert "Moved 3 pages." in goalsearch(folder, "move")
    assert len(contents(installation)["events"]) == len(before["events"]) + 1


def test_a_move_is_refused_while_the_server_runs(before, folder, servers):
    with Server(folder):
        assert "Stop the server" in goalsearch(folder, "move", exit_code=1, **servers)
    assert "The counts agree" in goalsearch(folder, "move", **servers)


def test_a_move_never_overwrites(before, folder, servers, tmp_path):
    other = configure(tmp_path / "other", servers)
    other.index.add([Page("https://shop.example/", "Shop")])
    assert "other pages" in goalsearch(folder, "move", exit_code=1, **servers)
    other.suggester.log.record_search(1, parse("shoes"))
    assert "already holds data" in goalsearch(folder, "move", exit_code=1, **servers)
    assert contents(Installation(folder)).items() <= before.items()


def test_a_move_that_an_outage_stops_can_be_run_again(before, folder, servers, postgresql):
    with postgresql.stopped():
        assert "cannot be used" in goalsearch(folder, "move", exit_code=1, **servers)
    assert "The counts agree" in goalsearch(folder, "move", **servers)
