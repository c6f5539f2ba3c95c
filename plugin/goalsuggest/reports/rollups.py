"""Reading the day rollups, together with the events that the job has not counted yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from sqlalchemy import Connection, Table, select

from goalstore.database import Database
from goalstore.schema import LIVE, clicks, searches
from goalsuggest.log.cursor import last_key
from goalsuggest.reports.counting import Events, count_arms, count_traffic
from goalsuggest.reports.manifest import read_manifest
from goalsuggest.reports.tally import ARMS, TAKEN, Layout, Tally

MAX_UNCOUNTED = 30_000
"""How many searches, and how many clicks, a page will count itself when the job is behind."""


class Rollups:
    """The log's tallies at one moment, up to its very last event."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._manifest = manifest = read_manifest(connection)
        imports = manifest.uncounted_imports(connection)
        batches = {LIVE, *imports}
        self._recent = Events(
            batches,
            self._newest(searches, batches, manifest.last_search),
            self._newest(clicks, batches, manifest.last_click),
        )
        left_out = (
            self._recent.searches.start > manifest.last_search + 1
            or self._recent.clicks.start > manifest.last_click + 1
        )
        # An import may have begun before the last run, and only the job looks that far back.
        self.is_behind = left_out or bool(imports and manifest.last_search)

    def tally(self, layout: Layout, days: range) -> Tally:
        return Tally.joined(layout, self.pieces(layout, days))

    def pieces(self, layout: Layout, days: range) -> list[Tally]:
        """Tallies that add up to the whole, for a sum that has no need to join them first."""
        recent = self._recent_arms if layout in (ARMS, TAKEN) else self._recent_traffic
        stored = self._manifest.tallies(self.connection, layout, days)
        return stored + [new.within(days) for new in recent if new.layout == layout]

    @cached_property
    def _recent_traffic(self) -> list[Tally]:
        return list(count_traffic(self.connection, self._recent))

    @cached_property
    def _recent_arms(self) -> list[Tally]:
        return list(count_arms(self.connection, self._recent))

    def _newest(self, table: Table, batches: set[int], counted: int) -> range:
        uncounted = select(table.c.seq).where(table.c.seq > counted, table.c.batch.in_(batches))
        too_old = uncounted.order_by(table.c.seq.desc()).offset(MAX_UNCOUNTED).limit(1)
        last = last_key(self.connection, table)
        return range((self.connection.scalar(too_old) or counted) + 1, last + 1)


@contextmanager
def open_rollups(database: Database) -> Iterator[Rollups]:
    with database.reading() as connection:
        yield Rollups(connection)
