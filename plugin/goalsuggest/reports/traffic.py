"""What people searched for and clicked in a period, as plain rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import Column, select

from goalstore.arrays import Array
from goalstore.schema import pages, queries
from goalsuggest.reports.rollups import Rollups
from goalsuggest.reports.tally import PAGES, QUERIES, Tally
from goaltext import Site

EPOCH = date(1970, 1, 1)
MAX_SITES = 100
_IDS_PER_LOOKUP = 10_000


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, the first and the last included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(last - timedelta(days - 1), last)

    @property
    def days(self) -> range:
        return range((self.first - EPOCH).days, (self.last - EPOCH).days + 1)

    @property
    def days_before(self) -> range:
        """The equally long stretch that leads up to this one."""
        return range(self.days.start - len(self.days), self.days.start)


class Daily(NamedTuple):
    """One count for each day."""

    searches: Array
    clicked: Array
    empty: Array


class Heading(NamedTuple):
    title: str
    holds: Literal["query", "url", "count", "change", "share"]


class Listing(NamedTuple):
    headings: Sequence[Heading]
    rows: Sequence[Sequence[str | float]]
    total: int
    """How many rows there would be without the limit."""
    sites: Sequence[str]
    """The period's busiest sites, whichever one was chosen."""


def daily(rollups: Rollups, days: range) -> Daily:
    counts = np.zeros((len(Daily._fields), len(days)), np.int64)
    for piece in rollups.pieces(QUERIES, days):
        for row, name in zip(counts, Daily._fields, strict=True):
            row += piece.per("day", name, days.stop)[days.start :]
    return Daily(*counts)


def top_queries(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    everywhere = rollups.tally(QUERIES, period.days)
    tally = everywhere.on(site)
    searches, clicked, empty = (tally.per("query", name) for name in Daily._fields)
    ids, total = _best(searches, searches > 0, limit)
    columns = {
        Heading("Query", "query"): _texts(rollups, queries.c.text, ids),
        Heading("Searches", "count"): searches[ids].tolist(),
        Heading("Click rate", "share"): (clicked[ids] / searches[ids]).tolist(),
        Heading("No results", "count"): empty[ids].tolist(),
    }
    return _listing(columns, total, everywhere)


def no_results(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    everywhere = rollups.tally(QUERIES, period.days)
    empty = everywhere.on(site).per("query", "empty")
    before = rollups.tally(QUERIES, period.days_before).on(site).per("query", "empty", len(empty))
    rise = empty - before[: len(empty)]
    # By rise, and where there is none or it is the same, by count.
    ids, total = _best(rise.clip(0) * (empty.max(initial=0) + 1) + empty, empty > 0, limit)
    columns = {
        Heading("Query", "query"): _texts(rollups, queries.c.text, ids),
        Heading("Searches", "count"): empty[ids].tolist(),
        Heading("Period before", "count"): before[ids].tolist(),
        Heading("Change", "change"): rise[ids].tolist(),
    }
    return _listing(columns, total, everywhere)


def no_clicks(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    everywhere = rollups.tally(QUERIES, period.days)
    tally = everywhere.on(site)
    searches, clicked, empty = (tally.per("query", name) for name in Daily._fields)
    answered = searches - empty
    ids, total = _best(answered, (answered > 0) & (clicked == 0), limit)
    columns = {
        Heading("Query", "query"): _texts(rollups, queries.c.text, ids),
        Heading("Searches with results", "count"): answered[ids].tolist(),
    }
    return _listing(columns, total, everywhere)


def top_destinations(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    everywhere = rollups.tally(PAGES, period.days)
    clicks = everywhere.on(site).per("page", "clicks")
    ids, total = _best(clicks, clicks > 0, limit)
    columns = {
        Heading("Page", "url"): _texts(rollups, pages.c.url, ids),
        Heading("Clicks", "count"): clicks[ids].tolist(),
        Heading("Share", "share"): (clicks[ids] / clicks.sum()).tolist(),
    }
    return _listing(columns, total, everywhere)


class Report(NamedTuple):
    title: str
    about: str
    make: Callable[[Rollups, Period, Site | None, int], Listing]


REPORTS = {
    "top-queries": Report("Top queries", "What people search for most.", top_queries),
    "no-results": Report(
        "No results",
        "Queries that no page matches in full, rising ones first. Each may call for a new page.",
        no_results,
    ),
    "no-clicks": Report(
        "No clicks", "Queries that have results, of which nobody clicked any.", no_clicks
    ),
    "destinations": Report(
        "Top destinations", "The pages that searches lead to.", top_destinations
    ),
}


def _best(scores: Array, listed: Array, limit: int) -> tuple[Array, int]:
    """The listed ids with the highest scores, best first, and how many are listed in all."""
    ids = np.flatnonzero(listed)
    return ids[np.argsort(-scores[ids], kind="stable")[:limit]], len(ids)


def _texts(rollups: Rollups, text: Column[str], ids: Array) -> list[str]:
    key, wanted = text.table.c.id, ids.tolist()
    found: dict[int, str] = {}
    for start in range(0, len(wanted), _IDS_PER_LOOKUP):
        lookup = select(key, text).where(key.in_(wanted[start : start + _IDS_PER_LOOKUP]))
        found.update(rollups.connection.execute(lookup).all())
    return [found[id] for id in wanted]


def _listing(columns: dict[Heading, list[str]], total: int, everywhere: Tally) -> Listing:
    rows = list(zip(*columns.values(), strict=True))
    return Listing(list(columns), rows, total, sorted(everywhere.busiest_hosts(MAX_SITES)))
