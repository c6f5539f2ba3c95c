"""Writing one search or click as it happens."""

from dataclasses import replace

from goalstore.database import Database
from goalstore.schema import LIVE
from goalsuggest.log.events import IDS_PER_WINDOW, WINDOW_SECONDS, Click, Search
from goalsuggest.log.hotline import Hotline
from goalsuggest.log.statements import Statements, click_row, page_row, query_row, search_row
from goaltext import fingerprint


class LiveWriter:
    """Writing an event twice does no harm, so one whose fate is unknown can be tried again."""

    def __init__(self, database: Database) -> None:
        self._line = Hotline(database)
        self._sql = Statements(database)

    def write(self, event: Search | Click) -> int | None:
        """Commit `event` and return its search's id, unless it is a click without a search."""
        return self._search(event) if isinstance(event, Search) else self._click(event)

    def close(self) -> None:
        self._line.close()

    def _search(self, search: Search) -> int:
        query = fingerprint(search.query)
        wanted = (search.id, search.id - IDS_PER_WINDOW, search.time - WINDOW_SECONDS, query)
        [(earlier, known)] = self._line.run(self._sql.find_search_and_query, wanted)
        if earlier is not None:
            return int(earlier)
        if not known:
            self._line.run(self._sql.add_query, query_row(search.query))
        self._line.run(self._sql.add_search, search_row(search, LIVE, query))
        return search.id

    def _click(self, click: Click) -> int | None:
        # A search that had to wait may have turned out to repeat one from the window before.
        page = fingerprint(click.url)
        wanted = (click.search, click.search - IDS_PER_WINDOW, -1, page)
        [(search, known)] = self._line.run(self._sql.find_search_and_page, wanted)
        if search is None:
            return None
        if not known:
            self._line.run(self._sql.add_page, page_row(click.url))
        self._line.run(self._sql.add_click, click_row(replace(click, search=search), LIVE, page))
        return int(search)
