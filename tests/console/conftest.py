import pytest

from goalsuggest.log import Database, EventLog
from tests.console.visits import NOON, Visits
from tests.support.waiting import Clock


@pytest.fixture
def clock():
    return Clock(NOON)


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    yield database
    database.close()


@pytest.fixture
def visits(database, clock):
    log = EventLog(database, clock)
    yield Visits(log)
    log.close()
