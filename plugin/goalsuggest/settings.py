"""The plugin's settings. docs/settings.md describes each."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from goalsuggest.types import Strategy

Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class Settings:
    strategy: Strategy = "goal"
    recompute_seconds: Positive = 30
    max_suggestions: Count = 5
    min_visitors: Count = 3
    click_ranking: bool = True

    # The published method.
    window_weeks: Count = 28
    top_pages: Count = 10
    hot_history_days: Count = 40
    hot_deviations: Positive = 3
    hot_window_days: Count = 7
    navigational_share: Share = 0.5

    # What `goal` adds.
    hot_visitors: Count = 10
    hot_chance: Share = 1e-5
    half_life_days: Positive = 7
    min_likelihood: Share = 0.02
