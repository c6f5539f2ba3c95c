"""What each release stored, every later one must open, on either kind of storage."""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest
from sqlalchemy import MetaData, func, select

from goalstore.database import Database
from tests.cluster.conftest import configure
from tests.releases.make import AS_OF
from tests.releases.test_migrations import as_of_0_1_0, die_upgrading, in_processes
from tests.support.commands import run
from tests.support.traffic import FEES

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))
FIRST_RELEASE = Path(__file__).with_name("0.1.0.zip")

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.stem)


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request):
    """For SQLite with the embedded index, or for PostgreSQL with OpenSearch."""
    settings = {"crawl_hours": 0}  # the crawled site is gone
    if request.param == "postgresql":
        postgresql, opensearch = map(request.getfixturevalue, ("postgresql", "opensearch"))
        settings["database_url"] = postgresql.new_database()
        settings |= {"index_url": opensearch.url, "index_name": opensearch.new_name()}
    return settings


def test_this_release_has_kept_its_data():
    assert version("goalsearch") in [release.stem for release in RELEASES]


@every_release
def test_a_data_folder_opens_whole(release, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    assert_whole(configure(tmp_path / "data", {"crawl_hours": 0}))


@every_release
def test_a_backup_restores_whole(release, settings, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    installation = configure(tmp_path / "restored", settings)
    run(installation.folder, "restore", tmp_path / "backup.zip")
    assert_whole(installation)


@every_release
def test_an_export_imports_whole(release, settings, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    original, copy = configure(tmp_path / "data", {}), configure(tmp_path / "imported", settings)
    run(copy.folder, "log", "import", tmp_path / "export.csv")
    events = list(original.suggester.log.events())
    assert len(events) > 100
    assert list(copy.suggester.log.events()) == events
    assert copy.suggester.log.seeds() == {"parking permits": 12}


def test_0_1_0_opens_whole_after_its_upgrade_was_killed(settings, tmp_path):
    shutil.unpack_archive(FIRST_RELEASE, tmp_path)
    if "database_url" in settings:
        fill_postgresql_as_0_1_0(settings["database_url"], tmp_path / "data/log.db")
        fill_opensearch_as_0_1_0(settings, tmp_path / "backup.zip")
    installation = configure(tmp_path / "data", settings)
    assert in_processes(die_upgrading, installation.database_url) == [-9]
    assert_whole(installation)


def fill_postgresql_as_0_1_0(url, log):
    source, target, stored = Database(f"sqlite:///{log}"), as_of_0_1_0(url), MetaData()
    with closing(source), closing(target):
        stored.reflect(source.engine)
        with source.engine.connect() as reader, target.engine.begin() as writer:
            for table in stored.sorted_tables:
                rows = reader.execute(select(table)).mappings().all()
                if rows and table.name != "meta":
                    writer.execute(table.insert(), rows)
                if (serial := table.autoincrement_column) is not None:
                    sequence = func.pg_get_serial_sequence(table.name, serial.name)
                    writer.execute(select(func.setval(sequence, func.max(serial))))


def fill_opensearch_as_0_1_0(settings, backup):
    name, meta = settings["index_name"], {"format": 1, "language": "english", "boilerplate": []}
    index = {"aliases": {name: {}}, "mappings": {"dynamic": False, "_meta": meta}}
    client = httpx.Client(base_url=settings["index_url"], trust_env=False, timeout=60)
    with client, ZipFile(backup) as archive:
        client.put(f"{name}-first", json=index).raise_for_status()
        for line in archive.read("pages.jsonl").splitlines():
            page = json.loads(line) | {"phrases": []}
            client.post(f"{name}/_doc?refresh=true", json=page).raise_for_status()


def assert_whole(installation):
    index, suggester = installation.index, installation.suggester
    suggester.recompute(AS_OF)

    def suggested(query):
        return [each.query for each in suggester.suggest(query, "baseline").suggestions]

    assert (len(list(index.pages())), index.problem()) == (5, None)
    assert [hit.url for hit in index.search("tuition").hits] == [FEES]
    assert (suggested("tuition"), suggested("parking")) == (["payment"], ["garage"])
    assert suggester.log.seeds() == {"parking permits": 12}
    [(search, [click])] = [each for each in suggester.log.events() if each[0].scope]
    assert (search.query, search.shown) == ("fees [number]", (("tuition", "related"),))
    assert (click.url, click.position) == (FEES, 1)
    assert len(suggester.experiments.all()) == 1
    [(site, pages)] = installation.crawler.sites()
    assert (list(site.exclude), pages) == (["/shop/"], 2)
    assert installation.status().healthy
