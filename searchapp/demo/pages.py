"""Real text that is already on the machine: docstrings, under their documentation's own URLs."""

import inspect
import re
import textwrap
import warnings
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

import numpy as np

from goalindex import Page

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
            yield _module_page(name, url)
        yield from _numpy_pages()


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


def numpy_url(function: str) -> str:
    return NUMPY.format(function)


def _module_page(name: str, url: str) -> Page:
    try:
        module = import_module(name)
    except ImportError:  # Python can be built without bz2, lzma or ssl
        return Page(url, name)
    members = dict(_documented(module))
    body = "\n".join([_text(module), *(f"{member}: {text}" for member, text in members.items())])
    headings = tuple(member for member in members if "." not in member)
    return Page(url, _title(name.removesuffix(".base"), _text(module)), body, headings)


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
                yield Page(numpy_url(name), _title(name, text), text)


def _text(thing: object) -> str:
    text = thing.__doc__ if isinstance(thing.__doc__, str) else ""
    return _MARKUP.sub("", inspect.cleandoc(text)).strip()


def _title(name: str, text: str) -> str:
    sentence = re.split(r"(?<!\.\w)\.\s|\.$|\n\n| <", text, maxsplit=1)[0]
    summary = textwrap.shorten(sentence, 70 - len(name), placeholder="…") if len(name) < 40 else ""
    return f"{name} — {summary}" if summary[:1].isupper() else name
