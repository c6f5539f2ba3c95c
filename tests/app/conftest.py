import pytest

from tests.support.campus import Campus


@pytest.fixture
def campus(tmp_path):
    return Campus(tmp_path)


@pytest.fixture(scope="session")
def untaught(tmp_path_factory):
    """For tests that neither read the log nor recompute, and so can share one app."""
    return Campus(tmp_path_factory.mktemp("untaught"), allowed_origins=["https://www.uni.example"])
