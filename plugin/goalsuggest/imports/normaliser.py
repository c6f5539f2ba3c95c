"""An import's options, and the rules of live traffic applied to the values in a file."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote

from goalstore.files import Progress
from goalsuggest.imports.summary import Malformed, Skip
from goalsuggest.log import Click, Keys, Search, is_bot, mask, search_id
from goalsuggest.log.privacy import EMAIL
from goalsuggest.settings import Settings
from goaltext import InputError, canonical_url, fold, parse
from goaltext.urls import host_and_path


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field such as "query", the file's name for it, where that is not a common one."""
    day_first: bool | None = None
    """Whether 03/04/2026 is in April. None: as the file's other dates show."""
    timezone: str = "UTC"
    """The zone of times that name none."""
    encoding: str | None = None
    site: str | None = None
    """The site that paths such as /fees belong to."""
    url_template: str | None = None
    """How a clicked id becomes a URL: https://shop.example/item/{id}."""
    search_path: str = "/search"
    """In an access log, the old search page: a path, or a URL if it is on another host."""
    parameter: str = "q"
    trusted_proxies: int = 0
    """How many proxies stood before the server that wrote an access log."""
    window_weeks: int = Settings().window_weeks
    """How far back suggestions look, so that a log too old for them can be pointed out."""
    progress: Progress | None = None


RowEvents = tuple[Search, Click | None]
"""The search in one row of a file, and its click. Several rows may repeat one search."""

NO_VALUE = frozenset({"", "-", "null", "none", "nan", "n/a", "#n/a", "na", "\\n", "(not set)"})

_CACHE_SIZE = 100_000
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}(:\d+)?|[\da-f.\[\]]*(:[\da-f.\[\]]*){2,}", re.I)
_PLAIN_QUERY = re.compile(r"[!-9;-~][ -9;-~]{0,100}")  # short ASCII without a colon
# The number is whole, so 1.886 and 1,886 are both in the thousands.
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'’ ]\d{3}){1,3}|\d{1,10})(?:[.,]0+)?")
_SEPARATORS = str.maketrans("", "", ",.'’ ")


class Normaliser:
    """Hashes visitors, folds and masks queries, and makes URLs canonical."""

    def __init__(self, keys: Keys, options: ImportOptions) -> None:
        self._keys = keys
        self._template = options.url_template
        if self._template and "{id}" not in self._template:
            raise InputError("--url-template needs {id}, as in https://shop.example/item/{id}.")
        self.origin = options.site and _origin_of(options.site)
        self.visitor = lru_cache(_CACHE_SIZE)(self._visitor)
        self.query = lru_cache(_CACHE_SIZE)(_query)
        self.url = lru_cache(_CACHE_SIZE)(self._url)

    def search(self, time: int, visitor: str, typed: str, hits: int | None = None) -> Search:
        return new_search(time, self.visitor(visitor), *self.query(typed), hits)

    def _visitor(self, name: str) -> int:
        if name.lower() in NO_VALUE:
            raise Malformed("it has no visitor")
        is_address = _ADDRESS.fullmatch(name)
        return self._keys.visitor_at(name) if is_address else self._keys.visitor_named(name)

    def _url(self, written: str) -> str:
        try:
            url = canonical_url(written if "://" in written else self._completed(written))
        except InputError:
            raise Malformed("the clicked URL is not a valid http or https URL") from None
        if EMAIL in mask(unquote(url.partition("?")[2])):
            raise Skip("the clicked URL holds an e-mail address")
        return url

    def _completed(self, written: str) -> str:
        if written.startswith("/"):
            if not self.origin:
                raise Malformed("the click names only a path; pass --site")
            return self.origin + written
        if not self._template:
            raise Malformed("the click names no http or https URL; for ids, pass --url-template")
        return self._template.replace("{id}", quote(written, errors="replace"))


def new_search(time: int, visitor: int, query: str, scope: str, hits: int | None = None) -> Search:
    """From values that are normalised already."""
    return Search(search_id(time, visitor, query, scope), time, visitor, query, scope, hits=hits)


def check_person(user_agent: str | None) -> None:
    """Skip a bot's row. None stands for a log that does not record user agents."""
    if user_agent is not None and is_bot("" if user_agent == "-" else user_agent):
        raise Skip("a bot made it")


def _origin_of(site: str) -> str:
    url = canonical_url(site if "://" in site else f"https://{site}")
    return f"{url.partition(':')[0]}://{host_and_path(url)[0]}"


def small_number(text: str | None, limit: int = 2**31) -> int | None:
    """A rank or a count, with or without separators for thousands. None if it is unreadable."""
    found = text and _WHOLE_NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    number = int(found[1].translate(_SEPARATORS)) if found else limit
    return number if number < limit else None


def _query(typed: str) -> tuple[str, str]:
    """The masked query and scope."""
    if _PLAIN_QUERY.fullmatch(typed) and " OR " not in typed:  # parsing would only fold it
        return mask(fold(typed)), ""
    try:
        query = parse(typed)
    except InputError:
        raise Skip("the query is longer than a search allows") from None
    if not query.key:
        raise Skip("it has no query")
    return mask(query.key), mask(str(query.scope)) if query.scope else ""
