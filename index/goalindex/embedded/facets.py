"""Which pages a scope or a filter allows, and how many hits each site and each facet has.

A segment's pages are sorted by host and path, so a site or a folder is a range of them.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import accumulate, chain, groupby
from typing import Self, TypeVar

import numpy as np

from goalindex.backend import OTHER_LANGUAGE_POINTS
from goalindex.lookups import Arrays, pack_strings, unpack_strings
from goalindex.pages import Filters, Page, facets, folder_key, sort_key, top_folder
from goalindex.tokens import compact
from goalindex.tuning import Tuning
from goalstore.arrays import Array, Strings
from goalstore.lists import joined, spans
from goaltext import Scope, Site
from goaltext.urls import FOLDER_PAGE, host_and_path

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Column:
    """A name for each row, by dictionary encoding."""

    names: list[str]
    numbers: Array

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """The rows of `parts` end to end, with one number for each name."""
        names, new = _numbered(chain.from_iterable(part.names for part in parts))
        bases = accumulate((len(part.names) for part in parts), initial=0)
        numbers = [new[base:].take(part.numbers) for part, base in zip(parts, bases, strict=False)]
        return cls(names, joined(numbers, np.intp))

    def count(self, rows: Array, weights: Array | None = None) -> dict[str, int]:
        """Of a merged column. Rows named "" are left out."""
        sums = np.bincount(self.numbers.take(rows), weights)
        (present,) = sums.nonzero()
        found = zip(present.tolist(), sums.take(present).tolist(), strict=True)
        return {name: int(n) for number, n in found if (name := self.names[number])}


class Ranges:
    """Named ranges of pages. Pages under no name are in ranges named ""."""

    @staticmethod
    def pack(name: str, page_names: Sequence[str]) -> Arrays:
        ranges = [(label, len(list(pages))) for label, pages in groupby(page_names)]
        starts = np.cumsum([0, *(size for _, size in ranges)], dtype=np.uint32)
        return pack_strings(name, [label for label, _ in ranges]) | {f"{name}.pages": starts}

    def __init__(self, name: str, arrays: Mapping[str, Array]) -> None:
        self._names = unpack_strings(name, arrays)
        self.starts = arrays[f"{name}.pages"]

    @cached_property
    def names(self) -> list[str]:
        return [*self._names]

    @property
    def column(self) -> Column:
        return Column(self.names, np.arange(len(self._names)).repeat(np.diff(self.starts)))


class Facets:
    """Many pages have the same facets, so each page has only the number of its profile."""

    @staticmethod
    def pack(pages: Sequence[Page]) -> Arrays:
        profiles, profile_of = _numbered(tuple(dict.fromkeys(facets(page))) for page in pages)
        names, members = _numbered(chain.from_iterable(profiles))
        types, type_of = _numbered(page.type for page in pages)
        return {
            **Ranges.pack("hosts", [host_and_path(page.url)[0] for page in pages]),
            **Ranges.pack("folders", [top_folder(page.url) or "" for page in pages]),
            "folders.own": np.array([bool(re.fullmatch(FOLDER_PAGE, p.url)) for p in pages], bool),
            **pack_strings("facets", names),
            "profiles": compact(profile_of),
            "profiles.sizes": compact(np.fromiter(map(len, profiles), np.intp)),
            "profiles.members": compact(members),
            **pack_strings("types", types),
            "types": compact(type_of),
            "days": np.array([page.date.toordinal() if page.date else 0 for page in pages], "i4"),
        }

    def __init__(self, arrays: Mapping[str, Array], urls: Strings) -> None:
        self.hosts, self.folders = Ranges("hosts", arrays), Ranges("folders", arrays)
        self.is_folder_page, self.days = arrays["folders.own"], arrays["days"]
        self.names, self.profile_of = [*unpack_strings("facets", arrays)], arrays["profiles"]
        self.sizes, self.members = arrays["profiles.sizes"], arrays["profiles.members"]
        """How many facets each profile has, and the numbers of their names, end to end."""
        self._urls, self._types = urls, [*unpack_strings("types", arrays)]
        self._day_of, self._type_of = self.days.data, arrays["types"].data  # for single pages
        self._url_points = lru_cache(maxsize=2)(partial(_url_points, urls))

    def allowed(self, scope: Scope, filters: Filters) -> Array:
        """For each page, whether it is in `scope` and passes `filters`."""
        allowed = np.full(len(self._urls), not scope.sites)
        for sites, verdict in ((scope.sites, True), (scope.excluded, False)):
            for site in sites:
                for start, end in self._ranges(site):
                    allowed[start:end] = verdict
        for facet in facets(filters):
            allowed &= self.having(facet)
        if filters.since:
            allowed &= self.days >= filters.since.toordinal()
        return allowed

    def having(self, facet: str) -> Array:
        return self._having_any([name == facet for name in self.names])

    def type_and_date(self, page: int) -> tuple[str, date | None]:
        day = self._day_of[page]
        return self._types[self._type_of[page]], date.fromordinal(day) if day else None

    def points(self, tuning: Tuning, language: str) -> Array:
        """For each page, what its URL and its language add to its score."""
        points = self._url_points(tuning.boosts).copy()
        if language:
            has_any = self._having_any([name.startswith("lang=") for name in self.names])
            points[has_any & ~self.having(f"lang={language}")] += OTHER_LANGUAGE_POINTS
        return points

    def _having_any(self, is_wanted: Sequence[bool]) -> Array:
        """For each page, whether it has a facet whose name is wanted."""
        owners = np.arange(len(self.sizes)).repeat(self.sizes)
        passes = np.zeros(len(self.sizes), bool)
        passes[owners[np.array(is_wanted, bool).take(self.members)]] = True
        return passes.take(self.profile_of)

    def _ranges(self, site: Site) -> Iterator[tuple[int, int]]:
        for number, host in enumerate(self.hosts.names):
            if site.host in host and site.covers_host(host):
                start, end = self.hosts.starts[number : number + 2].tolist()
                if site.path:
                    first = host + folder_key(site)
                    start = bisect_left(self._urls, first, start, end, key=sort_key)
                    end = bisect_left(self._urls, f"{first}\x7f", start, end, key=sort_key)
                yield start, end


class FacetCounter:
    """Counts the pages of several segments at once, which are numbered end to end."""

    def __init__(self, parts: Sequence[Facets], alive: Array) -> None:
        self._parts, self._alive = parts, alive
        self.days = joined([part.days for part in parts], np.int32)
        self._is_dated = bool(self.days.any())
        self._hosts = Column.merged([part.hosts.column for part in parts])
        self._members = Column.merged([Column(part.names, part.members) for part in parts])
        self._sizes = joined([part.sizes.astype(np.intp) for part in parts], np.intp)
        self._starts = self._sizes.cumsum() - self._sizes
        bases = np.cumsum([0, *(len(part.sizes) for part in parts)])
        self._profile_of = joined(
            [part.profile_of + base for part, base in zip(parts, bases, strict=False)], np.intp
        )

    def by_host(self, pages: Array) -> dict[str, int]:
        return self._hosts.count(pages)

    def by_section(self, pages: Array) -> dict[str, int]:
        return self._sections.count(pages)

    def by_facet(self, pages: Array, dates: Sequence[date]) -> dict[str, int]:
        by_profile = np.bincount(self._profile_of.take(pages))
        (profiles,) = by_profile.nonzero()
        sizes = self._sizes.take(profiles)
        members = spans(self._starts.take(profiles), sizes)
        counts = self._members.count(members, by_profile.take(profiles).repeat(sizes))
        if self._is_dated:
            days = self.days.take(pages)
            for since in dates:
                counts[f"since={since}"] = int(np.count_nonzero(days >= since.toordinal()))
        return counts

    @cached_property
    def _sections(self) -> Column:
        folders = Column.merged([part.folders.column for part in self._parts])
        is_own = joined([part.is_folder_page for part in self._parts], bool)
        sections = folders.count((self._alive & ~is_own).nonzero()[0])
        names = [name if name in sections else "" for name in folders.names]
        return Column.merged([Column(names, folders.numbers)])


def _numbered(values: Iterable[T]) -> tuple[list[T], Array]:
    """The distinct values, and each value's number among them."""
    numbers: dict[T, int] = {}
    each = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
    return list(numbers), each


def _url_points(urls: Strings, boosts: tuple[tuple[str, float], ...]) -> Array:
    points = np.zeros(len(urls), np.float32)
    if boosts:
        points[:] = [*map(Tuning(boosts=boosts).points, urls)]
    return points
