"""Dates as pages, documents and tables spell them. An ambiguous one is never guessed."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import partial

from dateutil import parser

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_COMPACT = re.compile(r"(?:D:)?((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAY = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")
# What programs write when they have no date.
_PLACEHOLDERS = (date.min, date(1601, 1, 1), date(1970, 1, 1), date(1980, 1, 1))


def first_date(*texts: str) -> date | None:
    """The day that the first readable text names, in that text's own time zone."""
    for text in filter(None, texts):
        try:
            if (day := _date(text.strip()[:80])) not in _PLACEHOLDERS:
                return day
        except (ValueError, ArithmeticError):
            continue
    return None


def _date(text: str) -> date:
    if found := _YEAR_FIRST.match(text) or _COMPACT.match(text):
        return date(*map(int, found.groups()))
    if found := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(found[1]), UTC).date()
    if found := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(int(found[1]))
    # Parse twice, with other defaults and day order. A partial or ambiguous date then differs.
    is_dotted = bool(_DOTTED.match(text))  # nobody writes month.day.year
    parse = partial(parser.parse, text, ignoretz=True)
    one = parse(default=datetime(2000, 1, 1, tzinfo=UTC), dayfirst=True).date()
    other = parse(default=datetime(2004, 3, 2, tzinfo=UTC), dayfirst=is_dotted).date()
    if one != other:
        raise ValueError(text)
    return one
