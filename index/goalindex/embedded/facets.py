"""Which of a segment's pages a scope or a filter allows, and how many of them each site has.

Pages are sorted by host and path, so a site or a folder is a range of them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache
from itertools import groupby
from operator import sub

import numpy as np

from goalindex.backend import OTHER_LANGUAGE_POINTS, factor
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

    def tally(self, pages: Array, counts: dict[str, int]) -> None:
        """Add the sorted `pages` to the `counts` of their names, looking up whichever are fewer."""
        names = self.names
        if len(pages) < len(names):
            for number in self.starts.searchsorted(pages, "right").tolist():
                counts[names[number - 1]] = counts.get(names[number - 1], 0) + 1
        else:
            edges = pages.searchsorted(self.starts).tolist()
            for name, size in zip(names, map(sub, edges[1:], edges), strict=True):
                if size:
                    counts[name] = counts.get(name, 0) + size
        counts.pop("", None)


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
        self._profile_of, self._texts = arrays["profiles"], unpack_strings("profiles", arrays)
        self._day_of, self._number_of = self.days.data, self._profile_of.data  # for single pages
        self._profile = lru_cache(maxsize=1024)(self._read_profile)
        self.points = lru_cache(maxsize=8)(self._points)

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

    def tally(self, pages: Array, dates: Sequence[date], counts: Counter[str]) -> None:
        sizes = np.bincount(self._profile_of.take(pages))
        for number in sizes.nonzero()[0].tolist():
            for facet in self._profile(number)[0]:
                counts[facet] += sizes.item(number)
        if (days := self.days.take(pages)).any():
            for since in dates:
                counts[f"since={since}"] += int(np.count_nonzero(days >= since.toordinal()))

    def type_and_date(self, page: int) -> tuple[str, date | None]:
        day = self._day_of[page]
        return self._profile(self._number_of[page])[1], date.fromordinal(day) if day else None

    def _read_profile(self, number: int) -> tuple[list[str], str]:
        """Its facets, and the type among them."""
        found = list(filter(None, self._texts[number].split(BREAK)))
        return found, "".join(facet[5:] for facet in found if facet.startswith("type="))

    def _where(self, test: Callable[[list[str]], bool]) -> Array:
        """For each page, whether its facets pass."""
        passing = [test(self._profile(number)[0]) for number in range(len(self._texts))]
        return np.array(passing).take(self._profile_of)

    def _points(self, tuning: Tuning, language: str) -> tuple[Array, Array]:
        """For each page, its points and their factor."""
        points = np.zeros(len(self._urls), np.float32)
        if language:
            points += self.points(tuning, "")[0]
            has_any = self._where(lambda profile: any(f.startswith("lang=") for f in profile))
            points[has_any & ~self.having(f"lang={language}")] += OTHER_LANGUAGE_POINTS
        elif tuning.boosts:
            points[:] = [tuning.points(self._urls[page]) for page in range(len(points))]
        return points, factor(points)

    def _ranges(self, site: Site) -> Iterator[tuple[int, int]]:
        for number, host in enumerate(self.hosts.names):
            if site.host in host and site.covers_host(host):
                start, end = self.hosts.starts[number : number + 2].tolist()
                if site.path:
                    first = host + folder_key(site)
                    start = bisect_left(self._urls, first, start, end, key=sort_key)
                    end = bisect_left(self._urls, f"{first}\x7f", start, end, key=sort_key)
                yield start, end
