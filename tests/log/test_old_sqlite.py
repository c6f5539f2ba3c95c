"""Everything that talks to the database, on SQLite 3.34 as RHEL 9 has it."""

import os
import sqlite3
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from goalsuggest.reports.rollups import roll_up
from searchapp.cli import main
from tests.crawl.website import Website, page
from tests.support.campus import HOURS, Campus
from tests.support.needs import need

# Lazy binding lets a Python that was built for a later SQLite load this one.
ON_OLD_SQLITE = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)
from tests.log.test_old_sqlite import use_everything
use_everything(sys.argv[1])
"""


def test_everything_works_on_sqlite_3_34(tmp_path, pytestconfig):
    library = need(os.environ.get("OLD_SQLITE"), "OLD_SQLITE, the path of libsqlite3.so 3.34")
    subprocess.run(
        [sys.executable, "-c", ON_OLD_SQLITE, tmp_path],
        env=os.environ | {"LD_PRELOAD": library},
        cwd=pytestconfig.rootpath,
        check=True,
    )


def use_everything(folder):
    assert sqlite3.sqlite_version_info[:2] == (3, 34)
    data, export, backup = (Path(folder, name) for name in ("data", "log.csv", "backup.zip"))

    def run(*arguments, on=data):
        result = CliRunner().invoke(main, ["--data", *map(str, (on, *arguments))])
        assert result.exit_code == 0, (arguments, result.output, result.exception)
        return result.output

    campus, site = Campus(data), Website()
    campus.suggester.experiments.start({"baseline": 50, "goal": 50})
    campus.suggester.rules.block("exam leak")
    campus.teach("library hours", HOURS)
    assert "library hours" in run("suggest", "library", "--explain")
    assert roll_up(campus.suggester.database)
    admin = campus.admin()
    for path in ("", "reports/top-queries", "inspector?q=library", "rules", "experiment"):
        assert admin.get(f"/admin/{path}", follow_redirects=True).status_code == 200

    site.paths = {"/": page("Home", "/visit"), "/visit": page("Visiting")}
    for _ in range(2):
        run("crawl", site.url)
    assert "/visit" in run("search", "visiting")

    run("log", "export", export)
    run("log", "import", export, on=Path(folder, "imported"))
    run("backup", backup)
    run("restore", backup, on=Path(folder, "restored"))
    assert "8 searches" in run("log", "prune", "--before", "2088-01-01")
    assert "failed" not in run("status")
