"""What a request asks for beside its query: filters, an order, and how to read its words."""

import datetime
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from werkzeug import Request

from goalindex import Filters
from goalindex.languages import language_code
from goaltext import InputError

LABEL = "label:"
MAX_FILTERS = 20
MAX_PER_PAGE = 100

_FILTERS = ("lang", "type", "since")
_FIRST_LANGUAGE = re.compile(r"[a-z]{2,3}\b")

Parameters = tuple[tuple[str, str], ...]


class Options(NamedTuple):
    filters: Parameters = ()
    """Each under its name in a URL, which is also its facet's."""
    by_date: bool = False
    exact: bool = False
    unfinished: bool = False
    language: str = ""
    """The first that the searcher's browser asks for."""
    per_page: int = 10

    def kept(self) -> Parameters:
        """The parameters that the next query keeps."""
        return (*self.filters, ("sort", "date")) if self.by_date else self.filters

    def query_string(self) -> str:
        kept = self.kept()
        return urlencode(kept, safe=":") if kept else ""

    def for_index(self) -> dict[str, Any]:
        """As `SearchIndex.search` takes them."""
        options = {"exact": self.exact, "unfinished": self.unfinished, "language": self.language}
        options["sort"] = "date" if self.by_date else "relevance"
        if self.filters:
            values = dict(self.filters)
            labels = tuple((n.removeprefix(LABEL), v) for n, v in self.filters if n not in _FILTERS)
            since = datetime.date.fromisoformat(values["since"]) if "since" in values else None
            options["filters"] = Filters(
                values.get("lang", ""), values.get("type", ""), labels, since
            )
        return options


def read_options(request: Request) -> Options:
    fields = dict(request.args.lists())

    def first(name: str) -> str:
        return fields[name][0] if name in fields else ""

    if first("sort") not in ("", "relevance", "date"):
        raise InputError("sort must be relevance or date.")
    filters = tuple(dict.fromkeys(_filters(fields.items())))
    if len(filters) > MAX_FILTERS:
        raise InputError(f"A search takes at most {MAX_FILTERS} filters.")
    language = _FIRST_LANGUAGE.match(request.environ.get("HTTP_ACCEPT_LANGUAGE", "").lower())
    return Options(
        filters,
        by_date=first("sort") == "date",
        exact=first("exact") == "1",
        unfinished=first("unfinished") == "1",
        language=language[0] if language else "",
    )


def read_per_page(request: Request, options: Options) -> Options:
    """Only the API lets its caller choose."""
    if not request.args.get("per_page"):
        return options
    if not 1 <= (per_page := request.args.get("per_page", 0, type=int)) <= MAX_PER_PAGE:
        raise InputError(f"per_page must be a number from 1 to {MAX_PER_PAGE}.")
    return options._replace(per_page=per_page)


def _filters(fields: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, str]]:
    """An empty field, as from a form's "Any" choice, is no filter. Only a label may repeat."""
    for name, values in fields:
        if name.startswith(LABEL):
            yield from ((name, value) for value in values if value)
        elif name in _FILTERS and values[0]:
            yield name, _checked(name, values[0])


def _checked(name: str, value: str) -> str:
    if name == "since":
        try:
            return datetime.date.fromisoformat(value).isoformat()
        except ValueError:
            raise InputError("since must be a date such as 2026-09-01.") from None
    if name == "lang":
        if code := language_code(value):
            return code
        raise InputError("lang must be a language code such as de.")
    return value.lower()
