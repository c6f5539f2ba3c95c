"""The demo: real documentation, simulated visitors, and the real pipeline between them."""

import datetime
import inspect
import json
import os
import re
import shutil
import textwrap
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

import goaltheme
from goalindex import Page, SearchIndex, Section
from goalsuggest import reports
from goalsuggest.simulation import Interest, Visit, record, simulate
from goaltext import InputError, fingerprint
from goaltext.units import DAY, HOUR
from searchapp.installation import Installation
from searchapp.settings import FILE_NAME

MARKER = "SIMULATED.txt"
EXAMPLES = ("time", "json", "sort")
SETTINGS = f"""\
notice = "A demo. The pages are real documentation. Their dates and earlier traffic are simulated."
example_queries = {json.dumps(EXAMPLES)}
recompute_seconds = 10

[site_titles]
"docs.python.org" = "Python"
"numpy.org" = "NumPy"
"flask.palletsprojects.com" = "Flask"
"werkzeug.palletsprojects.com" = "Werkzeug"
"whoosh.readthedocs.io" = "Whoosh"
"apscheduler.readthedocs.io" = "APScheduler"
"docs.sqlalchemy.org" = "SQLAlchemy"
"""


def set_up_demo(folder: Path | None, say: Callable[[str], object]) -> Installation:
    """Make the demo afresh, so that its hot query is hot today."""
    # Simulated traffic must never reach a real installation that the environment points to.
    for name in ("GOALSEARCH_DATABASE_URL", "GOALSEARCH_INDEX_URL"):
        os.environ.pop(name, None)
    demo = Installation(folder or "goalsearch-demo")
    _start_afresh(demo)
    say(f"Indexing the documentation of Python and some libraries into {demo.folder}")
    pages = demo.index.add(documentation())
    say(f"Simulating six weeks of visitors to these {pages} pages")
    record(demo.suggester.log, simulated_visits(demo.index, time.time()))
    demo.suggester.recompute()
    reports.refresh(demo.database_url)
    return demo


def _start_afresh(demo: Installation) -> None:
    if (demo.folder / MARKER).exists():
        shutil.rmtree(demo.folder)
    elif demo.folder.exists() and any(demo.folder.iterdir()):
        raise InputError(
            f"{demo.folder} is not the demo's folder, and simulated traffic must not mix with "
            "real data. Name an empty folder with --data."
        )
    demo.make_folder()
    note = "The traffic in this folder is simulated. Each `goalsearch demo` replaces the folder.\n"
    (demo.folder / MARKER).write_text(note)
    (demo.folder / FILE_NAME).write_text(SETTINGS)
    for part in ("static", "templates"):  # a page with the dialog, and a link to it
        shutil.copytree(goaltheme.DEMO / part, demo.folder / part)


# The pages: docstrings that are already on the machine, under their documentation's own URLs.

PYTHON = "https://docs.python.org/3/library/{}.html"
NUMPY = "https://numpy.org/doc/stable/reference/generated/{}.html"
FLASK = "https://flask.palletsprojects.com/en/stable/{}/"
WERKZEUG = "https://werkzeug.palletsprojects.com/en/stable/{}/"
WHOOSH = "https://whoosh.readthedocs.io/en/latest/api/{}.html"
APSCHEDULER = "https://apscheduler.readthedocs.io/en/3.x/modules/{}.html"
SQLALCHEMY = "https://docs.sqlalchemy.org/en/20/{}.html"

_STANDARD = """
    abc argparse array ast asyncio atexit base64 bisect bz2 calendar cmath cmd codecs collections
    collections.abc colorsys concurrent.futures configparser contextlib contextvars copy csv
    dataclasses datetime decimal difflib dis doctest email.message email.parser enum filecmp
    fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib gzip
    hashlib heapq hmac html html.parser http.client http.cookiejar http.cookies http.server imaplib
    importlib inspect io ipaddress itertools json locale logging logging.config logging.handlers
    lzma mailbox math mimetypes mmap multiprocessing numbers operator os os.path pathlib pdb pickle
    pkgutil platform plistlib poplib pprint queue random re sched secrets selectors shelve shlex
    shutil signal smtplib socket socketserver sqlite3 ssl stat statistics string struct subprocess
    sys tarfile tempfile textwrap threading time timeit tokenize tomllib traceback tracemalloc types
    typing unicodedata unittest unittest.mock urllib.parse urllib.request uuid venv warnings wave
    weakref webbrowser xml.etree.ElementTree zipfile zlib zoneinfo
"""
_FLASK = "blueprints cli config logging templating testing views"
_WERKZEUG = """
    datastructures exceptions http local routing serving test urls utils wrappers wsgi
    middleware.dispatcher middleware.profiler middleware.proxy_fix middleware.shared_data
"""
_WHOOSH = """
    analysis collectors columns fields highlight index qparser query reading scoring searching
    sorting spelling writing
"""
_APSCHEDULER = """
    events job executors.pool jobstores.memory schedulers.background schedulers.base
    triggers.combining triggers.cron triggers.date triggers.interval
"""
_SQLALCHEMY = {
    "dialects.sqlite.base": "dialects/sqlite",
    "dialects.postgresql.base": "dialects/postgresql",
    "dialects.mysql.base": "dialects/mysql",
    "engine.base": "core/connections",
    "engine.create": "core/engines",
    "engine.reflection": "core/reflection",
    "pool": "core/pooling",
    "sql.schema": "core/metadata",
    "sql.selectable": "core/selectable",
    "sql.sqltypes": "core/type_basics",
}

