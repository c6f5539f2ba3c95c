"""What people searched for and clicked in a period, as plain rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import (
    Column,
    ColumnElement,
    Row,
    Select,
    Table,
    case,
    desc,
    false,
    func,
    select,
    true,
)

from goalstore.arrays import Array
from goalstore.schema import pages, queries, report_pages, report_queries, report_sites
from goalsuggest.reports.rollups import Rollups
from goaltext import Site

EPOCH = date(1970, 1, 1)
MAX_SITES = 100

_QUERY = report_queries.c.query.label("id")
_SEARCHES = func.sum(report_queries.c.searches)
_CLICKED = func.sum(report_queries.c.clicked)
_EMPTY = func.sum(report_queries.c.empty)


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
    day, sums = report_sites.c.day, (func.sum(report_sites.c[name]) for name in Daily._fields)
    totals = select(day, *sums).where(_within(report_sites, days)).group_by(day)
    by_day = {day: counts for day, *counts in rollups.connection.execute(totals)}
    return Daily(*np.array([by_day.get(day, (0, 0, 0)) for day in days]).T)


def top_queries(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    sums = _SEARCHES.label("searches"), _CLICKED.label("clicked"), _EMPTY.label("empty")
    counts = select(_QUERY, *sums).where(_searches_for(site, period.days))
    if site:
        counts = counts.having(func.max(report_queries.c.site) != "")
    found = _top(rollups, counts, queries.c.text, ["searches"], limit)
    headings = [
        Heading("Query", "query"),
        Heading("Searches", "count"),
        Heading("Click rate", "share"),
        Heading("No results", "count"),
    ]
    rows = [(row.text, row.searches, row.clicked / row.searches, row.empty) for row in found]
    return Listing(headings, rows, _total(found), _busiest_sites(rollups, period))


def no_results(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    day, empty = report_queries.c.day, report_queries.c.empty
    now = func.sum(case((day >= period.days.start, empty), else_=0))
    before = _EMPTY - now
    rise = case((now > before, now - before), else_=0)
    both = _searches_for(site, range(period.days_before.start, period.days.stop))
    counts = select(_QUERY, now.label("now"), before.label("before"), rise.label("rise"))
    counts = counts.where(both, empty > 0).having(now > 0)
    found = _top(rollups, counts, queries.c.text, ["rise", "now"], limit)
    headings = [
        Heading("Query", "query"),
        Heading("Searches", "count"),
        Heading("Period before", "count"),
        Heading("Change", "change"),
    ]
    rows = [(row.text, row.now, row.before, row.now - row.before) for row in found]
    return Listing(headings, rows, _total(found), _busiest_sites(rollups, period))


def no_clicks(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    answered = _SEARCHES - _EMPTY
    counts = select(_QUERY, answered.label("answered")).having(answered > 0, _CLICKED == 0)
    counts = counts.where(_searches_for(site, period.days))
    if site:  # a query whose visitors click on another site has not failed
        clicked = select(report_queries.c.query).where(report_queries.c.clicked > 0)
        elsewhere = clicked.where(_within(report_queries, period.days)).correlate(None)
        counts = counts.where(report_queries.c.query.not_in(elsewhere))
    found = _top(rollups, counts, queries.c.text, ["answered"], limit)
    headings = [Heading("Query", "query"), Heading("Searches with results", "count")]
    rows = [(row.text, row.answered) for row in found]
    return Listing(headings, rows, _total(found), _busiest_sites(rollups, period))


def top_destinations(rollups: Rollups, period: Period, site: Site | None, limit: int) -> Listing:
    counts = select(
        report_pages.c.page.label("id"), func.sum(report_pages.c.clicks).label("clicks")
    )
    counts = counts.where(_within(report_pages, period.days, site))
    found = _top(rollups, counts, pages.c.url, ["clicks"], limit)
    total = select(func.sum(report_sites.c.clicks)).where(_within(report_sites, period.days, site))
    all_clicks = rollups.connection.scalar(total)
    headings = [Heading("Page", "url"), Heading("Clicks", "count"), Heading("Share", "share")]
    rows = [(row.url, row.clicks, row.clicks / all_clicks) for row in found]
    return Listing(headings, rows, _total(found), _busiest_sites(rollups, period))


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


def _within(table: Table, days: range, site: Site | None = None) -> ColumnElement[bool]:
    """A site covers its subdomains and, if it names no port, every port."""
    host = "." + table.c.site + ":"
    on_site = host.contains(f".{site.host}:", autoescape=True) if site else true()
    return table.c.day.between(days.start, days.stop - 1) & on_site


def _searches_for(site: Site | None, days: range) -> ColumnElement[bool]:
    """Includes searches without a site (no click and no known result), as they may be for any."""
    siteless = _within(report_queries, days) & (report_queries.c.site == "")
    return _within(report_queries, days, site) | (siteless if site else false())


def _top(
    rollups: Rollups, counts: Select[Any], text: Column[str], order: Sequence[str], limit: int
) -> Sequence[Row[Any]]:
    """`counts` for each `id`, highest first, with the id's text and the `total` of such rows."""
    grouped = counts.group_by(counts.selected_columns.id).add_columns(
        func.count().over().label("total")
    )
    top = grouped.order_by(*map(desc, order), "id").limit(limit).subquery()
    named = select(top, text).where(text.table.c.id == top.c.id)
    ordered = named.order_by(*(top.c[name].desc() for name in order), top.c.id)
    return rollups.connection.execute(ordered).all()


def _total(found: Sequence[Row[Any]]) -> int:
    return int(found[0].total) if found else 0


def _busiest_sites(rollups: Rollups, period: Period) -> list[str]:
    site, activity = report_sites.c.site, func.sum(report_sites.c.searches + report_sites.c.clicks)
    named = select(site).where(_within(report_sites, period.days), site != "").group_by(site)
    return sorted(rollups.connection.scalars(named.order_by(activity.desc()).limit(MAX_SITES)))
