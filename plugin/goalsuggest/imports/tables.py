"""Tables with a row for each search or click, and tables of query counts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from goalstore.tables import Row
from goalsuggest.imports.normaliser import (
    NO_VALUE,
    Normaliser,
    RowEvents,
    check_person,
    small_number,
)
from goalsuggest.imports.summary import ImportSummary, Malformed, Skip
from goalsuggest.imports.times import Times
from goalsuggest.log import Click, Search, is_masked

MAX_POSITION = 2**15
MIN_COUNT = 3

_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "insgesamt", "totale"}
_TOTALS |= {"totaal", "total général", "total general", "gesamtsumme", "总计", "合計"}
# What analytics programs write in place of a query, such as (not set) or (other).
_NO_QUERY = re.compile(r"\([^()]*\)|Others|(Search )?[Kk]eyword not defined|")


class RowReader:
    def __init__(self, normaliser: Normaliser, times: Times) -> None:
        self.normaliser, self.times = normaliser, times
        self.unread_hits = 0
        """How many rows had a number of hits that could not be read."""

    def row_events(self, row: Row) -> RowEvents:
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
        return self.normaliser.url(cells["url"])

    def search(self, cells: Mapping[str, str]) -> Search:
        check_person(cells.get("agent"))
        if cells.get("query") == "(not set)":
            raise Skip("it has no query")
        time, hits = self.times.seconds(time_of(cells)), self.hits(cells)
        return self.normaliser.search(time, cells.get("visitor", ""), cells.get("query", ""), hits)

    def hits(self, cells: Mapping[str, str]) -> int | None:
        """None if unreadable. The row is kept, since it is useful without its hits."""
        hits = small_number(written := cells.get("hits", ""))
        self.unread_hits += hits is None and written.lower() not in NO_VALUE
        return hits


def cells_of(row: Row) -> Mapping[str, str]:
    if row.problem:
        raise Malformed(row.problem)
    return row.cells


def time_of(cells: Mapping[str, str]) -> str:
    """The row's time, which may be split into a date and a time of day."""
    time, date = cells.get("time", ""), cells.get("date")
    return f"{date} {time}".strip() if date and (not time or _CLOCK_ONLY.match(time)) else time


def position_of(cells: Mapping[str, str]) -> int | None:
    return small_number(cells.get("position"), MAX_POSITION)


def read_counts(
    rows: Iterable[Row], normaliser: Normaliser, summary: ImportSummary
) -> dict[str, int]:
    """Counts without clicks, as from Search Console. Rows for the same query are added up."""

    def read(row: Row) -> tuple[str, int]:
        if row.cells and _NO_QUERY.fullmatch(row.cells.get("query", "")):
            raise Skip("it is a total, or has no query")
        query, _ = normaliser.query(cells_of(row).get("query", ""))
        count = small_number(row.cells.get("count"))
        if count is None:
            raise Malformed("the count is not a whole number")
        if is_masked(query):
            raise Skip("the query holds personal data")
        return query, count

    counts = Counter[str]()
    for query, count in summary.take(rows, read):
        counts[query] += count
    for label in _TOTALS:
        if counts[label] >= counts.total() / 2:  # a row that sums the others
            del counts[label]
    common = {query: count for query, count in counts.items() if count >= MIN_COUNT}
    if rare := len(counts) - len(common):
        summary.notes.append(f"Queries left out for a count under {MIN_COUNT}: {rare:,}.")
    summary.notes.append("Counts only seed completions, for queries that have hits in the index.")
    return common
