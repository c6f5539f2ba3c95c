import os

import pytest


def need(found, what):
    """Return `found`. Without it, skip on a user's machine, and fail in CI."""
    if not found:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"This test needs {what}.")
    return found