# reStructuredText's roles, directives, underlines and quotes, which read as noise in a snippet.
_MARKUP = re.compile(
    r":[\w:]+:`~?(_\w+)?\.?|\.\. [\w-]+::?|^ *:\w+:? |[=~^-]{3,}|\*\*+|`+_?", re.MULTILINE
)


def documentation() -> Iterator[Page]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # merely looking at a deprecated name warns
        for name, url in module_urls():
            yield _with_details(_module_page(name, url), "Module")
        yield from (_with_details(page, "Function") for page in _numpy_pages())


def _with_details(page: Page, kind: str) -> Page:
    """Something to filter by: a label, and a simulated date in the last two years."""
    age = datetime.timedelta(fingerprint(page.url) % 730)
    date = datetime.datetime.now(datetime.UTC).date() - age
    return replace(page, labels=(("kind", kind),), date=date)


def module_urls() -> Iterator[tuple[str, str]]:
    yield from ((name, PYTHON.format(name.lower())) for name in _STANDARD.split())
    for package, names, url in (
        ("flask", _FLASK, FLASK),
        ("werkzeug", _WERKZEUG, WERKZEUG),
        ("whoosh", _WHOOSH, WHOOSH),
        ("apscheduler", _APSCHEDULER, APSCHEDULER),
    ):
        for name in names.split():
            yield f"{package}.{name}", url.format(name.replace(".", "/"))
    for name, path in _SQLALCHEMY.items():
        yield f"sqlalchemy.{name}", SQLALCHEMY.format(path)


def _module_page(name: str, url: str) -> Page:
    try:
        module = import_module(name)
    except ImportError:  # Python can be built without bz2, lzma or ssl
        return Page(url, name)
    members, sections, lines = dict(_documented(module)), [], _text(module).split("\n")
    for member, text in members.items():
        if "." not in member:
            sections.append(Section(member, f"{name}.{member}", len(lines)))
        lines += f"{member}: {text}".split("\n")
    title = _title(name.removesuffix(".base"), _text(module))
    headings = tuple(section.heading for section in sections)
    return Page(url, title, "\n".join(lines), headings, sections=tuple(sections))


def _documented(module: ModuleType) -> Iterator[tuple[str, str]]:
    """The module's own public functions, classes and methods, each with its docstring."""
    for name, member in sorted(vars(module).items()):
        home = str(getattr(member, "__module__", "")).lstrip("_")
        own = name in getattr(module, "__all__", ()) or home.startswith(module.__name__)
        if own and callable(member) and not name.startswith("_") and _text(member):
            yield name, _text(member)
            for method, code in vars(member).items() if inspect.isclass(member) else ():
                if inspect.isroutine(code) and not method.startswith("_") and _text(code):
                    yield f"{name}.{method}", _text(code)


def _numpy_pages() -> Iterator[Page]:
    """NumPy's documentation gives each function a page."""
    for module in (np, np.linalg, np.fft):
        for short_name in sorted(set(module.__all__) - {"test"}):
            function, name = getattr(module, short_name), f"{module.__name__}.{short_name}"
            if callable(function) and not inspect.isclass(function):
                text = re.sub(r"\A\w+\(.*?\n\n", "", _text(function), flags=re.DOTALL)  # signature
                yield Page(NUMPY.format(name), _title(name, text), text)


def _text(thing: object) -> str:
    text = thing.__doc__ if isinstance(thing.__doc__, str) else ""
    return _MARKUP.sub("", inspect.cleandoc(text)).strip()


def _title(name: str, text: str) -> str:
    sentence = re.split(r"(?<!\.\w)\.\s|\.$|\n\n| <", text, maxsplit=1)[0]
    summary = textwrap.shorten(sentence, 70 - len(name), placeholder="…") if len(name) < 40 else ""
    return f"{name} — {summary}" if summary[:1].isupper() else name


# The traffic. Nothing here tells the plugin a query's intent.

Demand = Mapping[str, tuple[float, Mapping[str, int]]]
"""Each query's popularity, and the percentage of its searches that click each page."""

EVERY_DAY: Demand = {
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
TODAY: Demand = {
    "time": (5, {"time": 40, "datetime": 30, "numpy.datetime_as_string": 15}),
    "daylight saving time": (3, {"time": 90}),
    "time zone offset": (2, {"datetime": 85}),
}


def simulated_visits(index: SearchIndex, now: float) -> Iterator[Visit]:
    yield from simulate(interests(EVERY_DAY, index), now - 42 * DAY, now, 400, seed=1)
    yield from simulate(interests(TODAY, index), now - 3 * HOUR, now, 1600, seed=2)


def interests(demand: Demand, index: SearchIndex) -> list[Interest]:
    urls, listed = dict(module_urls()), []
    for query, (popularity, clicks) in demand.items():
        pages = {
            urls.get(name) or NUMPY.format(name): share / 100 for name, share in clicks.items()
        }
        found = index.search(query, snippets=False)
        listed.append(Interest(query, pages, popularity, 0 if found.partial else found.total))
    return listed
