"""A log written search by search, with times counted back from one fixed moment."""

from datetime import UTC, datetime
from itertools import count

from goalsuggest import Settings, Suggester
from goalsuggest.log import Click, Search, search_id
from goalsuggest.simulation import record

NOW = 1_790_000_000
HOUR, DAY, WEEK = 3600, 86_400, 7 * 86_400


def url(page):
    return page if "://" in page else f"https://uni.example/{page}"


class History:
    def __init__(self, folder, catalog=None, database_url=None, **settings):
        self.suggester = Suggester(
            database_url or f"sqlite:///{folder}/log.db",
            catalog=catalog,
            settings=Settings(**settings),
            folder=folder / "derived",
        )
        self._visitors, self._visits = count(1000), []

    def add(self, query, *pages, times=1, ago=10 * DAY, visitor=None, position=None, **facts):
        """`times` searches that click all `pages`, each by a new visitor unless one is given."""
        for step in range(times):
            who, time = (
                (visitor, NOW - ago - step) if visitor else (next(self._visitors), NOW - ago)
            )
            search = Search(search_id(time, who, query, ""), time, who, query, **facts)
            clicks = [Click(search.id, time, url(page), position) for page in pages]
            self._visits.append((search, clicks))

    def daily(self, query, *pages, times=1, days=range(1, 41)):
        for day in days:
            self.add(query, *pages, times=times, ago=day * DAY + HOUR)

    def recompute(self, as_of=NOW):
        record(self.suggester.log, self._visits)
        self._visits = []
        return self.suggester.recompute(datetime.fromtimestamp(as_of, UTC))

    def advice(self, query, strategy=None):
        if self._visits:
            self.recompute()
        return self.suggester.suggest(query, strategy)

    def suggested(self, query, strategy=None):
        return [suggestion.query for suggestion in self.advice(query, strategy).suggestions]

    def pages(self, query):
        """Each likely page's name, with its likelihood."""
        self.advice(query)
        return {page.rpartition("/")[2]: chance for page, chance in self.suggester.pages(query)}

    def near_misses(self, query):
        self.advice(query)
        return dict(self.suggester.explain(query).near_misses)
