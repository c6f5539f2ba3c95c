"""A document: the text, links and crawler directives in a file or a response, without a URL."""

import datetime
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from goalindex.languages import language_code
from goalindex.pages import Labels, Page, Section
from goaltext.urls import matches

MAX_DOCUMENT_MEGABYTES = 50
MAX_BODY_CHARACTERS = 5_000_000
MAX_TITLE_CHARACTERS = 300
MAX_DESCRIPTION_CHARACTERS = 1000
MAX_SECTIONS = 10_000
MAX_LABELS = 50
MAX_LABEL_CHARACTERS = 100

# Terminal colours, control characters, and the lone surrogates that broken PDF fonts yield.
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MADE_UP_TITLE = re.compile(
    r"microsoft \w+ - .*|untitled.*|.*\.(docx?|pptx?|xlsx?|pdf|indd|dvi|tex|odt)"
    r"|word document|powerpoint.pr\w+|pr\w+ (de |do |di )?powerpoint|slide 1",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    body: str
    headings: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()
    description: str = ""
    language: str = ""
    type: str = ""
    date: datetime.date | None = None
    labels: Labels = ()
    links: Mapping[str, str] = field(default_factory=dict)
    """Each address as it is written, and the link's text if it stands in the main content."""
    base: str = ""
    """What relative links start from, where that is not the document's own URL."""
    canonical: str = ""
    refresh: str = ""
    """Where the document sends its readers at once."""
    robots: frozenset[str] = frozenset()
    """Instructions to crawlers, such as noindex and nofollow."""
    needs_script: bool = False
    """It has next to no text until a browser has run its scripts."""

    def page(self, url: str, url_labels: Sequence[str] = ()) -> Page:
        """`url_labels` is the setting of that name."""
        title = one_line(self.title)[:MAX_TITLE_CHARACTERS]
        heading_ends = list(accumulate(len(heading) + 1 for heading in self.headings))
        return Page(
            url,
            title,
            self.body[:MAX_BODY_CHARACTERS],
            self.headings[: bisect(heading_ends, MAX_BODY_CHARACTERS)],
            sections=self.sections[:MAX_SECTIONS],
            language=language_code(self.language),
            type=self.type,
            date=self.date,
            labels=_tidy_labels([*_labels_at(url, url_labels), *self.labels]),
            description=self.description[:MAX_DESCRIPTION_CHARACTERS],
        )


def _labels_at(url: str, rules: Iterable[str]) -> Iterator[tuple[str, str]]:
    """A rule is a label and a pattern, as in `version=3.1 /docs/3.1/`."""
    for rule in rules:
        label, pattern = rule.rsplit(maxsplit=1)
        if matches(pattern, url):
            name, _, value = label.partition("=")
            yield name, value


def _tidy_labels(labels: Iterable[tuple[str, str]]) -> Labels:
    def short(text: str) -> str:
        return one_line(text)[:MAX_LABEL_CHARACTERS]

    pairs = ((short(name.replace("=", " ")).lower(), short(value)) for name, value in labels)
    return tuple(dict.fromkeys(filter(all, pairs)))[:MAX_LABELS]


def one_line(text: str) -> str:
    """`text` with single spaces, no soft hyphens, and nothing that a terminal would choke on."""
    line = " ".join(text.replace("\N{SOFT HYPHEN}", "").split())
    return line if line.isprintable() else " ".join(_UNPRINTABLE.sub(" ", line).split())


def tidy_lines(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, map(one_line, lines)))


def own_title(title: str) -> str:
    """The title in a file's properties, unless a program made it up."""
    return "" if _MADE_UP_TITLE.fullmatch(title := one_line(title)) else title
