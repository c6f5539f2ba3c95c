"""Which of a segment's pages a scope or a filter allows, and how many of them each site has.

Pages are sorted by host and path, so a site or a folder is a range of them.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby
from operator import sub

import numpy as np

from goalindex.embedded.lookups import Arrays, Lookup, pack_strings, unpack_strings
from goalindex.pages import Filters, Page, facets, folder_key, sort_key, top_folder
from goalstore.arrays import Array, Strings
from goaltext import Scope, Site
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
    @staticmethod
    def pack(pages: Sequence[Page]) -> Arrays:
        holders = defaultdict(list)
        for number, page in enumerate(pages):
            for facet in facets(page):
                holders[facet].append(number)
        return {
            **Ranges.pack("hosts", [host_and_path(page.url)[0] for page in pages]),
            **Ranges.pack("folders", [top_folder(page.url) or "" for page in pages]),
            **Lookup.pack("facets", list(holders)),
            "facets.pages": np.fromiter(chain.from_iterable(holders.values()), np.uint32),
            "facets.page_starts": np.cumsum([0, *map(len, holders.values())]),
            "days": np.array([page.date.toordinal() if page.date else 0 for page in pages], "i4"),
        }

    def __init__(self, arrays: Mapping[str, Array], urls: Strings) -> None:
        self.hosts, self.folders = Ranges("hosts", arrays), Ranges("folders", arrays)
        self._facets, self._days, self._urls = Lookup("facets", arrays), arrays["days"], urls
        self._pages, self._page_starts = arrays["facets.pages"], arrays["facets.page_starts"]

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
            allowed &= self._days >= filters.since.toordinal()
        return allowed

    def having(self, facet: str) -> Array:
        having = np.zeros(len(self._urls), bool)
        if (number := self._facets.find(facet)) is not None:
            having[self._pages[self._page_starts[number] : self._page_starts[number + 1]]] = True
        return having

    def _ranges(self, site: Site) -> Iterator[tuple[int, int]]:
        for number, host in enumerate(self.hosts.names):
            if site.host in host and site.covers_host(host):
                start, end = self.hosts.starts[number : number + 2].tolist()
                if site.path:
                    first = host + folder_key(site)
                    start = bisect_left(self._urls, first, start, end, key=sort_key)
                    end = bisect_left(self._urls, f"{first}\x7f", start, end, key=sort_key)
                yield start, end
