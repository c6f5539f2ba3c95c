"""Simulated visitors, who search and click through the real log."""

from datetime import UTC, date, datetime
from itertools import count

from goalsuggest.log import Click, Search, search_id
from goaltext import parse

DAY = 86_400
TODAY = date(2026, 3, 18)
NOON = int(datetime(2026, 3, 18, 12, tzinfo=UTC).timestamp())


class Visits:
    def __init__(self, log):
        self.log = log
        self._strangers = count(1_000_000)

    def search(self, text, *clicked, times=1, visitor=None, days_ago=0, hits=5, **facts):
        """Each time is by a new visitor, unless one is named. Returns the last search's id."""
        self.log.clock.now -= days_ago * DAY
        for _ in range(times):
            who = visitor or next(self._strangers)
            search = self.log.record_search(who, parse(text), hits=hits, **facts)
            for url in clicked:
                self.log.record_click(search, url)
        self.log.clock.now += days_ago * DAY
        return search

    def past(self, text, *clicked, times=1, days_ago=0):
        """The searches and clicks for a batch to add."""
        when = self.log.clock() - days_ago * DAY
        visitors = [next(self._strangers) for _ in range(times)]
        searches = [Search(search_id(when, who, text, ""), when, who, text) for who in visitors]
        return searches, [Click(search.id, when, url) for search in searches for url in clicked]
