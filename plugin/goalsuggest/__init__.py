"""Goal-oriented search suggestions, learned from a search engine's own searches and clicks."""

from importlib import import_module
from typing import TYPE_CHECKING

from goalsuggest.settings import Settings
from goalsuggest.types import (
    STRATEGIES,
    Advice,
    Catalog,
    Destination,
    Explanation,
    RankedHit,
    Ranking,
    Strategy,
    Suggestion,
)

if TYPE_CHECKING:
    from goalsuggest.suggester import Suggester
    from goalsuggest.web.extension import GoalSuggest

__all__ = [
    "STRATEGIES",
    "Advice",
    "Catalog",
    "Destination",
    "Explanation",
    "GoalSuggest",
    "RankedHit",
    "Ranking",
    "Settings",
    "Strategy",
    "Suggester",
    "Suggestion",
]

# Loaded on first use, so that a command or a child process pays only for what it touches.
_HEAVY = {"GoalSuggest": "goalsuggest.web.extension", "Suggester": "goalsuggest.suggester"}


def __getattr__(name: str) -> object:
    if name not in _HEAVY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HEAVY[name]), name)
