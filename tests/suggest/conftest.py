import pytest

from goalindex import Index
from tests.support.history import History


@pytest.fixture
def log(tmp_path):
    return History(tmp_path)


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")


@pytest.fixture
def site(tmp_path, index):
    """A log with an index as its catalog."""
    return History(tmp_path, catalog=index)
