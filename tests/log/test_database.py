import multiprocessing
import socket
import stat

import pytest
from sqlalchemy import func, make_url, select, text
from sqlalchemy.exc import DBAPIError

from goalstore import schema
from goalsuggest.log import Database, Keys
from goaltext import InputError, StorageError, parse

SEARCHES = select(func.count()).select_from(schema.searches)


def test_a_reader_sees_one_moment_throughout(database, log):
    with database.reading() as connection:
        assert connection.scalar(SEARCHES) == 0
        log.record_search(1, parse("fees"))
        assert connection.scalar(SEARCHES) == 0
    with database.reading() as connection:
        assert connection.scalar(SEARCHES) == 1


def start_worker(url, folder, together):
    together.wait()
    database = Database(url, folder)
    database.prepare()
    (folder / f"{Keys(database).signing.hex()}.seen").touch()


def test_workers_that_create_the_database_at_once_agree_on_its_keys(database_url, tmp_path):
    context = multiprocessing.get_context("fork")
    arguments = (database_url, tmp_path, context.Barrier(8))
    workers = [context.Process(target=start_worker, args=arguments) for _ in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 8
    assert len(list(tmp_path.glob("*.seen"))) == 1


def test_another_program_s_tables_are_never_taken_for_ours(database_url):
    database = Database(database_url)
    with database.engine.begin() as connection:
        connection.execute(text("CREATE TABLE pages (body TEXT)"))
    with pytest.raises(StorageError, match="`pages` that is not ours"):
        database.prepare()


def test_a_mistake_in_a_statement_is_not_passed_off_as_an_outage(database):
    with pytest.raises(DBAPIError), database.reading() as connection:
        connection.execute(text("SELECT nothing FROM meta"))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_only_the_owner_can_read_the_log_and_the_keys(database, log):
    log.record_search(Keys(database).visitor_at("192.0.2.1"), parse("fees"))
    files = [database.file, database.file.with_name("log.db-wal"), database.folder / "keys.json"]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "log.db"
    file.write_text("time,visitor,query,url\n" * 100)
    with pytest.raises(StorageError, match=r"log\.db.*not a database"):
        Database(f"sqlite:///{file}").prepare()
    assert file.read_text() == "time,visitor,query,url\n" * 100


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(StorageError, match=r"data/log\.db"):
        Database(f"sqlite:///{tmp_path}/data/log.db").prepare()


def test_an_error_never_shows_the_password(postgresql):
    url = postgresql.new_database().replace("@", ":hunter2@") + "_missing"
    with pytest.raises(StorageError, match="does not exist") as caught:
        Database(url).prepare()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("url", ["log.db", "sqlite://", "sqlite:///:memory:", "mysql://a/b", ""])
def test_other_urls_are_refused_with_the_two_that_work(url):
    with pytest.raises(InputError, match=r"sqlite:///FILE or postgresql://"):
        Database(url)


def test_a_failover_url_reaches_the_server_that_answers(postgresql, tmp_path):
    url = make_url(postgresql.new_database())
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        servers = f"127.0.0.1:{unused.getsockname()[1]},{url.host}:{url.port}"
        written = url.render_as_string(False).replace(f"{url.host}:{url.port}", servers)
        first = Database(written, tmp_path)
        for database in (first, Database(first.url, tmp_path)):  # as a job opens it
            with database.reading() as connection:
                assert connection.scalar(SEARCHES) == 0
            database.close()
