"""The results template's `page`: links to other pages, sites, filters and orders of a search."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import NamedTuple

from goalsuggest.web import query_parameter
from goalsuggest.web.languages import Language
from goaltext import Scope, Site, parse
from searchapp.answer import Answer, find
from searchapp.installation import Installation
from searchapp.options import LABEL, Options

MAX_REFINEMENTS = 10
PAGE_LINKS = 5


class Refinement(NamedTuple):
    """A way to narrow a search, with how many hits it leaves."""

    name: str
    hits: int
    url: str


class ResultsPage:
    def __init__(self, answer: Answer, installation: Installation, path: str) -> None:
        self.answer, self.options = answer, answer.options
        self._installation, self._path = installation, path
        self._query, self._found = answer.search.query, answer.found
        self._via = answer.search.links.via(answer.search.origin)
        self._text, self._ending = query_parameter(self._query.text), self._parameters(self.options)

    def box_text(self) -> str:
        """The query without its sites. Those go in hidden fields, so the next query keeps them."""
        scope = self._query.scope
        return self._within(Scope(excluded=scope.excluded)) if scope else self._query.text

    def chips(self) -> list[tuple[str, str]]:
        """Each part of the scope, with a link to the search without it."""
        sites, excluded = self._query.scope.sites, self._query.scope.excluded
        return [
            (f"site:{site}", self._url(Scope(tuple(s for s in sites if s != site), excluded)))
            for site in sites
        ] + [
            (f"-site:{site}", self._url(Scope(sites, tuple(s for s in excluded if s != site))))
            for site in excluded
        ]

    def filters(self, language: Language) -> Iterator[tuple[str, str]]:
        """Each filter in force, in words, with a link to the search without it."""
        for name, value in self.options.filters:
            others = tuple(other for other in self.options.filters if other != (name, value))
            title = _value_title(name, value, language)
            if name.startswith(LABEL):
                title = f"{_facet_title(name, language)}: {title}"
            yield title, self._link(str(self._query), self.options._replace(filters=others))

    def sites(self) -> list[Refinement]:
        """The sites with most hits that would narrow the search."""
        counts = _with_subdomains(self._found.sites)
        return [
            Refinement(name, hits, self._url(_intersection(self._query.scope, name)))
            for name, hits in self._dividing(counts)
        ]

    def facets(self, language: Language) -> list[tuple[str, list[Refinement]]]:
        """Each facet that divides the hits, with its commonest values, in words."""
        listed = []
        for name, counts in sorted(self._found.facets.items(), key=_facet_order):
            if name == "lang" and len(counts) == 1:
                continue  # the other hits only fail to name their language
            if values := self._dividing(counts):
                options = self.options
                if name == "since":  # the shortest span first, and in place of any other
                    values.sort(reverse=True)
                    options = options._replace(
                        filters=tuple(f for f in options.filters if f[0] != name)
                    )
                link = f"{self._link(str(self._query), options)}&{query_parameter(name)}="
                refinements = [
                    Refinement(
                        _value_title(name, value, language), hits, link + query_parameter(value)
                    )
                    for value, hits in values
                ]
                listed.append((_facet_title(name, language), refinements))
        return listed

    def other_order(self) -> str | None:
        """A link to the hits by date, or back by relevance. None if no date could reorder them."""
        found, by_date = self._found, self.options.by_date
        is_dated = "since" in found.facets or any(map(attrgetter("date"), found.hits))
        if found.total < 2 or not (by_date or is_dated):
            return None
        return self._link(str(self._query), self.options._replace(by_date=not by_date))

    def page_numbers(self) -> range:
        found = self._found
        last = min(max(found.page + PAGE_LINKS // 2, PAGE_LINKS), found.last_page)
        return range(max(last - PAGE_LINKS + 1, 1), last + 1)

    def own_url(self) -> str:
        return self._url(self._query.scope)

    def as_typed(self) -> str:
        return self._link(str(self._query), self.options._replace(exact=True))

    def everywhere(self) -> str | None:
        """A link to the search without its scope and, if need be, its filters, that finds pages."""
        if not self._query.scope:
            return None
        return self._first_to_find(Scope(), [self.options, self.options._replace(filters=())])

    def unfiltered(self) -> str | None:
        """A link to the search without its filters, if that finds something."""
        if not self.options.filters:
            return None
        return self._first_to_find(self._query.scope, [self.options._replace(filters=())])

    def sections(self) -> list[Refinement]:
        """The largest sites or sections of the whole index, each with a link to all its pages."""
        largest = _commonest(_with_subdomains(self._installation.index.all_sites()).items())
        return [Refinement(name, n, self._link(f"site:{name}", Options())) for name, n in largest]

    def _dividing(self, counts: Mapping[str, int]) -> list[tuple[str, int]]:
        return _commonest([pair for pair in counts.items() if pair[1] < self._found.total])

    def _first_to_find(self, scope: Scope, choices: Sequence[Options]) -> str | None:
        text = self._within(scope)
        for options in dict.fromkeys(choices):
            if find(self._installation, parse(text), options, per_page=1, snippets=False).total:
                return self._link(text, options)
        return None

    def _within(self, scope: Scope) -> str:
        return f"{self._query.text} {scope}".strip() if scope else self._query.text

    def _url(self, scope: Scope) -> str:
        """This search in another scope."""
        query = f"{self._text}+{_scope_parameter(scope)}".strip("+")
        return f"{self._path}?q={query}{self._ending}"

    def _link(self, query: str, options: Options) -> str:
        return f"{self._path}?q={query_parameter(query)}{self._parameters(options)}"

    def _parameters(self, options: Options) -> str:
        """They keep this search's origin, since the searcher typed nothing new."""
        parts = (
            options.query_string(),
            "exact=1" if options.exact else "",
            "unfinished=1" if options.unfinished else "",
            self._via and f"via={self._via}",
        )
        return "".join([f"&{part}" for part in parts if part])


