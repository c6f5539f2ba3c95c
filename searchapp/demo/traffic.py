"""What the demo's simulated visitors want. Nothing here tells the plugin a query's intent."""

from collections.abc import Iterator, Mapping

from goalindex import SearchIndex
from goalsuggest.simulation import Interest, Visit, simulate
from searchapp.demo.pages import APSCHEDULER, FLASK, NUMPY, PYTHON, SQLALCHEMY, WERKZEUG, WHOOSH

EXAMPLES = ("sqlite", "logging", "sort")
HOUR, DAY = 3600, 86400

python, numpy, flask = PYTHON.format, NUMPY.format, FLASK.format
werkzeug, whoosh = WERKZEUG.format, WHOOSH.format
apscheduler, sqlalchemy = APSCHEDULER.format, SQLALCHEMY.format

# Each query with its popularity, and the chance of a click on each page.
Wants = Mapping[str, tuple[float, Mapping[str, float]]]

EVERY_DAY: Wants = {
    "logging": (
        9,
        {
            python("logging"): 0.66,
            flask("logging"): 0.1,
            python("logging.config"): 0.07,
            python("logging.handlers"): 0.07,
        },
    ),
    "logging configuration": (2, {python("logging.config"): 0.8}),
    "rotating log files": (2, {python("logging.handlers"): 0.8}),
    "flask logger": (1, {flask("logging"): 0.8}),
    "sort": (
        8,
        {
            numpy("sort"): 0.25,
            numpy("argsort"): 0.2,
            python("graphlib"): 0.12,
            whoosh("sorting"): 0.1,
            python("heapq"): 0.13,
        },
    ),
    "sort an array": (2, {numpy("sort"): 0.85}),
    "sort indices": (2, {numpy("argsort"): 0.8}),
    "topological sort": (1, {python("graphlib"): 0.9}),
    "heap sort": (1, {python("heapq"): 0.8}),
    "sort by field": (1, {whoosh("sorting"): 0.7}),
    "sqlite": (
        2,
        {python("sqlite3"): 0.4, sqlalchemy("core/engines"): 0.2, sqlalchemy("core/pooling"): 0.15},
    ),
    "sqlite cursor": (1, {python("sqlite3"): 0.8}),
    "create engine": (2, {sqlalchemy("core/engines"): 0.85}),
    "connection pool": (2, {sqlalchemy("core/pooling"): 0.8}),
    "json": (7, {python("json"): 0.8, werkzeug("wrappers"): 0.1}),
    "request json": (1, {werkzeug("wrappers"): 0.8}),
    "regular expression": (4, {python("re"): 0.85}),
    "time": (
        5,
        {
            python("time"): 0.3,
            python("datetime"): 0.3,
            python("timeit"): 0.1,
            python("zoneinfo"): 0.1,
        },
    ),
    "time zone": (2, {python("zoneinfo"): 0.55, python("datetime"): 0.25}),
    "execution time": (1, {python("timeit"): 0.8}),
    "date and time": (2, {python("datetime"): 0.8}),
    "thread": (
        4,
        {python("threading"): 0.35, python("concurrent.futures"): 0.3, python("queue"): 0.15},
    ),
    "thread pool": (2, {python("concurrent.futures"): 0.7, apscheduler("executors/pool"): 0.1}),
    "thread lock": (1, {python("threading"): 0.8}),
    "thread queue": (1, {python("queue"): 0.8}),
    "schedule": (
        3,
        {
            apscheduler("schedulers/base"): 0.3,
            python("sched"): 0.25,
            apscheduler("triggers/cron"): 0.25,
        },
    ),
    "cron": (2, {apscheduler("triggers/cron"): 0.9}),
    "event scheduler": (1, {python("sched"): 0.8}),
    "cookie": (
        3,
        {python("http.cookies"): 0.3, werkzeug("http"): 0.25, python("http.cookiejar"): 0.2},
    ),
    "parse cookie": (1, {werkzeug("http"): 0.7}),
    "cookie policy": (1, {python("http.cookiejar"): 0.7}),
    "mean": (3, {numpy("mean"): 0.35, python("statistics"): 0.3, numpy("average"): 0.2}),
    "weighted average": (1, {numpy("average"): 0.85}),
    "geometric mean": (1, {python("statistics"): 0.85}),
    "temporary file": (2, {python("tempfile"): 0.85}),
    "command line": (2, {python("argparse"): 0.55, flask("cli"): 0.2}),
    # Every site has searches that get no click, and some that find nothing.
    "install": (1, {}),
    "kubernetes": (0.5, {}),
    "dataframe": (0.7, {}),
    "threding": (0.3, {}),
}

# As if a release had just changed how SQLite is handled.
TODAY: Wants = {
    "sqlite": (
        5,
        {
            sqlalchemy("dialects/sqlite"): 0.45,
            sqlalchemy("core/connections"): 0.3,
            python("sqlite3"): 0.15,
        },
    ),
    "sqlite foreign keys": (3, {sqlalchemy("dialects/sqlite"): 0.9}),
    "sqlite isolation level": (2, {sqlalchemy("core/connections"): 0.8}),
}


def simulated_visits(index: SearchIndex, now: float) -> Iterator[Visit]:
    yield from simulate(_interests(EVERY_DAY, index), now - 42 * DAY, now, 400, seed=1)
    yield from simulate(_interests(TODAY, index), now - 3 * HOUR, now, 2400, seed=2)


def _interests(wants: Wants, index: SearchIndex) -> list[Interest]:
    interests = []
    for query, (popularity, pages) in wants.items():
        found = index.search(query, snippets=False)
        interests.append(Interest(query, pages, popularity, 0 if found.partial else found.total))
    return interests
