"""Tables with a row for each search or click."""

import re
from collections.abc import Mapping

from goalstore.tables import Row
from goalsuggest.imports.summary import Fault
from goalsuggest.imports.times import Times
from goalsuggest.imports.traffic import NO_VALUE, Entry, Traffic, check_person, small_number
from goalsuggest.log import Click, Search

MAX_POSITION = 2**15

_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")


class RowReader:
    def __init__(self, traffic: Traffic, times: Times) -> None:
        self.traffic, self.times = traffic, times

    def entry(self, row: Row) -> Entry:
        cells = cells_of(row)
        search = self.search(cells)
        url = cells.get("url", "")
        if url.lower() in NO_VALUE:
            return search, None
        clicked = (
            self.times.seconds(cells["click_time"]) if cells.get("click_time") else search.time
        )
        return search, Click(search.id, clicked, self.url(cells), position_of(cells))

    def url(self, cells: Mapping[str, str]) -> str:
        return self.traffic.url(cells["url"])

    def search(self, cells: Mapping[str, str]) -> Search:
        check_person(cells.get("agent"))
        time, hits = self.times.seconds(time_of(cells)), small_number(cells.get("hits"))
        return self.traffic.search(time, cells.get("visitor", ""), cells.get("query", ""), hits)


def cells_of(row: Row) -> Mapping[str, str]:
    if row.problem:
        raise Fault(row.problem)
    return row.cells


def time_of(cells: Mapping[str, str]) -> str:
    """The row's time, which may be split into a date and a time of day."""
    time, date = cells.get("time", ""), cells.get("date")
    return f"{date} {time}".strip() if date and (not time or _CLOCK_ONLY.match(time)) else time


def position_of(cells: Mapping[str, str]) -> int | None:
    return small_number(cells.get("position"), MAX_POSITION)
