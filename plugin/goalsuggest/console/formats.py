"""Numbers, times and links as the console's pages spell them."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from urllib.parse import unquote

from goaltext.units import DAY, HOUR

_UNITS = ((DAY, "day"), (HOUR, "hour"), (60, "minute"), (1, "second"))


def count(number: float) -> str:
    return f"{number:,.0f}"


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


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
    """A URL to read, not to follow."""
    readable = unquote(url)
    return (readable if readable.isprintable() else url).removeprefix("https://")
