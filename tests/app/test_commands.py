import json
import re
import socket
import subprocess
import sys

import pytest

from goalindex import Page
from tests.support.campus import HOURS, Campus
from tests.support.commands import run


def without_links(value):
    if isinstance(value, dict):
        links = ("click_url", "correction_url", "url" if "kind" in value else "")
        return {name: without_links(part) for name, part in value.items() if name not in links}
    return [without_links(part) for part in value] if isinstance(value, list) else value


def test_search_prints_what_the_api_answers_and_logs_nothing(campus, tmp_path):
    campus.teach("library hours", HOURS)
    before = campus.events()
    printed = json.loads(run(tmp_path, "search", "library", "--json"))
    assert campus.events() == before
    assert printed["suggestions"]
    assert without_links(printed) == without_links(campus.get("/api/search", q="library").json)


def test_data_may_stand_after_the_command_and_a_query_may_hold_exclusions(campus, tmp_path):
    query = ["library", "-hours", "-site:law.uni.example"]
    printed = run(tmp_path / "overruled", "search", *query, "--data", tmp_path)
    assert re.findall(r"https://\S+", printed) == ["https://library.uni.example/loans"]
    assert "Borrow books from the library." in printed


def test_a_pages_text_cannot_drive_the_terminal(tmp_path):
    Campus(tmp_path, pages=[Page(HOURS, "Hours \x1b]0;x\x07", "hours \x1b]0;x\x07 <b> & more")])
    printed = run(tmp_path, "search", "hours")
    assert "\x1b" not in printed
    assert "<b> & more" in printed


def test_status_shows_the_last_recompute(campus, tmp_path):
    campus.teach("library hours", HOURS)
    printed = run(tmp_path, "status")
    assert re.search(r"\b45 pages.*idle.*events read +16\b", printed, re.DOTALL)
    status = json.loads(run(tmp_path, "status", "--json"))
    assert status["jobs"]["recompute"]["report"]["events_read"] == 16
    assert (status["healthy"], len(status["runs"]["recompute"])) == (True, 1)


def test_a_bad_setting_is_one_line_without_a_traceback(tmp_path):
    (tmp_path / "goalsearch.toml").write_text("stratgy = 'paper'")
    [line] = run(tmp_path, "status", exit_code=1).splitlines()
    assert "stratgy" in line
    assert "strategy" in line


@pytest.mark.parametrize(
    "command",
    ["search fees", "status", "suggest fees", "crawl --list", "log prune --before 2026-01-01"],
)
def test_a_command_in_the_wrong_folder_says_so_and_makes_nothing(tmp_path, command):
    folder = tmp_path / "mistyped"
    assert str(folder) in run(folder, *command.split(), exit_code=1)
    assert not list(tmp_path.iterdir())


def test_an_import_starts_a_folder_and_says_when_suggestions_follow(tmp_path):
    (table := tmp_path / "clicks.csv").write_text("time,visitor,query\n2026-04-13 12:00,v1,fees")
    assert "goalsearch recompute" in run(tmp_path / "new", "log", "import", table)
    assert (tmp_path / "new" / "log.db").exists()


def test_serving_on_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        assert str(port) in run(tmp_path, "serve", "--port", port, exit_code=1)


def test_help_loads_nothing_heavy():
    program = "import sys, searchapp.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "sqlalchemy", "flask", "whoosh", "httpx", "goalindex"} & set(loaded)
