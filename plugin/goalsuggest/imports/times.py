"""Times as logs and spreadsheets spell them. An ambiguous date is never guessed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

from goalsuggest.imports.normaliser import ImportOptions
from goalsuggest.imports.summary import Ambiguous, Malformed
from goaltext import InputError
from goaltext.units import DAY

_LAST_SECOND = 3_755_289_600  # 2089, where search ids end
_SPREADSHEET_DAYS = (30_000, 69_000)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - it is in the file's zone

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:\d{6})?")
_SHORT_DATE = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CLOCK = re.compile(
    r"""(?:(?<=\d{4}):|(?<=\d)T|\s) (\d\d?):(\d\d) (?::(\d\d)(?:[.,]\d+)?)?
        \s* (?:([ap])\.?m\b\.?)? \s* (Z\b|UTC|GMT)? \s* (?:([+-])(\d\d?):?(\d\d)?\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_ZONE_NAME = re.compile(r"\s*[A-Z]{2,4}T\b")


class Times:
    def __init__(
        self, options: ImportOptions, all_times: Callable[[], Iterable[str]] = tuple
    ) -> None:
        """`all_times` reads the file's other times, to settle the order of day and month."""
        self._day_first = options.day_first
        self._zone = _zone_named(options.timezone)
        self._all_times = all_times
        self._date = lru_cache(4096)(self._read_date)

    def seconds(self, text: str) -> int:
        try:
            moment = self._moment(text)
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp()
        except (ValueError, OverflowError, OSError):
            raise Malformed("the time cannot be read" if text else "it has no time") from None
        if not 0 <= seconds < _LAST_SECOND:
            raise Malformed("the time is before 1970 or after 2088")
        return int(seconds)

    def _moment(self, text: str) -> datetime:
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._from_text(unicodedata.normalize("NFKC", text).strip("[]'"))

    def _from_text(self, text: str) -> datetime:
        clock = _CLOCK.search(text)
        if not clock:
            if ":" in text:
                raise ValueError(text)
            return datetime.combine(self._date(text), time())
        if _ZONE_NAME.match(text, clock.end()):
            raise Malformed("a zone name such as CST is ambiguous; write an offset such as -06:00")
        day = self._date(f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,@"))
        return datetime.combine(day, _time_of_day(clock))

    def _read_date(self, text: str) -> date:
        short = _SHORT_DATE.fullmatch(text)
        if not short:
            return _named_date(text)
        first, second, year = int(short[1]), int(short[3]), int(short[4])
        if self._day_first is None and first != second:
            self._day_first = self._settle_order(short)
        day, month = (first, second) if self._day_first else (second, first)
        return date(year if year > 99 else 2000 + year, month, day)

    def _settle_order(self, short: re.Match[str]) -> bool:
        """Whether days come first, going by this date or else by the file's others."""
        orders = _possible_orders(short)
        if len(orders) == 2:
            others = map(_possible_orders, filter(None, map(_SHORT_DATE.match, self._all_times())))
            orders = next((other for other in others if len(other) == 1), orders)
        if not orders:
            raise ValueError(short[0])
        if len(orders) == 2 and short[2] != ".":  # no country writes month.day.year
            months = " or ".join(f"{date(2000, int(short[at]), 1):%B}" for at in (1, 3))
            raise Ambiguous(f'"{short[0]}" could be {months}. Pass --day-first or --month-first.')
        return orders[0]


def _possible_orders(short: re.Match[str]) -> list[bool]:
    """The values of `day_first` that give the date a valid month."""
    months = {True: int(short[3]), False: int(short[1])}
    return [day_first for day_first, month in months.items() if 1 <= month <= 12]


def _named_date(text: str) -> date:
    """A date that has its year first or its month as a word. It must leave no part out."""
    if not re.search(r"^\d{4}|[^\W\d]{3}", text):
        raise ValueError(text)
    # dateutil fills gaps from a default, so a date is whole if two defaults give the same.
    defaults = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
    one, other = (parser.parse(text[:80], default=day, ignoretz=True).date() for day in defaults)
    if one != other:
        raise ValueError(text)
    return one


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second, half, utc, sign, zone_hours, zone_minutes = clock.groups("")
    hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    zone = UTC if utc else None
    if sign:
        offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
        zone = timezone(offset if sign == "+" else -offset)
    return time(hours, int(minute), int(second or 0), tzinfo=zone)


def _from_number(text: str) -> datetime:
    """20260403, a spreadsheet's day number, or Unix time in seconds or any finer unit."""
    if _COMPACT.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * DAY))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / per_second < _LAST_SECOND:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(text)


def _zone_named(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"{name!r} is not a time zone. Use a name like Europe/Zurich.") from error
