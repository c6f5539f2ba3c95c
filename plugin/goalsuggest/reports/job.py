"""The "reports" job: count new events into the day rollups."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import delete

from goalstore import schema
from goalstore.database import Database, insert_row
from goalstore.schema import LIVE
from goalsuggest.reports.counting import Events, count_arms, count_traffic
from goalsuggest.reports.manifest import Manifest, read_manifest, stored_parts, write_manifest
from goalsuggest.reports.settling import settled_seqs
from goalsuggest.reports.tally import Layout, Tally

EVENTS_PER_STEP = 50_000

Additions = dict[tuple[Layout, int], list[Tally]]


def refresh(database_url: str) -> dict[str, int]:
    database = Database(database_url)
    try:
        return {"days_updated": roll_up(database)}
    finally:
        database.close()


def roll_up(database: Database) -> int:
    """Readers see none of a run until its manifest is written. Returns the days it changed."""
    with database.reading() as connection:
        manifest = read_manifest(connection)
        imports = manifest.uncounted_imports(connection)
    last_search, last_click = settled_seqs(database)
    every = Events(imports, range(1, last_search + 1), range(1, last_click + 1))
    live = Events(
        {LIVE}, every.searches[manifest.last_search :], every.clicks[manifest.last_click :]
    )
    additions = _count(database, [live, every] if imports else [live])
    for (layout, day), tallies in additions.items():
        _add_to_day(database, manifest, layout, day, tallies)
    manifest.last_search = max(manifest.last_search, last_search)
    manifest.last_click = max(manifest.last_click, last_click)
    manifest.imports |= imports
    _publish(database, manifest)
    return len({day for _, day in additions})


def _count(database: Database, uncounted: Iterable[Events]) -> Additions:
    additions: Additions = defaultdict(list)
    for step in (step for events in uncounted for step in events.steps(EVENTS_PER_STEP)):
        with database.reading() as connection:
            tallies = [*count_traffic(connection, step), *count_arms(connection, step)]
        for tally in tallies:
            for day, addition in tally.by_day():
                additions[tally.layout, day].append(addition)
    return additions


def _add_to_day(
    database: Database, manifest: Manifest, layout: Layout, day: int, additions: list[Tally]
) -> None:
    with database.reading() as connection:
        so_far = manifest.tallies(connection, layout, [day])
    content = Tally.joined(layout, so_far + additions).summed().packed()
    with database.writing() as connection:
        part = insert_row(connection, schema.report_parts, content=content)
    manifest.parts.setdefault(layout.name, {})[day] = part


def _publish(database: Database, manifest: Manifest) -> None:
    with database.writing() as connection:
        write_manifest(connection, manifest)
        replaced = stored_parts(connection) - manifest.part_ids
    for part in replaced:
        with database.writing() as connection:
            connection.execute(delete(schema.report_parts).filter_by(id=part))
