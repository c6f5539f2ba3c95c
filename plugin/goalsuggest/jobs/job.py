"""What to run, and how often."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Report = Mapping[str, Any]

LIMIT_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    task: Callable[..., Report]
    """A module-level function, which a child process imports by name."""
    arguments: Mapping[str, Any]
    """They travel as JSON, as does the task's report."""
    seconds: float
    only_on_new_events: bool = False
    """While the log stands still, run hourly instead."""
    limit_seconds: float = LIMIT_SECONDS
    """A run that takes longer is taken to hang, and is ended."""
