"""Numbers, times, links and charts as the console's pages show them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from goalsuggest.types import Trend
from goaltext.units import DAY, HOUR, counted

_UNITS = ((DAY, "day"), (HOUR, "hour"), (60, "minute"), (1, "second"))


def count(number: float) -> str:
    return f"{number:,.0f}"


def change(number: float) -> str:
    return f"{number:+,.0f}".replace("-", "−") if number else "0"


def share(fraction: float, digits: int = 1) -> str:
    return f"{fraction:.{digits}%}"


def points(fraction: float) -> str:
    """The gap between two shares, in percentage points."""
    return f"{fraction * 100:+.2f}".replace("-", "−")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def day(when: date) -> str:
    return f"{when.day} {when:%b} {when.year}"


def moment(when: datetime | int) -> str:
    utc = datetime.fromtimestamp(when, UTC) if isinstance(when, int) else when.astimezone(UTC)
    return f"{day(utc)}, {utc:%H:%M:%S} UTC"


def day_of(timestamp: int) -> str:
    return day(datetime.fromtimestamp(timestamp, UTC))


def relative(when: datetime, now: datetime) -> str:
    seconds = (when - now).total_seconds()
    for size, unit in _UNITS:
        if whole := int(abs(seconds) // size):
            return f"in {counted(whole, unit)}" if seconds > 0 else f"{counted(whole, unit)} ago"
    return "just now"


def facts(report: Mapping[str, object]) -> list[tuple[str, str]]:
    """The counts in a run's report, each with a label."""
    found = {name: value for name, value in report.items() if isinstance(value, int)}
    if isinstance(intents := report.get("intents"), Mapping):
        found |= {f"{intent} queries": number for intent, number in sorted(intents.items())}
    return [(name.replace("_", " ").capitalize(), count(value)) for name, value in found.items()]


def is_web_address(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def address(url: str) -> str:
    """A URL for display: decoded, and without `https://`."""
    readable = unquote(url)
    return (readable if readable.isprintable() else url).removeprefix("https://")


class Point(NamedTuple):
    x: float
    """The middle of the bar or dot."""
    y: float
    """From the top, as SVG has it."""
    caption: str


@dataclass(frozen=True)
class Chart:
    """Positions are percentages of its size, so that one drawing fits any screen."""

    labels: Sequence[str]
    values: Sequence[float | None]
    """One for each label, or None where there is nothing to show."""
    spell: Callable[[float], str]
    """Writes a value as text."""
    threshold: float | None = None
    min_top: float = 2

    @cached_property
    def top(self) -> float:
        """The end of the scale: a round number whose half is round too."""
        highest = max(self.min_top, self.threshold or 0, *filter(None, self.values))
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

    def marks(self) -> list[Point | None]:
        """Where each value's bar or dot goes."""
        return [self._point(index) for index in range(len(self.values))]

    def segments(self) -> list[tuple[Point, Point]]:
        """The pieces of a line through the marks, broken where a value is missing."""
        return [(start, end) for start, end in pairwise(self.marks()) if start and end]

    def _point(self, index: int) -> Point | None:
        if (value := self.values[index]) is None:
            return None
        x = round((index + 0.5) * self.slot, 2)
        return Point(x, self.y(value), f"{self.labels[index]}: {self.spell(value)}")


def trend_chart(trend: Trend) -> Chart:
    before = [f"{counted(n, 'day')} before" for n in range(len(trend.history), 0, -1)]
    values = [*trend.history, trend.today]
    return Chart([*before, "Last 24 hours"], values, count, trend.threshold)
