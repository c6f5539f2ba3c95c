import pytest

from goalsuggest.log import Database, EventLog
from tests.support.waiting import Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(database_url, tmp_path):
    database = Database(database_url, tmp_path / "derived")
    database.prepare()
    yield database
    database.close()


@pytest.fixture
def log(database, clock):
    log = EventLog(database, clock)
    yield log
    log.close()
