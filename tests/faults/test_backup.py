import json
import shutil
import signal
import stat
import subprocess
import sys
import zipfile

import pytest
from sqlalchemy import insert, select

from goalindex import Page
from goalstore import schema
from goaltext import parse
from searchapp.installation import Installation
from tests.support.commands import goalsearch, run
from tests.support.server import Server
from tests.support.traffic import FEES, PAGES, Crowd, click, logged, search, teach
from tests.support.waiting import eventually

SITE = {"url": "https://uni.example/", "include": ["/a/*"], "exclude": [], "problems": []}


def furnish(installation):
    """Something of every kind that must be carried."""
    suggester = installation.suggester
    for visitor in map(suggester.keys.visitor_named, "abc"):
        for query in ("tuition", "payment", "deadlines"):
            suggester.log.record_click(suggester.log.record_search(visitor, parse(query)), FEES, 1)
    with suggester.log.batch("queries.csv") as batch:
        batch.add_seeds({"parking permits": 12})
    suggester.rules.block("deadlines")
    suggester.rules.pin_suggestion("parking", "garage")
    suggester.experiments.start({"baseline": 50, "goal": 50})
    with suggester.database.writing() as connection:
        connection.execute(insert(schema.crawl_sites).values(**SITE, round=1, interrupted=False))
    suggester.recompute()


def contents(installation):
    suggester = installation.suggester
    with suggester.database.reading() as connection:
        sites = connection.execute(select(schema.crawl_sites)).all()
    return {
        "pages": sorted(installation.index.pages(), key=lambda page: page.url),
        "results": [hit.url for hit in installation.index.search("cost").hits],
        "events": list(suggester.log.events()),
        "advice": [suggester.suggest(query, "baseline") for query in ("tuition", "parking")],
        "completions": suggester.complete("park"),
        "rules": suggester.rules.all(),
        "experiments": suggester.experiments.all(),
        "sites": sites,
        "signing key": suggester.keys.signing,
    }


@pytest.fixture
def backup(installation, tmp_path):
    furnish(installation)
    file = tmp_path / "backup.zip"
    said = run(installation.folder, "backup", file)
    assert "3 pages, 9 searches, 9 clicks, 2 rules, 1 experiment, 1 crawled site" in said
    return file


def test_a_restore_into_either_database_gives_the_same_of_everything(
    installation, backup, database_url, tmp_path
):
    copy = Installation(tmp_path / "copy")
    copy.make_folder()
    (copy.folder / "goalsearch.toml").write_text(f'database_url = "{database_url}"')
    assert "Restored 3 pages" in run(copy.folder, "restore", backup)
    original = contents(installation)
    assert [suggestion.query for suggestion in original["advice"][0].suggestions] == ["payment"]
    assert contents(copy) == original

    copy.suggester.rules.block("exam leak")
    copy.suggester.log.record_click(copy.suggester.log.record_search(1, parse("new")), f"{FEES}/2")
    assert "10 searches, 10 clicks, 3 rules" in run(copy.folder, "backup", backup)


@pytest.mark.soak
def test_a_backup_taken_under_load_holds_all_that_came_before_it(server, installation, tmp_path):
    teach(server, "tuition")
    [link] = search(server, "payment")["results"]
    crowd, file, copy = Crowd(), tmp_path / "backup.zip", tmp_path / "copy"
    with crowd.visiting(server, at_once=2):
        eventually(lambda: len(crowd.clicked) > 50)
        before = set(crowd.clicked)
        assert "Saved" in goalsearch(installation.folder, "backup", file)
    assert crowd.lost(installation.database_url) == set()
    assert "Restored" in run(copy, "restore", file)
    with Server(copy) as restored:
        click(restored, link)
    found = logged(Installation(copy).database_url)
    assert all(found[query] for query in {*before, "payment"})


