"""The arrays of one immutable segment, ready to be searched."""

from collections.abc import Iterable, Iterator, Mapping
from mmap import mmap
from typing import Any

from goalindex.analysis import BREAK
from goalindex.embedded.lexicon import Lexicon
from goalindex.embedded.lookups import Lookup
from goalindex.embedded.phrasebook import Phrasebook
from goalindex.embedded.site_ranges import SiteRanges
from goalindex.model import Page
from goalindex.scoring import PARTS
from goalindex.snippets import Text
from goaltext.arrays import Array

ARRAYS_VERSION = 4


class Segment:
    """See `tokens.Stream` and `inversion.Inversion` for what each array holds."""

    def __init__(self, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.total_lengths: list[int] = facts["lengths"]
        self.boilerplate: list[str] = facts["boilerplate"]
        self.terms, self.urls = Lookup("terms", arrays), Lookup("urls", arrays)
        self._labels, self._label_starts = arrays["labels.utf8"].data, arrays["labels.starts"].data
        self.size = len(self.urls.texts)
        self._file = arrays["utf8"].base

        self.text = Text.of(arrays["utf8"], arrays["tokens"], arrays["starts"], arrays["sizes"])
        self.tokens, self._bounds = arrays["tokens"], arrays["bounds"].data
        self.page_bounds = arrays["bounds"][::PARTS].copy()
        self._positions, self._position_starts = arrays["positions"], arrays["position_starts"].data
        self._pages, self._page_starts = arrays["pages"], arrays["page_starts"].data
        self._shapes = arrays["shapes"]
        self.counts, self.lengths = arrays["counts"], arrays["lengths"]

        self.site_ranges = SiteRanges(arrays, self.urls.texts)
        self.lexicon, self.phrasebook = Lexicon(arrays), Phrasebook(arrays)

    def is_cut_short(self) -> bool:
        """Whether the file has shrunk under us. To read past its end would end the process."""
        return isinstance(self._file, mmap) and self._file.size() < len(self._file)

    def postings(self, term: int) -> tuple[Array, Array]:
        """The pages that hold `term`, in order, and the shape of each posting."""
        start, end = self._page_starts[term], self._page_starts[term + 1]
        return self._pages[start:end], self._shapes[start:end]

    def positions(self, term: int) -> Array:
        return self._positions[self._position_starts[term] : self._position_starts[term + 1]]

    def title(self, page: int) -> str:
        start, end = self._label_starts[page], self._label_starts[page + 1] - 1
        return str(self._labels[start:end], "utf-8").partition(BREAK)[2]

    def labels(self, pages: list[int]) -> tuple[list[str], list[str]]:
        """The URLs and the titles of `pages`. Decoding them all at once is the quickest way."""
        utf8, starts = self._labels, self._label_starts
        joined = b"".join([utf8[starts[page] : starts[page + 1]] for page in pages])
        labels = joined.decode().split(BREAK)
        return labels[:-1:2], labels[1::2]

    def body(self, page: int) -> tuple[int, int]:
        """The positions of the body's first token and of the break that closes it."""
        end = (page + 1) * PARTS
        return self._bounds[end - 1], self._bounds[end] - 1

    def page(self, number: int) -> Page:
        first = number * PARTS
        title, headings, anchors, body = map(self._part, range(first, first + PARTS))
        return Page(self.urls.texts[number], title, body, _split(headings), _split(anchors))

    def pages(self, removed: Iterable[int] = ()) -> Iterator[Page]:
        gone = set(removed)
        return (self.page(number) for number in range(self.size) if number not in gone)

    def _part(self, part: int) -> str:
        starts = self.text.starts
        start = starts[self._bounds[part] - 1] + 1 if part else 0
        return str(self.text.utf8[start : starts[self._bounds[part + 1] - 1]], "utf-8")


def _split(text: str) -> tuple[str, ...]:
    return tuple(text.split(BREAK)) if text else ()
