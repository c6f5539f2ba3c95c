"""A document: the text, links and crawler directives in a file or a response, without a URL."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from goalindex.languages import language_code
from goalindex.pages import Page, Section

MAX_DOCUMENT_MEGABYTES = 50
MAX_BODY_CHARACTERS = 5_000_000
MAX_TITLE_CHARACTERS = 300
MAX_DESCRIPTION_CHARACTERS = 1000
MAX_SECTIONS = 10_000

# Terminal colours, control characters, and the lone surrogates that broken PDF fonts yield.
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    body: str
    headings: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()
    description: str = ""
    language: str = ""
    links: Mapping[str, str] = field(default_factory=dict)
    """Each address as it is written, and the link's text if it stands in the main content."""
    base: str = ""
    """What relative links start from, where that is not the document's own URL."""
    canonical: str = ""
    refresh: str = ""
    """Where the document sends its readers at once."""
    robots: frozenset[str] = frozenset()
    """Instructions to crawlers, such as noindex and nofollow."""

    def page(self, url: str) -> Page:
        title = one_line(self.title)[:MAX_TITLE_CHARACTERS]
        fitting = bisect(list(accumulate(len(h) + 1 for h in self.headings)), MAX_BODY_CHARACTERS)
        return Page(
            url,
            title,
            self.body[:MAX_BODY_CHARACTERS],
            self.headings[:fitting],
            sections=self.sections[:MAX_SECTIONS],
            language=language_code(self.language),
            description=self.description[:MAX_DESCRIPTION_CHARACTERS],
        )


def one_line(text: str) -> str:
    """`text` with single spaces, and nothing that a terminal or a database would choke on."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_UNPRINTABLE.sub(" ", line).split())


def tidy(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, map(one_line, lines)))
