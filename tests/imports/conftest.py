from datetime import UTC, datetime

import pytest

from goalsuggest.imports import import_log
from goalsuggest.log import Database, EventLog, Keys
from tests.support.waiting import Clock

NOON = int(datetime(2026, 4, 13, 12, tzinfo=UTC).timestamp())


class Logbook:
    """A log, and a quick way to import text into it."""

    def __init__(self, folder, url=None):
        folder.mkdir(exist_ok=True)
        self.folder, self.clock = folder, Clock(NOON + 86_400)
        self.database = Database(url or f"sqlite:///{folder}/log.db", folder)
        self.log, self.keys = EventLog(self.database, self.clock), Keys(self.database, self.clock)

    def take(self, content, **options):
        path = self.folder / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_log(self.log, self.keys, path, **options)

    def story(self):
        """Each search as its seconds after noon, its query and its clicked URLs."""
        events = self.log.events()
        return [(s.time - NOON, s.query, *(click.url for click in clicks)) for s, clicks in events]

    def visitors(self):
        return [search.visitor for search, _ in self.log.events()]

    def replace_key(self):
        self.clock.now += 29 * 7 * 86_400


@pytest.fixture
def book(tmp_path):
    book = Logbook(tmp_path)
    yield book
    book.database.close()


@pytest.fixture
def any_book(tmp_path, database_url):
    """On SQLite, and on PostgreSQL."""
    book = Logbook(tmp_path, database_url)
    yield book
    book.database.close()
