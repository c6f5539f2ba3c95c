"""Which events the rollups have counted, and into which parts."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, delete, insert, select

from goalstore import schema
from goalstore.schema import LIVE, batches
from goalsuggest.log.cursor import read_epoch
from goalsuggest.reports.tally import Layout, Tally

FORMAT = 1


class Manifest(msgspec.Struct):
    """Live events are counted up to a sequence number, and imports as whole batches."""

    epoch: str
    last_search: int = 0
    last_click: int = 0
    imports: set[int] = set()
    parts: dict[str, dict[int, int]] = {}
    """Part ids, by layout and day."""

    @property
    def part_ids(self) -> set[int]:
        return {part for by_day in self.parts.values() for part in by_day.values()}

    def uncounted_imports(self, connection: Connection) -> set[int]:
        finished = select(batches.c.id).where(batches.c.finished.is_not(None))
        return set(connection.scalars(finished)) - self.imports - {LIVE}

    def tallies(self, connection: Connection, layout: Layout, days: Collection[int]) -> list[Tally]:
        ids = [part for day, part in self.parts.get(layout.name, {}).items() if day in days]
        contents = select(schema.report_parts.c.content).where(schema.report_parts.c.id.in_(ids))
        return [Tally.unpacked(layout, content) for content in connection.scalars(contents)]


def read_manifest(connection: Connection) -> Manifest:
    """The stored manifest. After a prune, or with a part lost, nothing counts as counted."""
    epoch = read_epoch(connection)
    if content := connection.scalar(
        select(schema.report_manifest.c.content).filter_by(format=FORMAT)
    ):
        stored = msgspec.json.decode(content, type=Manifest)
        if stored.epoch == epoch and stored.part_ids <= stored_parts(connection):
            return stored
    return Manifest(epoch)


def write_manifest(connection: Connection, manifest: Manifest) -> None:
    content = msgspec.json.encode(manifest).decode()
    connection.execute(delete(schema.report_manifest))
    connection.execute(insert(schema.report_manifest).values(format=FORMAT, content=content))


def stored_parts(connection: Connection) -> set[int]:
    return set(connection.scalars(select(schema.report_parts.c.id)))
