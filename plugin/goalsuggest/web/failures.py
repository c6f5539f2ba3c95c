"""No failure of the plugin may fail a search or a redirect."""

import logging
import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger("goalsuggest")


def attempt(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
    """What `work` returns. If it raises, the error is logged and the result is None."""
    try:
        return work(*args, **kwargs)
    except Exception as error:
        log_failure(error)
        return None


def log_failure(error: Exception) -> None:
    # The error's message stays out, as it may quote what someone searched for.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A request went on despite %s at:\n%s", type(error).__name__, frames)
