from hypothesis import HealthCheck, settings

from tests.support.opensearch import opensearch  # noqa: F401
from tests.support.postgresql import database_url, postgresql  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
