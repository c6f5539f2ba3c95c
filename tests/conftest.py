import os

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support.opensearch import opensearch  # noqa: F401
from tests.support.postgresql import database_url, postgresql  # noqa: F401

SERVERS = ("postgresql", "opensearch")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=set(Phase) - {Phase.shrink, Phase.explain},  # these take minutes on a real index
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    """Leave out the soaks except in CI, and say which tests must share an xdist worker.

    One worker runs every test that needs a server. So each server starts once, and a test that
    stops one disturbs no other. The rest go by file, so that a file's fixtures are made once.
    """
    if not os.environ.get("CI"):
        config.hook.pytest_deselected(items=list(filter(is_soak, items)))
        items[:] = [item for item in items if not is_soak(item)]
    for item in items:
        group = "servers" if needs_server(item) else f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


def is_soak(item):
    return item.get_closest_marker("soak") is not None


def needs_server(item):
    """Whether it names a server as a fixture, or as the parameter of one like `database_url`."""
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return any(
        isinstance(name, str) and name in SERVERS for name in (*item.fixturenames, *parameters)
    )
