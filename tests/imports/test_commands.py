import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from sqlalchemy import func, select

from goalstore.schema import searches
from searchapp.cli import main
from tests.imports.conftest import NOON
from tests.imports.test_tables import FEES, HEADER, LOG, STORY, rows
from tests.support.waiting import eventually


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["--data", ".", "log", *arguments])


def test_a_log_is_imported_exported_and_pruned(run, book):
    Path("old.csv").write_text(LOG.replace("query", "Wort"))
    imported = run("import", "old.csv", "--column", "query=Wort")
    assert "Added searches: 2, clicks: 2." in imported.output
    assert book.story() == STORY
    assert run("export", "all.csv").output == "Wrote 2 searches to all.csv.\n"
    assert "Deleted 1 search and 2 clicks." in run("prune", "--before", "2026-04-13T12:01").output
    assert book.story() == STORY[1:]
    run("import", "all.csv")
    assert book.story() == STORY


def test_an_ambiguous_date_is_one_line_of_error_until_the_order_is_given(run, book):
    Path("old.csv").write_text(rows("04/12/2026 12:00"))
    refused = run("import", "old.csv")
    assert refused.exit_code == 1
    assert refused.output.startswith('Error: old.csv, line 2: "04/12/2026" could be April or')
    assert run("import", "old.csv", "--month-first").exit_code == 0
    assert book.story() == [(-86_400, "query 0")]


def test_a_refused_file_does_not_keep_the_others_out(run, book):
    Path("empty.csv").touch()
    Path("old.csv").write_text(LOG)
    assert run("import", "empty.csv", "old.csv").exit_code == 1
    assert book.story() == STORY


def test_prune_takes_no_date_that_could_be_read_two_ways(run):
    assert "year first" in run("prune", "--before", "03/04/2026").output


def test_a_killed_import_shows_nothing_and_can_be_run_again(book, tmp_path):
    content = HEADER + "".join(f"{NOON + n},visitor {n},fees,{FEES}\n" for n in range(20_000))
    command = [Path(sys.executable).with_name("goalsearch"), "--data", tmp_path, "log", "import"]

    def rows_written():
        with book.database.reading() as connection:
            return connection.scalar(select(func.count()).select_from(searches))

    with subprocess.Popen([*command, "/dev/stdin"], stdin=subprocess.PIPE) as importer:
        importer.stdin.write(content.encode())  # and the pipe stays open, so it cannot finish
        eventually(rows_written)
        importer.kill()
    assert book.story() == []
    summary = book.take(content)
    assert (summary.searches, summary.clicks, rows_written()) == (20_000, 20_000, 20_000)
