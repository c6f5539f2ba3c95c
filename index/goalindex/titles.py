"""What a title, a heading or a link calls a page, less numbering and the site's own name."""

import re
from collections.abc import Iterable, Iterator, Mapping

from goalindex.analysis import Analyzer
from goalindex.pages import Page
from goaltext.urls import host_and_path

LEAST_REPEATS = 3
_SITE_NAME_SHARE = 0.6
_MAX_NAME_TERMS = 8

_SEPARATOR = re.compile(r"\s+(?:[-–—·•»/]+|::)\s+|\s*[|｜]\s*|[:：]\s+")
_NUMBERING = re.compile(
    r"""^(?: (?:chapter|part|section|appendix|step|table|figure)\s+
             (?:[\d.]+|[a-z]|[ivx]+)(?:[.:)]|$)
           | 第\s*\w{1,3}\s*[章节節部]
           | (?:\d{1,3}|[a-z])(?:\.\d+)*[.)](?=\s) | (?:\d{1,3}|[a-z])(?:\.\d+)+(?=\s) )\s*
       | (?<=\w)\(\d?\)  # as in git-log(1) and print()""",
    re.VERBOSE | re.IGNORECASE,
)

title_parts = _SEPARATOR.split


def without_numbering(line: str) -> str:
    return _NUMBERING.sub("", line)


def name_term(terms: Iterable[str]) -> str:
    """The term that a page has if one of its titles, headings or links is just these terms."""
    return f"^{'·'.join(terms)}"


def name_terms(lines: Iterable[str], analyzer: Analyzer) -> set[str]:
    names = (analyzer.terms(without_numbering(line)) for line in lines)
    return {name_term(terms) for terms in names if 0 < len(terms) <= _MAX_NAME_TERMS}


def affixes(page: Page) -> Iterator[str]:
    """What may be the site's name: the start or the end of the title, as "HOST AFFIX"."""
    host, title = host_and_path(page.url)[0], page.title
    for separator in _SEPARATOR.finditer(title):
        if 0 < separator.start() < separator.end() < len(title):
            yield from (
                f"{host} {title[: separator.end()]}",
                f"{host} {title[separator.start() :]}",
            )


class SiteNames:
    """The affixes that most titles of a host repeat."""

    def __init__(self, affix_counts: Mapping[str, int], host_sizes: Mapping[str, int]) -> None:
        self.host_sizes = host_sizes
        self._by_host: dict[str, list[str]] = {}
        for key in sorted(affix_counts, key=len, reverse=True):
            host, _, affix = key.partition(" ")
            if affix_counts[key] >= max(LEAST_REPEATS, _SITE_NAME_SHARE * host_sizes.get(host, 0)):
                self._by_host.setdefault(host, []).append(affix)

    def strip(self, url: str, title: str) -> str:
        for affix in self._by_host.get(url.split("/", 3)[2], ()):
            title = title.removeprefix(affix).removesuffix(affix)
        return title
