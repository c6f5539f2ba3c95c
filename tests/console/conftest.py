import pytest

from goalsuggest import Suggester
from goalsuggest.log import Database, EventLog
from tests.console.host import Admin, host_app
from tests.console.visits import NOON, Visits
from tests.support.browser import chromium, open_page  # noqa: F401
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


@pytest.fixture
def suggester(tmp_path, clock):
    suggester = Suggester(f"sqlite:///{tmp_path}/log.db", clock=clock)
    yield suggester
    suggester.log.close()


@pytest.fixture
def searchers(suggester):
    return Visits(suggester.log)


@pytest.fixture
def admin(suggester):
    return Admin(host_app(suggester))
