import pytest

from searchapp.installation import Installation
from tests.support.server import Server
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
    with Server(installation.folder, workers=2, recompute_seconds=1, strategy="baseline") as server:
        yield server
