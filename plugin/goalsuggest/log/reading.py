"""Reading events back."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any

from msgspec import json
from sqlalchemy import ColumnElement, Connection, Row, Table, select

from goalstore.schema import batches, clicks, pages, queries, searches
from goalsuggest.log.events import Click, Origin, Search
from goalsuggest.types import Kind

_SHOWN = json.Decoder(tuple[tuple[str, Kind], ...])

UNFINISHED = select(batches.c.id).where(batches.c.finished.is_(None))


def visible(events: Table) -> ColumnElement[bool]:
    """The condition that leaves out the searches or clicks of unfinished imports."""
    return events.c.batch.not_in(UNFINISHED)


def read_events(connection: Connection) -> Iterator[tuple[Search, list[Click]]]:
    rows = connection.execute(
        select(searches, queries.c.text, clicks.c.time.label("at"), pages.c.url, clicks.c.position)
        .join_from(searches, queries, queries.c.id == searches.c.query)
        .outerjoin(clicks, (clicks.c.search == searches.c.id) & visible(clicks))
        .outerjoin(pages, pages.c.id == clicks.c.page)
        .where(visible(searches))
        .order_by(searches.c.time, searches.c.seq, clicks.c.seq)
        .execution_options(yield_per=2000)
    )
    for search, group in groupby(rows, attrgetter("id")):
        same = list(group)
        yield _search(same[0]), [Click(search, r.at, r.url, r.position) for r in same if r.url]


def _search(row: Row[Any]) -> Search:
    return Search(
        id=row.id,
        time=row.time,
        visitor=row.visitor,
        query=row.text,
        scope=row.scope,
        origin=Origin(row.origin),
        hits=row.hits,
        intent=row.intent,
        strategy=row.strategy,
        experiment=row.experiment,
        shown=_SHOWN.decode(row.shown) if row.shown else (),
        parent=row.parent,
    )
