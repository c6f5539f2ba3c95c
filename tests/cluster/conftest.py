import json

import pytest

from searchapp.installation import Installation
from tests.support.server import TOKEN, Server
from tests.support.traffic import PAGES


@pytest.fixture
def servers(postgresql, opensearch):
    """The settings that name an empty database and an empty index."""
    return {
        "database_url": postgresql.new_database(),
        "index_url": opensearch.url,
        "index_name": opensearch.new_name(),
    }


def configure(folder, settings):
    folder.mkdir(exist_ok=True)
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (folder / "goalsearch.toml").write_text("".join(lines))
    return Installation(folder)


@pytest.fixture
def operator(servers, tmp_path):
    """The cluster as a third machine sees it, which serves nothing."""
    installation = configure(tmp_path / "operator", servers)
    installation.index.add(PAGES)
    yield installation
    installation.suggester.database.close()


@pytest.fixture
def nodes(operator, servers, tmp_path):
    settings = servers | {"recompute_seconds": 2, "strategy": "baseline", "api_token": TOKEN}
    with Server(tmp_path / "a", **settings) as a, Server(tmp_path / "b", **settings) as b:
        yield a, b