def test_settings_and_templates_come_along(installation, tmp_path):
    files = {
        "goalsearch.toml": 'language = "english"\nlogo = "art/logo.svg"',
        "art/logo.svg": "<svg/>",
        "static/site.css": "main {}",
        "translations/de/LC_MESSAGES/goalsearch.po": "",
        "templates/goalsearch/home.html": "Welcome",
    }
    for name, text in files.items():
        (installation.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (installation.folder / name).write_text(text)
    run(installation.folder, "backup", tmp_path / "backup.zip")
    run(tmp_path / "copy", "restore", tmp_path / "backup.zip")
    assert {name: (tmp_path / "copy" / name).read_text() for name in files} == files


def test_no_file_of_an_index_is_taken_from_a_backup(backup, tmp_path):
    with zipfile.ZipFile(backup, "a") as archive:
        for place in ("index", "./index", "/index", "../index", "log-derived", "static"):
            archive.writestr(f"files/{place}/foreign/_MAIN_99.toc", "Whoosh would unpickle this")
    run(tmp_path / "copy", "restore", backup)
    assert list(tmp_path.rglob("foreign")) == [tmp_path / "copy/static/foreign"]


def test_a_backup_is_private_and_lacks_the_visitor_key(installation, tmp_path):
    keys, file = installation.suggester.keys, tmp_path / "backup.zip"
    visitor = keys.visitor_at("192.0.2.1")
    with installation.suggester.database.reading() as connection:
        key = connection.scalar(select(schema.keys.c.value).filter_by(name="visitor"))
    run(installation.folder, "backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    with zipfile.ZipFile(file) as archive:
        assert archive.namelist() == ["goalsearch-backup.json", "log.db", "pages.jsonl"]
        assert key.encode() not in archive.read("log.db")
    run(tmp_path / "copy", "restore", file)
    assert Installation(tmp_path / "copy").suggester.keys.visitor_at("192.0.2.1") != visitor


def test_restore_overwrites_only_when_asked(installation, backup):
    saved = contents(installation)
    installation.index.add([Page("https://uni.example/new", "New")])
    installation.suggester.log.record_search(1, parse("new"))
    assert "--overwrite" in run(installation.folder, "restore", backup, exit_code=1)
    assert "new" in logged(installation.database_url)
    assert installation.index.count() == len(PAGES) + 1
    assert "Restored" in run(installation.folder, "restore", backup, "--overwrite")
    assert contents(Installation(installation.folder)) == saved


@pytest.mark.parametrize(
    "damage",
    [lambda content: content[:-200], lambda content: content[:500] + b"damage" + content[506:]],
    ids=["cut short", "altered"],
)
def test_a_damaged_backup_is_refused_before_anything_changes(backup, tmp_path, damage):
    backup.write_bytes(damage(backup.read_bytes()))
    assert "is damaged" in run(tmp_path / "copy", "restore", backup, exit_code=1)
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize("manifest", [{"format": 1}, []])
def test_a_backup_that_lacks_its_parts_is_refused(tmp_path, manifest):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.writestr("goalsearch-backup.json", json.dumps(manifest))
    assert "is damaged" in run(tmp_path / "copy", "restore", tmp_path / "backup.zip", exit_code=1)
    assert not (tmp_path / "copy").exists()


def test_a_backup_from_the_future_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as archive:
        archive.writestr("goalsearch-backup.json", json.dumps({"format": 99}))
    assert "format 99" in run(tmp_path / "copy", "restore", tmp_path / "backup.zip", exit_code=1)


def test_a_backup_to_a_link_goes_where_the_link_points(installation, backup, tmp_path):
    (link := tmp_path / "latest.zip").symlink_to(backup)
    earlier = backup.read_bytes()
    installation.suggester.rules.block("garage")
    run(installation.folder, "backup", link)
    assert link.is_symlink()
    assert backup.read_bytes() != earlier


def test_a_mistyped_path_destroys_no_file(installation, backup, tmp_path):
    good = backup.read_bytes()
    assert "nothing to back up" in run(tmp_path / "mistyped", "backup", backup, exit_code=1)
    assert backup.read_bytes() == good
    assert "not a backup" in run(
        installation.folder, "backup", installation.folder / "log.db", exit_code=1
    )


@pytest.mark.parametrize("lost", ["log.db", "index"])
def test_a_backup_of_lost_data_does_not_replace_the_good_one(installation, backup, lost):
    good, suggester = backup.read_bytes(), installation.suggester
    suggester.log.close()
    suggester.database.close()
    for path in installation.folder.glob(f"{lost}*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "was kept" in run(installation.folder, "backup", backup, exit_code=1)
    # Nor once a server has started on the remains, and they have begun to fill again.
    remains = Installation(installation.folder)
    remains.index.add(PAGES[:1])
    remains.suggester.log.record_search(remains.suggester.keys.visitor_named("a"), parse("new"))
    assert "was kept" in run(installation.folder, "backup", backup, exit_code=1)
    assert backup.read_bytes() == good


def test_a_pruned_log_is_no_lost_one(installation, backup):
    run(installation.folder, "log", "prune", "--before", "2080-01-01")
    assert "0 searches" in run(installation.folder, "backup", backup)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_backup_leaves_no_copy_of_the_log(installation, tmp_path, how):
    code = f"""
import os, searchapp.backup, searchapp.cli
searchapp.backup._pack = lambda *_: os.kill(os.getpid(), {how:d})
searchapp.cli.main()
"""
    (place := tmp_path / "backups").mkdir()
    arguments = ["backup", place / "monday.zip", "--data", installation.folder]
    assert subprocess.run([sys.executable, "-c", code, *arguments]).returncode
    assert bool(list(place.iterdir())) == (how == signal.SIGKILL)
    run(installation.folder, "backup", place / "tuesday.zip")
    assert [path.name for path in place.iterdir()] == ["tuesday.zip"]
