"""One segment as arrays: the cache of a Whoosh segment that searches read."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np
from msgspec import json
from numpy.lib.stride_tricks import sliding_window_view

from goalindex.analysis import Analyzer
from goalindex.backend import Shown
from goalindex.embedded.facets import Facets
from goalindex.embedded.inversion import Inversion, invert, scored_lengths
from goalindex.embedded.vocabulary import Keyphrases, Lexicon
from goalindex.extraction import extract_keyphrases
from goalindex.lookups import Arrays, Lookup, pack_strings, unpack_strings
from goalindex.pages import FIELDS, Fields, Page, details_of, page_from, sort_key
from goalindex.snippets import Body
from goalindex.titles import affixes
from goalindex.tokens import BODY, Stream, compact, read_stream
from goalstore.arrays import Array
from goaltext.text import BREAK
from goaltext.urls import host_and_path

ARRAYS_VERSION = 9
NOWHERE = np.empty(0, np.uint32)

_PAGE_BULK = 100


class Analysed(NamedTuple):
    """A batch of pages, from which both a Whoosh segment and its arrays are written."""

    pages: Sequence[Page]
    """Sorted by host and path."""
    documents: Sequence[int]
    """Whoosh's number for each page: its place in the batch as that was given."""
    analyzer: Analyzer
    stream: Stream
    inversion: Inversion


def analyse(batch: Sequence[Page], analyzer: Analyzer) -> Analysed:
    documents = sorted(range(len(batch)), key=lambda at: (sort_key(batch[at].url), batch[at].url))
    pages = [batch[at] for at in documents]
    stream = read_stream(pages, analyzer)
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
            "languages": sorted({page.language for page in pages}),
            "affixes": _common_affixes(pages),
        }
        return facts, {
            "documents": compact(np.array(documents)),
            "utf8": stream.utf8,
            "tokens": stream.tokens,
            "starts": stream.starts,
            "sizes": stream.sizes,
            "forms": stream.forms,
            "bounds": sliding_window_view(stream.bounds, len(FIELDS) + 1)[:: len(FIELDS)],
            "sections": stream.sections,
            "positions": inversion.positions,
            "position_starts": inversion.position_starts,
            "pages": inversion.pages,
            "impacts": inversion.impacts,
            "page_starts": inversion.page_starts,
            "counts": inversion.counts,
            "lengths": inversion.lengths,
            **Lookup.pack("terms", inversion.terms),
            **Lookup.pack("urls", [page.url for page in pages]),
            **pack_strings("names", [f"{page.url}{BREAK}{page.title}" for page in pages]),
            **pack_strings("links", [BREAK.join(s[:2]) for page in pages for s in page.sections]),
            **pack_strings("details", [json.encode(details_of(page)).decode() for page in pages]),
            **Facets.pack(pages),
            **Lexicon.pack(stream.spellings),
            **Keyphrases.pack(extracted.phrases, stream.terms, analyzer),
        }

    def __init__(self, facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.total_lengths: list[int] = facts["lengths"]
        self.bulk: int = facts["bulk"]
        self.boilerplate: list[str] = facts["boilerplate"]
        self.languages: list[str] = facts["languages"]
        self.affixes: dict[str, int] = facts["affixes"]
        self.documents = arrays["documents"]
        """Whoosh's number for each page. It is another only if Whoosh's own tools wrote them."""
        self.urls = Lookup("urls", arrays)
        # The same terms and pages are asked for again and again.
        self.term_number = lru_cache(maxsize=2048)(Lookup("terms", arrays).find)
        self.page_at = lru_cache(maxsize=2048)(self.urls.find)
        self._names, self._links = unpack_strings("names", arrays), unpack_strings("links", arrays)
        self._details = unpack_strings("details", arrays)
        self.size = len(self.documents)
        self._file = arrays["utf8"].base
        self._text = arrays["utf8"].data, arrays["starts"].data, arrays["sizes"].data
        self.tokens, self.forms, self.bounds = arrays["tokens"], arrays["forms"], arrays["bounds"]
        self._bounds, self._sections = self.bounds.data, arrays["sections"].data
        self.page_bounds = np.append(self.bounds[:, 0], self.bounds[-1, -1])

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

    def positions(self, term: str) -> Array:
        if (number := self.term_number(term)) is None:
            return NOWHERE
        return self._positions[self._position_starts[number] : self._position_starts[number + 1]]

    def title(self, page: int) -> str:
        return self._names[page].partition(BREAK)[2]

    def shown(self, page: int, focus: int) -> Shown:
        """`focus` is counted from the start of the body."""
        url, _, title = self._names[page].partition(BREAK)
        bounds, section = self._bounds, None
        first = bounds[page, BODY]
        at = bisect_right(self._sections, first + focus) - 1 if focus else -1
        if at >= 0 and self._sections[at] > first:
            heading, _, fragment = self._links[at].partition(BREAK)
            section = heading, fragment
        body = Body(*self._text, first, bounds[page, BODY + 1] - 1)
        return Shown(url, title, section, body, *self.facets.type_and_date(page))

    def page(self, number: int) -> Page:
        utf8, starts, _ = self._text
        edges = [starts[bound - 1] + 1 if bound else 0 for bound in self.bounds[number].tolist()]
        fields = Fields(*(str(utf8[start : end - 1], "utf-8") for start, end in pairwise(edges)))
        return page_from(self.urls.texts[number], fields, json.decode(self._details[number]))

    def alive(self, deleted: Collection[int]) -> Array:
        """For each page, whether its document is not among those `deleted`."""
        return np.isin(self.documents, list(deleted), invert=True)

    def pages(self, deleted: Collection[int]) -> Iterator[Page]:
        return map(self.page, self.alive(deleted).nonzero()[0].tolist())


def _common_affixes(pages: Sequence[Page]) -> dict[str, int]:
    """Those on half of a host's pages here, as the site's name is on most of them everywhere."""
    hosts = Counter(host_and_path(page.url)[0] for page in pages)
    counts = Counter(affix for page in pages for affix in set(affixes(page)))
    return {key: count for key, count in counts.items() if 2 * count >= hosts[key.split(" ")[0]]}
