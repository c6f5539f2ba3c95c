import pytest

from goalindex import Index
from goalindex.opensearch import OpenSearchIndex
from goalindex.settings import IndexSettings


@pytest.fixture(params=["embedded", "opensearch"])
def connect(request, tmp_path):
    """Opens one index, as often as it is called. A test that uses it runs on both kinds."""
    if request.param == "embedded":
        return lambda **settings: Index(tmp_path / "index", **settings)
    server = request.getfixturevalue("opensearch")
    place = {"index_name": server.new_name(), "index_replicas": 0}
    return lambda **settings: OpenSearchIndex(server.url, IndexSettings(**place, **settings))


@pytest.fixture
def index(connect):
    return connect()
