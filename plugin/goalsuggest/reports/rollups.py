"""The rollups: tables of counts by day and site, which the traffic reports add up.

Whatever new events touch is counted again from the log, so a run may be killed or repeated.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    delete,
    func,
    insert,
    literal,
    select,
    true,
    union,
    union_all,
)

from goalstore.database import Database
from goalstore.schema import (
    clicks,
    meta,
    pages,
    report_pages,
    report_queries,
    report_sites,
    searches,
)
from goalsuggest.log.cursor import Cursor, visible
from goaltext import Site, StorageError
from goaltext.units import DAY
from goaltext.urls import host_and_path

MAX_CATCH_UP = 5000
"""The most new searches, or clicks, to count in one transaction. More wait for the job."""

_NAME = "reports"  # of the write lock, and of the cursor's row in `meta`
_MAX_HOST_CHARACTERS = 300  # a scope is typed by anyone, and PostgreSQL limits the size of a key

Rows = list[dict[str, Any]]


class Rollups(NamedTuple):
    connection: Connection
    is_behind: bool
    """Whether the tables wait for the job, as after a large import or a prune."""


@contextmanager
def open_rollups(database: Database) -> Iterator[Rollups]:
    """For the console. The newest events are counted first, so that a search shows at once."""
    try:
        is_behind = _catch_up(database) is None
    except StorageError:  # a database that cannot be written may still be read
        is_behind = True
    with database.reading() as connection:
        yield Rollups(connection, is_behind)


def refresh(database_url: str) -> dict[str, int]:
    """The "reports" job."""
    database = Database(database_url)
    try:
        return {"days_updated": roll_up(database)}
    finally:
        database.close()


def roll_up(database: Database) -> int:
    """Bring the tables up to date, and say how many days that changed."""
    days = _catch_up(database)
    return _recount_days(database) if days is None else days


def _catch_up(database: Database) -> int | None:
    """Recount just the queries and pages of the new events. None if there are too many."""
    with database.reading() as connection:
        start, end = _saved_cursor(connection), Cursor.at_end(connection)
        if start == end:
            return 0
        searched, clicked = _since(start)
        new_searches = connection.execute(searched.limit(MAX_CATCH_UP + 1)).all()
        new_clicks = connection.execute(clicked.limit(MAX_CATCH_UP + 1)).all()
    if max(len(new_searches), len(new_clicks)) > MAX_CATCH_UP:
        return None
    query_ids, page_ids = defaultdict(set), defaultdict(set)
    for day, query in new_searches:
        query_ids[day].add(query)
    for day, query, page in new_clicks:
        query_ids[day].add(query)
        page_ids[day].add(page)
    with database.writing(_NAME) as connection:
        if not start:
            for table in (report_queries, report_pages, report_sites):
                connection.execute(delete(table))
        for day, ids in query_ids.items():
            by_query = _count_queries(connection, day, searches.c.query.in_(ids))
            by_page = _count_pages(connection, day, clicks.c.page.in_(page_ids[day]))
            _replace(connection, report_queries, day, by_query, report_queries.c.query.in_(ids))
            _replace(connection, report_pages, day, by_page, report_pages.c.page.in_(page_ids[day]))
            _total_sites(connection, day)
        _save_cursor(connection, end)
    return len(query_ids)


def _recount_days(database: Database) -> int:
    """Recount each day that has new events, reading outside the write lock."""
    with database.reading() as connection:
        start, end = _saved_cursor(connection), Cursor.at_end(connection)
        touched = [select(events.subquery().c.day).distinct() for events in _since(start)]
        if not start:  # a day may have lost all its events
            touched.append(select(report_sites.c.day))
        days = sorted(connection.scalars(union(*touched)))
    for day in days:
        with database.reading() as connection:
            by_query = _count_queries(connection, day, true())
            by_page = _count_pages(connection, day, true())
        with database.writing(_NAME) as connection:
            _replace(connection, report_queries, day, by_query, true())
            _replace(connection, report_pages, day, by_page, true())
            _total_sites(connection, day)
    with database.writing(_NAME) as connection:
        _save_cursor(connection, end)
    return len(days)


def _saved_cursor(connection: Connection) -> Cursor | None:
    """How far the log has been counted. None if all of it must be, as after a prune."""
    saved = connection.scalar(select(meta.c.value).filter_by(name=_NAME))
    cursor = msgspec.json.decode(saved, type=Cursor) if saved else Cursor()
    return cursor if cursor.is_valid(connection) else None


def _save_cursor(connection: Connection, cursor: Cursor) -> None:
    # During an import the old cursor stays, so that its rows are counted once they are visible.
    if not cursor.importing:
        saved = msgspec.json.encode(cursor).decode()
        connection.execute(delete(meta).filter_by(name=_NAME))
        connection.execute(insert(meta).values(name=_NAME, value=saved))


def _since(cursor: Cursor | None) -> tuple[Select[int, int], Select[int, int, int]]:
    """The events after `cursor`: (day, query) of searches, and (day, query, page) of clicks."""

    def later(events: Table) -> ColumnElement[bool]:
        return (events.c.seq > (cursor.last[events.name] if cursor else 0)) & visible(events)

    search_day, click_day = (time // DAY for time in (searches.c.time, clicks.c.searched))
    return (
        select(search_day.label("day"), searches.c.query).where(later(searches)),
        select(click_day.label("day"), clicks.c.query, clicks.c.page).where(later(clicks)),
    )


def _count_queries(connection: Connection, day: int, wanted: ColumnElement[bool]) -> Rows:
    """A search belongs to the site of its scope, or else of its first click or first result."""
    clicked = select(pages.c.url).where(pages.c.id == clicks.c.page, visible(clicks))
    first_url = clicked.where(clicks.c.search == searches.c.id).order_by(clicks.c.seq).limit(1)
    search, first_click = searches.c, first_url.scalar_subquery()
    facts = select(search.query, search.scope, search.hits, search.first_host, first_click)
    counts = defaultdict[tuple[int, str], list[int]](lambda: [0, 0, 0])
    for query, scope, hits, host, url in connection.execute(facts.where(_on(day), wanted)).all():
        site = _scope_host(scope) or (_url_host(url) if url else host or "")
        count = counts[query, site[:_MAX_HOST_CHARACTERS]]  # searches, clicked, empty
        count[0] += 1
        count[1] += url is not None
        count[2] += hits == 0
    names = report_queries.c.keys()
    return [dict(zip(names, (day, *key, *counts[key]), strict=True)) for key in sorted(counts)]


def _count_pages(connection: Connection, day: int, wanted: ColumnElement[bool]) -> Rows:
    """A click counts on the day of its search."""
    clicked = select(clicks.c.page, pages.c.url).where(pages.c.id == clicks.c.page, visible(clicks))
    of_day = clicked.where(clicks.c.search == searches.c.id, _on(day), wanted)
    counts = Counter((page, _url_host(url)) for page, url in connection.execute(of_day).all())
    names = report_pages.c.keys()
    return [dict(zip(names, (day, *key, counts[key]), strict=True)) for key in sorted(counts)]


def _on(day: int) -> ColumnElement[bool]:
    return searches.c.time.between(day * DAY, (day + 1) * DAY - 1) & visible(searches)


def _replace(
    connection: Connection, table: Table, day: int, rows: Rows, old: ColumnElement[bool]
) -> None:
    connection.execute(delete(table).where(table.c.day == day, old))
    if rows:
        connection.execute(insert(table), rows)


def _total_sites(connection: Connection, day: int) -> None:
    query, page, zero = report_queries.c, report_pages.c, literal(0)
    both = union_all(
        select(query.site, query.searches, query.clicked, query.empty, zero).filter_by(day=day),
        select(page.site, zero, zero, zero, page.clicks).filter_by(day=day),
    )
    site, *counts = both.subquery().c
    totals = select(literal(day), site, *map(func.sum, counts)).group_by(site)
    connection.execute(delete(report_sites).filter_by(day=day))
    connection.execute(insert(report_sites).from_select(report_sites.c.keys(), totals))


@lru_cache(1000)
def _scope_host(scope: str) -> str:
    """The one host that a scope is limited to, or nothing."""
    included = [piece.removeprefix("site:") for piece in scope.split() if piece[0] != "-"]
    hosts = {Site.parse(site).host for site in included}
    return hosts.pop() if len(hosts) == 1 else ""


@lru_cache(100_000)
def _url_host(url: str) -> str:
    return host_and_path(url)[0][:_MAX_HOST_CHARACTERS]
