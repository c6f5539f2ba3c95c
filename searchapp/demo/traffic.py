"""What the demo's simulated visitors want. Nothing here tells the plugin a query's intent."""

from collections.abc import Iterator, Mapping

from goalindex import SearchIndex
from goalsuggest.simulation import Interest, Visit, simulate
from goaltext.units import DAY, HOUR
from searchapp.demo.pages import module_urls, numpy_url

EXAMPLES = ("time", "json", "sort")

Wants = Mapping[str, tuple[float, Mapping[str, int]]]
"""Each query's popularity, and the percentage of its searches that click each page."""

EVERY_DAY: Wants = {
    "json": (9, {"json": 72, "werkzeug.wrappers": 10, "sqlalchemy.sql.sqltypes": 8}),
    "json request body": (2, {"werkzeug.wrappers": 80}),
    "json column type": (1, {"sqlalchemy.sql.sqltypes": 80}),
    "sort": (8, {"numpy.sort": 25, "numpy.argsort": 20, "graphlib": 12, "heapq": 13}),
    "sort an array": (2, {"numpy.sort": 85}),
    "sort indices": (2, {"numpy.argsort": 80}),
    "topological sort": (1, {"graphlib": 90}),
    "heap sort": (1, {"heapq": 80}),
    "time": (3, {"time": 30, "datetime": 25, "timeit": 25}),
    "execution time": (2, {"timeit": 80}),
    "date and time": (2, {"datetime": 80}),
    "logging": (7, {"logging": 66, "logging.config": 10, "logging.handlers": 10}),
    "logging configuration": (2, {"logging.config": 80}),
    "logging to rotating files": (2, {"logging.handlers": 80}),
    "sqlite": (3, {"sqlite3": 40, "sqlalchemy.dialects.sqlite.base": 35}),
    "sqlite cursor": (1, {"sqlite3": 80}),
    "sqlite foreign keys": (1, {"sqlalchemy.dialects.sqlite.base": 90}),
    "regular expression": (4, {"re": 85}),
    "thread": (4, {"threading": 35, "concurrent.futures": 30, "queue": 15}),
    "thread futures": (2, {"concurrent.futures": 75}),
    "thread lock": (1, {"threading": 80}),
    "thread queue": (1, {"queue": 80}),
    "schedule": (3, {"sched": 35, "apscheduler.triggers.cron": 35}),
    "cron": (2, {"apscheduler.triggers.cron": 90}),
    "event scheduler": (1, {"sched": 80}),
    "cookie": (3, {"http.cookies": 30, "werkzeug.http": 25, "http.cookiejar": 20}),
    "parse cookie": (1, {"werkzeug.http": 70}),
    "cookie policy": (1, {"http.cookiejar": 70}),
    "mean": (3, {"numpy.mean": 35, "statistics": 30, "numpy.average": 20}),
    "weighted average": (1, {"numpy.average": 85}),
    "geometric mean": (1, {"statistics": 85}),
    "connection pool": (2, {"sqlalchemy.pool": 80}),
    "temporary file": (2, {"tempfile": 85}),
    "command line": (2, {"argparse": 55, "getopt": 20}),
    # Every site has searches that get no click, and some that find nothing.
    "install": (1, {}),
    "kubernetes": (0.5, {}),
    "terraform": (0.7, {}),
    "threding": (0.3, {}),
}

# As if the clocks changed tonight.
TODAY: Wants = {
    "time": (5, {"time": 40, "datetime": 30, "numpy.datetime_as_string": 15}),
    "daylight saving time": (3, {"time": 90}),
    "time zone offset": (2, {"datetime": 85}),
}


def simulated_visits(index: SearchIndex, now: float) -> Iterator[Visit]:
    yield from simulate(interests(EVERY_DAY, index), now - 42 * DAY, now, 400, seed=1)
    yield from simulate(interests(TODAY, index), now - 3 * HOUR, now, 1600, seed=2)


def interests(wants: Wants, index: SearchIndex) -> list[Interest]:
    urls, listed = dict(module_urls()), []
    for query, (popularity, clicks) in wants.items():
        pages = {urls.get(name) or numpy_url(name): share / 100 for name, share in clicks.items()}
        found = index.search(query, snippets=False)
        listed.append(Interest(query, pages, popularity, 0 if found.partial else found.total))
    return listed
