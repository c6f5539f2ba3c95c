"""Turning some of the log's events into tallies. Each event adds to them on its own."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, FromClause, Select, case, exists, select

from goalstore.arrays import Array
from goalstore.schema import clicks, pages, searches
from goalsuggest.log.events import WINDOW_SECONDS, Origin
from goalsuggest.reports.tally import ARMS, DAY, PAGES, QUERIES, TAKEN, Layout, Tally, site_code
from goalsuggest.types import INTENTS, STRATEGIES
from goaltext import Site
from goaltext.urls import host_and_path

_other = clicks.alias("other")
_child = searches.alias("child")
_CLICKED_SEARCH = clicks.join(searches, searches.c.id == clicks.c.search)
# A suggestion's link that is passed on, or opened again much later, is not another click on it.
_TAKEN_SUGGESTION = _child.join(
    searches,
    (searches.c.id == _child.c.parent)
    & (_child.c.origin == Origin.SUGGESTION.value)
    & (_child.c.visitor == searches.c.visitor)
    & (_child.c.time <= searches.c.time + WINDOW_SECONDS),
)
_IS_FIRST = ~exists().where(_other.c.search == clicks.c.search, _other.c.seq < clicks.c.seq)
_IS_EMPTY = case((searches.c.hits == 0, 1), else_=0)
_DAY = searches.c.time // DAY
_IN_EXPERIMENT = searches.c.experiment.is_not(None)
_ARM = (
    _DAY,
    searches.c.experiment,
    case({name: code for code, name in enumerate(STRATEGIES)}, value=searches.c.strategy, else_=-1),
    case({name: code for code, name in enumerate(INTENTS)}, value=searches.c.intent, else_=-1),
    searches.c.visitor,
)

# Left to itself, PostgreSQL scans every search for each step's clicks, and compiles the query too.
_LOOK_UP_BY_KEY = "SET LOCAL enable_hashjoin = 0; SET LOCAL enable_mergejoin = 0; SET LOCAL jit = 0"


class Events(NamedTuple):
    """The searches and clicks of some batches, within two ranges of sequence numbers."""

    batches: Collection[int]
    searches: range
    clicks: range

    def steps(self, size: int) -> Iterator["Events"]:
        for start in range(0, max(len(self.searches), len(self.clicks)), size):
            step = slice(start, start + size)
            yield Events(self.batches, self.searches[step], self.clicks[step])

    def among(self, table: FromClause) -> ColumnElement[bool]:
        seqs = self.clicks if table is clicks else self.searches
        return table.c.seq.between(seqs.start, seqs.stop - 1) & table.c.batch.in_(self.batches)


def count_traffic(connection: Connection, events: Events) -> Iterator[Tally]:
    """A search belongs to the site that it was limited to, or else to that of its first click."""
    facts = select(_DAY, searches.c.query, searches.c.scope, _IS_EMPTY)
    day, query, scopes, empty = _columns(connection, facts.where(events.among(searches)))
    site, hosts = _sites(scopes, _scope_host)
    yield _tally(QUERIES, day, query, site, 1, empty, 0, hosts=hosts)

    facts = facts.add_columns(_IS_FIRST, clicks.c.page, pages.c.url).where(events.among(clicks))
    facts = facts.select_from(_CLICKED_SEARCH.join(pages, pages.c.id == clicks.c.page))
    day, query, scopes, empty, is_first, page, urls = _columns(connection, facts)
    page_site, page_hosts = _sites(urls, lambda url: host_and_path(url)[0])
    yield _tally(PAGES, day, page, page_site, 1, hosts=page_hosts)

    # A first click takes its search out of where it was counted, and puts it back as clicked.
    site, hosts = _sites(scopes, _scope_host)
    first = np.array(is_first, bool)
    yield _tally(QUERIES, day, query, site, -1, np.negative(empty), 0).where(first)
    site = np.where(site == site_code(""), page_site, site)
    yield _tally(QUERIES, day, query, site, 1, empty, 1, hosts=hosts | page_hosts).where(first)


def count_arms(connection: Connection, events: Events) -> Iterator[Tally]:
    arms = select(*_ARM).where(_IN_EXPERIMENT)
    facts = arms.add_columns(searches.c.shown_count).where(events.among(searches))
    *arm, shown = _columns(connection, facts)
    yield _tally(ARMS, *arm, 1, shown, 0)

    facts = arms.select_from(_CLICKED_SEARCH).where(events.among(clicks), _IS_FIRST)
    yield _tally(ARMS, *_columns(connection, facts), 0, 0, 1)

    # A suggestion follows its search directly unless a result was clicked in between.
    direct = ~exists().where(_other.c.search == searches.c.id, _other.c.time < _child.c.time)
    facts = arms.add_columns(searches.c.id, direct).where(events.among(_child))
    facts = facts.select_from(_TAKEN_SUGGESTION)
    *arm, is_direct = _columns(connection, facts)
    yield _tally(TAKEN, *arm, 1, is_direct)


def _columns(connection: Connection, statement: Select[Any]) -> Sequence[Sequence[Any]]:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(_LOOK_UP_BY_KEY)
    rows = connection.execute(statement).all()
    return list(zip(*rows, strict=True)) or [()] * len(statement.selected_columns)


def _tally(layout: Layout, *values: Any, hosts: frozenset[str] = frozenset()) -> Tally:
    """`values` are in the layout's order: a column each, or one number for every row."""
    columns = np.broadcast_arrays(*(np.asarray(value, np.int64) for value in values))
    return Tally(layout, dict(zip(layout.keys + layout.counts, columns, strict=True)), hosts)


def _sites(texts: Sequence[str], host_of: Callable[[str], str]) -> tuple[Array, frozenset[str]]:
    hosts = {text: host_of(text) for text in set(texts)}
    codes = {text: site_code(host) for text, host in hosts.items()}
    return np.fromiter(map(codes.__getitem__, texts), np.int64), frozenset(hosts.values()) - {""}


def _scope_host(scope: str) -> str:
    """The one host that a scope is limited to, or nothing."""
    included = [piece.removeprefix("site:") for piece in scope.split() if piece[0] != "-"]
    hosts = {Site.parse(site).host for site in included}
    return hosts.pop() if len(hosts) == 1 else ""