@lru_cache(maxsize=1024)
def _scope_parameter(scope: Scope) -> str:
    return query_parameter(str(scope))


def _commonest(counts: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    return sorted(counts, key=itemgetter(1), reverse=True)[:MAX_REFINEMENTS]


def _facet_order(facet: tuple[str, object]) -> tuple[bool, str]:
    return facet[0] == "since", facet[0]


def _facet_title(name: str, language: Language) -> str:
    if name.startswith(LABEL):
        label = name.removeprefix(LABEL)
        return label[:1].upper() + label[1:]
    _ = language.gettext
    return {"lang": _("Language"), "type": _("File type"), "since": _("Date")}[name]


def _value_title(name: str, value: str, language: Language) -> str:
    _ = language.gettext
    if name == "lang":
        return language.name_of(value)
    if name == "type":
        return _("Web page") if value == "html" else value.upper()
    if name == "since":
        day = datetime.date.fromisoformat(value)
        days = (datetime.datetime.now(datetime.UTC).date() - day).days
        spans = {7: _("Past week"), 30: _("Past month"), 365: _("Past year")}
        return spans.get(days) or _("Since %(date)s", date=language.date(day))
    return value


def _with_subdomains(sites: Mapping[str, int]) -> dict[str, int]:
    """Each site's count as `site:` would find it, which covers subdomains and ports."""
    counts = dict(sites)
    for name, count in sites.items():
        if "/" in name:  # the sections of one host do not overlap
            break
        bare = name.partition(":")[0]
        covering = [bare] if bare != name else []
        for host in {name, bare}:
            while host := host.partition(".")[2]:
                covering.append(host)
        for host in covering:
            if host in counts:
                counts[host] += count
    return counts


@lru_cache(maxsize=1024)
def _intersection(scope: Scope, name: str) -> Scope:
    """The part of `scope` that lies within the host or section of this name."""
    host, slash, folder = name.partition("/")
    row = Site(host, slash + folder)
    parts = []
    for site in scope.sites:
        wide, narrow = (site, row) if site.covers_host(row.host) else (row, site)
        short, long = sorted((site.path, row.path), key=len)
        if wide.covers_host(narrow.host) and f"{long}/".lower().startswith(f"{short}/".lower()):
            parts.append(Site(narrow.host, long))
    return Scope(tuple(dict.fromkeys(parts)) or (row,), scope.excluded)
