"""Where the marks of a chart go, in percent of its size, so that one drawing fits any screen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple


class Mark(NamedTuple):
    x: float
    """The middle of the mark."""
    y: float
    """From the top, as SVG has it."""
    caption: str


@dataclass(frozen=True)
class Chart:
    labels: Sequence[str]
    values: Sequence[float | None]
    """One for each label, or None where there is nothing to show."""
    spell: Callable[[float], str]
    threshold: float | None = None
    least_top: float = 2

    @cached_property
    def top(self) -> float:
        """The end of the scale: a round number whose half is round too."""
        highest = max(self.least_top, self.threshold or 0, *filter(None, self.values))
        power = 10.0 ** math.floor(math.log10(highest))
        return next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= highest)

    @property
    def slot(self) -> float:
        """The width that each value has to itself."""
        return 100 / len(self.values)

    def y(self, value: float) -> float:
        return round(100 - 100 * value / self.top, 2)

    def ticks(self) -> list[tuple[float, str]]:
        return [(self.y(value), self.spell(value)) for value in (0, self.top / 2, self.top)]

    def marks(self) -> list[Mark | None]:
        return [self._mark(place) for place in range(len(self.values))]

    def segments(self) -> list[tuple[Mark, Mark]]:
        """The pieces of a line through the marks, broken where a value is missing."""
        return [(start, end) for start, end in pairwise(self.marks()) if start and end]

    def _mark(self, place: int) -> Mark | None:
        if (value := self.values[place]) is None:
            return None
        x = round((place + 0.5) * self.slot, 2)
        return Mark(x, self.y(value), f"{self.labels[place]}: {self.spell(value)}")
