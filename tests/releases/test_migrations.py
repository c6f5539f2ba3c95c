"""The migrations, on both databases."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import event, insert, inspect, select, text, update

from goalstore import schema
from goalstore.database import Database
from goalstore.migrations import upgrade
from goaltext import StorageError


def structure(database):
    """Each table's columns, keys and indexes, as the database itself describes them."""
    with closing(database), database.engine.connect() as connection:
        found = inspect(connection)
        numbered = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
        never_reusing_ids = set(connection.scalars(text(numbered))) if database.file else ()
        return {
            table: (
                {
                    column["name"]: (str(column["type"]), column["nullable"], column["default"])
                    for column in found.get_columns(table)
                },
                found.get_pk_constraint(table)["constrained_columns"],
                sorted(each["column_names"] for each in found.get_unique_constraints(table)),
                sorted((each["name"], each["column_names"]) for each in found.get_indexes(table)),
                table in never_reusing_ids,
            )
            for table in found.get_table_names()
        }


def as_of_0_1_0(url, *statements):
    database = Database(url)
    with closing(database), database.engine.begin() as connection:
        upgrade(connection, "1")
        facts = "INSERT INTO meta VALUES ('format', '1'), ('epoch', 'first')"
        for statement in ("DROP TABLE goalsearch_version", facts, *statements):
            connection.execute(text(statement))
    return database


def declared(url, request):
    if url.startswith("sqlite"):
        database = Database(f"{url}.new")
    else:
        database = Database(request.getfixturevalue("postgresql").new_database())
    database.prepare()
    return structure(database)


def rows(database, *columns):
    with closing(database), database.reading() as connection:
        return connection.execute(select(*columns).order_by(columns[0])).all()


def test_revision_1_is_what_0_1_0_stored(tmp_path):
    with ZipFile(Path(__file__).with_name("0.1.0.zip")) as release:
        stored = structure(Database(f"sqlite:///{release.extract('data/log.db', tmp_path)}"))
    revision = structure(as_of_0_1_0(f"sqlite:///{tmp_path}/log.db"))
    assert set(revision) - set(stored) <= {"report_parts", "report_manifest"}  # made on first use
    assert stored == {table: revision[table] for table in stored}


@pytest.mark.parametrize("unused", [(), ("rules", "report_parts", "crawl_format", "crawl_urls")])
def test_the_migrated_schema_is_the_declared_one(database_url, request, unused, caplog):
    database = as_of_0_1_0(database_url, *(f"DROP TABLE {table}" for table in unused))
    assert rows(database, schema.version.c.version_num) == [(schema.REVISION,)]
    assert structure(database) == declared(database_url, request)
    assert "upgraded" in caplog.text


def test_a_batch_s_key_and_whether_it_is_simulated_move_to_columns(database_url):
    database = as_of_0_1_0(
        database_url,
        "INSERT INTO batches VALUES (1, 'a.csv (key ghpabcdefg)', 0, 1),"
        " (2, 'simulated traffic', 0, 1)",
    )
    assert rows(database, *schema.batches.c["source", "visitor_key_id", "simulated"]) == [
        ("a.csv", "019abcdef0", False),
        ("simulated traffic", None, True),
    ]


def in_processes(target, *arguments, count=1):
    context = multiprocessing.get_context("fork")
    together = context.Barrier(count)
    workers = [context.Process(target=target, args=(together, *arguments)) for _ in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return [worker.exitcode for worker in workers]


def start_and_write(together, url):
    together.wait()
    with Database(url).writing() as connection:
        connection.execute(insert(schema.batches).values(source="worker", started=0))


def test_workers_may_start_together_on_an_old_database(database_url):
    database = as_of_0_1_0(database_url)
    assert in_processes(start_and_write, database_url, count=4) == [0] * 4
    assert len(rows(database, schema.batches.c.id)) == 4


def die_upgrading(_, url):
    database = Database(url)

    @event.listens_for(database.engine, "before_cursor_execute")
    def die(connection, cursor, statement, *_):
        if "DROP TABLE crawl_format" in statement:
            os.kill(os.getpid(), 9)

    database.prepare()


def test_an_upgrade_that_is_killed_changes_nothing_and_runs_again(database_url, request):
    database = as_of_0_1_0(database_url)
    before = structure(database)
    assert in_processes(die_upgrading, database_url) == [-9]
    assert structure(database) == before
    database.prepare()
    assert structure(database) == declared(database_url, request)


def test_a_later_revision_is_refused(database_url):
    with closing(Database(database_url)) as database, database.writing() as connection:
        connection.execute(update(schema.version).values(version_num="99"))
    with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
        Database(database_url).prepare()


def test_a_host_app_s_own_migrations_are_left_alone(database_url):
    theirs = "CREATE TABLE alembic_version AS SELECT 'abc' AS version_num"
    with closing(as_of_0_1_0(database_url, theirs)) as database, database.reading() as connection:
        assert connection.scalar(text("SELECT * FROM alembic_version")) == "abc"


def test_only_an_upgrade_imports_alembic(tmp_path):
    program = """
import sys
from goalstore.database import Database
for _ in ("new", "current"):
    Database(sys.argv[1]).prepare()
sys.exit("alembic" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, f"sqlite:///{tmp_path}/log.db"], check=True)
