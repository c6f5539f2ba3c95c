"""Which of a segment's pages belong to which site. Pages are in order of place, so in ranges."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import sub

import numpy as np

from goalindex import sites
from goalindex.embedded.lookups import Arrays, pack_strings, unpack_strings
from goaltext import Scope, Site
from goaltext.arrays import Array, Strings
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


class SiteRanges:
    @staticmethod
    def pack(urls: Sequence[str]) -> Arrays:
        hosts = Ranges.pack("hosts", [host_and_path(url)[0] for url in urls])
        return hosts | Ranges.pack("sections", [sites.section(url) or "" for url in urls])

    def __init__(self, arrays: Mapping[str, Array], urls: Strings) -> None:
        self.hosts, self.sections = Ranges("hosts", arrays), Ranges("sections", arrays)
        self._urls = urls

    def covered(self, scope: Scope) -> Array:
        """For each page, whether it is in `scope`."""
        inside = np.full(len(self._urls), not scope.sites)
        for scope_sites, verdict in ((scope.sites, True), (scope.excluded, False)):
            for site in scope_sites:
                for start, end in self._ranges(site):
                    inside[start:end] = verdict
        return inside

    def _ranges(self, site: Site) -> Iterator[tuple[int, int]]:
        for number, host in enumerate(self.hosts.names):
            if site.host in host and site.covers_host(host):
                start, end = self.hosts.starts[number : number + 2].tolist()
                if site.path:
                    first = host + sites.prefix(site)
                    start = bisect_left(self._urls, first, start, end, key=sites.place)
                    end = bisect_left(self._urls, f"{first}\x7f", start, end, key=sites.place)
                yield start, end
