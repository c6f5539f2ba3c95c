"""One segment as arrays: the cache of a Whoosh segment that searches read."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np
from msgspec import json

from goalindex.analysis import Analyzer
from goalindex.embedded.facets import Facets
from goalindex.embedded.inversion import Inversion, invert, scored_lengths
from goalindex.embedded.lookups import Arrays, Lookup, pack_strings, unpack_strings
from goalindex.embedded.vocabulary import Keyphrases, Lexicon
from goalindex.extraction import extract_keyphrases
from goalindex.pages import FIELDS, Fields, Page, details_of, page_from, sort_key
from goalindex.snippets import Text
from goalindex.tokens import Stream, compact, read_stream
from goalstore.arrays import Array
from goaltext.text import BREAK

ARRAYS_VERSION = 5

_BODY = FIELDS.index("body")
_PAGE_BULK = 100


class Analysed(NamedTuple):
    """A batch of pages, from which both a Whoosh segment and its arrays are written."""

    pages: Sequence[Page]
    """Sorted by host and path."""
    documents: Sequence[int]
    """Each page's place in the batch as it was given."""
    analyzer: Analyzer
    stream: Stream
    inversion: Inversion


def analyse(batch: Sequence[Page], analyzer: Analyzer) -> Analysed:
    documents = sorted(range(len(batch)), key=lambda at: (sort_key(batch[at].url), batch[at].url))
    pages = [batch[at] for at in documents]
    stream = read_stream((text for page in pages for text in Fields.of(page)), analyzer)
    return Analysed(pages, documents, analyzer, stream, invert(stream))


def bulk_of(page: Page) -> int:
    """What the page costs to index, in characters of English. One of Chinese costs about ten."""
    text = "".join(Fields.of(page))
    return _PAGE_BULK + len(text) + 4 * (len(text.encode()) - len(text))


class Segment:
    """See `tokens.Stream` and `inversion.Inversion` for what each array holds."""

    @staticmethod
    def pack(analysed: Analysed) -> tuple[dict[str, Any], Arrays]:
        pages, documents, analyzer, stream, inversion = analysed
        extracted = extract_keyphrases(pages, analyzer)
        facts = {
            "lengths": scored_lengths(inversion.field_lengths).sum(axis=0).tolist(),
            "bulk": sum(map(bulk_of, pages)),
            "boilerplate": extracted.boilerplate,
        }
        return facts, {
            "documents": compact(np.array(documents)),
            "utf8": stream.utf8,
            "tokens": stream.tokens,
            "starts": stream.starts,
            "sizes": stream.sizes,
            "bounds": stream.bounds,
            "positions": inversion.positions,
            "position_starts": inversion.position_starts,
            "pages": inversion.pages,
            "impacts": inversion.impacts,
            "page_starts": inversion.page_starts,
            "counts": inversion.counts,
            "lengths": inversion.lengths,
            **Lookup.pack("terms", inversion.terms),
            **Lookup.pack("urls", [page.url for page in pages]),
            **pack_strings("names", [f"{page.url}{BREAK}{page.title}{BREAK}" for page in pages]),
            **pack_strings("details", [json.encode(details_of(page)).decode() for page in pages]),
            **Facets.pack(pages),
            **Lexicon.pack(stream.spellings),
            **Keyphrases.pack(extracted.phrases, stream.terms, analyzer),
        }

    def __init__(self, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.total_lengths: list[int] = facts["lengths"]
        self.bulk: int = facts["bulk"]
        self.boilerplate: list[str] = facts["boilerplate"]
        self.documents = arrays["documents"]
        """Whoosh's number for each page. It is another only if Whoosh's own tools wrote them."""
        self.terms, self.urls = Lookup("terms", arrays), Lookup("urls", arrays)
        self._names, self._name_starts = arrays["names.utf8"].data, arrays["names.starts"].data
        self._details = unpack_strings("details", arrays)
        self.size = len(self.documents)
        self._file = arrays["utf8"].base
        self.text = Text.of(arrays["utf8"], arrays["tokens"], arrays["starts"], arrays["sizes"])
        self.tokens, self._bounds = arrays["tokens"], arrays["bounds"].data
        self.page_bounds = arrays["bounds"][:: len(FIELDS)].copy()
        self._positions, self._position_starts = arrays["positions"], arrays["position_starts"].data
        self._pages, self._page_starts = arrays["pages"], arrays["page_starts"].data
        self._impacts = arrays["impacts"]
        self.counts, self.lengths = arrays["counts"], arrays["lengths"]
        self.facets = Facets(arrays, self.urls.texts)
        self.lexicon, self.keyphrases = Lexicon(arrays), Keyphrases(arrays)

    def is_cut_short(self) -> bool:
        """Whether the file has shrunk under us. To read past its end would end the process."""
        return isinstance(self._file, mmap) and self._file.size() < len(self._file)

    def postings(self, term: int) -> tuple[Array, Array]:
        """The pages that hold `term`, in order, and the impact of each posting."""
        start, end = self._page_starts[term], self._page_starts[term + 1]
        return self._pages[start:end], self._impacts[start:end]

    def positions(self, term: int) -> Array:
        return self._positions[self._position_starts[term] : self._position_starts[term + 1]]

    def title(self, page: int) -> str:
        return self.names([page])[1][0]

    def names(self, pages: list[int]) -> tuple[list[str], list[str]]:
        """The URLs and the titles of `pages`. Decoding them all at once is the quickest way."""
        utf8, starts = self._names, self._name_starts
        joined = b"".join([utf8[starts[page] : starts[page + 1]] for page in pages])
        names = joined.decode().split(BREAK)
        return names[:-1:2], names[1::2]

    def body(self, page: int) -> tuple[int, int]:
        """The positions of the body's first token and of the break that closes it."""
        body = page * len(FIELDS) + _BODY
        return self._bounds[body], self._bounds[body + 1] - 1

    def page(self, number: int) -> Page:
        first = number * len(FIELDS)
        fields = Fields(*map(self._field, range(first, first + len(FIELDS))))
        return page_from(self.urls.texts[number], fields, json.decode(self._details[number]))

    def alive(self, deleted: Collection[int]) -> Array:
        """For each page, whether its document is not among those `deleted`."""
        return np.isin(self.documents, list(deleted), invert=True)

    def pages(self, deleted: Collection[int]) -> Iterator[Page]:
        return map(self.page, self.alive(deleted).nonzero()[0].tolist())

    def _field(self, number: int) -> str:
        starts = self.text.starts
        start = starts[self._bounds[number] - 1] + 1 if number else 0
        return str(self.text.utf8[start : starts[self._bounds[number + 1] - 1]], "utf-8")
