import pytest

from goalindex.settings import IndexSettings, open_index


@pytest.fixture(params=["embedded", "opensearch"])
def connect(request, tmp_path):
    """Opens one index, as often as it is called. A test that uses it runs on both kinds."""
    place = {}
    if request.param == "opensearch":
        server = request.getfixturevalue("opensearch")
        place = {"index_url": server.url, "index_name": server.new_name(), "index_replicas": 0}
    return lambda **settings: open_index(tmp_path / "index", IndexSettings(**place, **settings))


@pytest.fixture
def index(connect):
    return connect()
