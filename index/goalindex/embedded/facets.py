"""Which pages a scope or a filter allows, and how many hits each site and each facet has.

A segment's pages are sorted by host and path, so a site or a folder is a range of them.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import groupby
from operator import sub

import numpy as np

from goalindex.backend import OTHER_LANGUAGE_POINTS
from goalindex.lookups import Arrays, pack_strings, unpack_strings
from goalindex.pages import Filters, Page, facets, folder_key, sort_key, top_folder
from goalindex.tokens import compact
from goalindex.tuning import Tuning
from goalstore.arrays import Array, Strings
from goaltext import Scope, Site
from goaltext.text import BREAK
from goaltext.urls import host_and_path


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
        return [self._names[number] for number in range(len(self._names))]


class Facets:
    """Many pages have the same facets, so each page has only the number of its profile."""

    @staticmethod
    def pack(pages: Sequence[Page]) -> Arrays:
        profiles: dict[str, int] = {}
        numbers = [
            profiles.setdefault(BREAK.join(dict.fromkeys(facets(page))), len(profiles))
            for page in pages
        ]
        return {
            **Ranges.pack("hosts", [host_and_path(page.url)[0] for page in pages]),
            **Ranges.pack("folders", [top_folder(page.url) or "" for page in pages]),
            **pack_strings("profiles", list(profiles)),
            "profiles": compact(np.array(numbers)),
            "days": np.array([page.date.toordinal() if page.date else 0 for page in pages], "i4"),
        }

    def __init__(self, arrays: Mapping[str, Array], urls: Strings) -> None:
        self.hosts, self.folders = Ranges("hosts", arrays), Ranges("folders", arrays)
        self.days, self._urls = arrays["days"], urls
        self.profile_of, self.profiles = arrays["profiles"], unpack_strings("profiles", arrays)
        self._day_of, self._number_of = self.days.data, self.profile_of.data  # for single pages
        self._profile = lru_cache(maxsize=1024)(partial(_read_profile, self.profiles))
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
        return self._where(lambda profile: facet in profile)

    def type_and_date(self, page: int) -> tuple[str, date | None]:
        day = self._day_of[page]
        return self._profile(self._number_of[page])[1], date.fromordinal(day) if day else None

    def points(self, tuning: Tuning, language: str) -> Array:
        """For each page, what its URL and its language add to its score."""
        points = self._url_points(tuning.boosts).copy()
        if language:
            has_any = self._where(lambda profile: any(f.startswith("lang=") for f in profile))
            points[has_any & ~self.having(f"lang={language}")] += OTHER_LANGUAGE_POINTS
        return points

    def _where(self, test: Callable[[list[str]], bool]) -> Array:
        """For each page, whether its facets pass."""
        passing = [test(self._profile(number)[0]) for number in range(len(self.profiles))]
        return np.array(passing).take(self.profile_of)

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

    def __init__(self, parts: Sequence[Facets]) -> None:
        self._parts = parts
        self.days = np.concatenate([np.empty(0, np.int32), *(part.days for part in parts)])
        self._is_dated = bool(self.days.any())
        numbers, profiles = [np.empty(0, np.intp)], Strings.of([])
        for part in parts:
            numbers.append(part.profile_of + np.intp(len(profiles)))
            profiles += part.profiles
        self._profile_of = np.concatenate(numbers)
        self._profile = lru_cache(maxsize=1024)(partial(_read_profile, profiles))

    def by_host(self, pages: Array) -> dict[str, int]:
        return _tally(pages, *self._hosts)

    def by_folder(self, pages: Array) -> dict[str, int]:
        return _tally(pages, *self._folders)

    def by_facet(self, pages: Array, dates: Sequence[date]) -> dict[str, int]:
        counts: dict[str, int] = {}
        sizes = np.bincount(self._profile_of.take(pages))
        for number in sizes.nonzero()[0].tolist():
            for facet in self._profile(number)[0]:
                counts[facet] = counts.get(facet, 0) + sizes.item(number)
        if self._is_dated:
            days = self.days.take(pages)
            for since in dates:
                counts[f"since={since}"] = int(np.count_nonzero(days >= since.toordinal()))
        return counts

    @cached_property
    def _hosts(self) -> tuple[list[str], Array]:
        return _end_to_end([part.hosts for part in self._parts])

    @cached_property
    def _folders(self) -> tuple[list[str], Array]:
        return _end_to_end([part.folders for part in self._parts])


def _end_to_end(parts: Sequence[Ranges]) -> tuple[list[str], Array]:
    sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)], dtype=np.intp)
    return [name for part in parts for name in part.names], sizes.cumsum()


def _tally(pages: Array, names: list[str], starts: Array) -> dict[str, int]:
    """Count the sorted `pages` by the names of their ranges, looking up whichever are fewer."""
    counts: dict[str, int] = {}
    if len(pages) < len(names):
        for number in starts.searchsorted(pages, "right").tolist():
            counts[names[number - 1]] = counts.get(names[number - 1], 0) + 1
    else:
        edges = pages.searchsorted(starts).tolist()
        for name, size in zip(names, map(sub, edges[1:], edges), strict=True):
            if size:
                counts[name] = counts.get(name, 0) + size
    counts.pop("", None)
    return counts


def _read_profile(profiles: Strings, number: int) -> tuple[list[str], str]:
    """Its facets, and the type among them."""
    found = list(filter(None, profiles[number].split(BREAK)))
    return found, "".join(facet[5:] for facet in found if facet.startswith("type="))


def _url_points(urls: Strings, boosts: tuple[tuple[str, float], ...]) -> Array:
    points = np.zeros(len(urls), np.float32)
    if boosts:
        points[:] = [*map(Tuning(boosts=boosts).points, map(urls.__getitem__, range(len(urls))))]
    return points
