"""The periods that a recompute looks at, counted back from its `as_of`."""

from dataclasses import dataclass
from typing import Self

from goalsuggest.settings import Settings
from goaltext import InputError

HOUR = 3600
DAY = 24 * HOUR


@dataclass(frozen=True)
class Windows:
    """Unix seconds. Each period begins just after its `since`, and ends with `as_of`."""

    as_of: int
    graph_since: int
    recent_since: int
    activity_since: int

    @classmethod
    def ending(cls, as_of: int, settings: Settings) -> Self:
        if not 0 <= as_of < 2**32:
            raise InputError("That moment is outside the years 1970 to 2105, which a log can hold.")
        days = (settings.window_weeks * 7, settings.hot_window_days, settings.hot_history_days + 1)
        return cls(as_of, *(as_of - count * DAY for count in days))

    @property
    def needed_since(self) -> tuple[int, int]:
        """How far back searches are needed, and how far back clicks are."""
        return self.activity_since, min(self.graph_since, self.recent_since, self.activity_since)
