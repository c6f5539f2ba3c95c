import pytest

from searchapp.installation import Installation
from tests.support.server import TOKEN, Server
from tests.support.traffic import PAGES


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def installation(folder):
    installation = Installation(folder)
    installation.index.add(PAGES)
    return installation


@pytest.fixture
def server(installation):
    """`baseline` suggests every query that leads to the same page, which is easy to arrange."""
    settings = {"recompute_seconds": 1, "strategy": "baseline", "api_token": TOKEN}
    with Server(installation.folder, workers=2, **settings) as server:
        yield server
