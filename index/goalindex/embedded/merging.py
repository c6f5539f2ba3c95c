"""How large a segment may grow, and which segments to merge."""

from collections.abc import Iterable, Iterator, Sequence

from goalindex import sites
from goalindex.embedded.commit import Entry
from goalindex.model import Page
from goalindex.pages import parts

MAX_BULK = 100_000_000
"""Bounds the memory that writing a segment takes."""

_MAX_MERGED_BULK = 40_000_000  # a merge may run inside a crawl, which needs memory too
_PAGE_BULK = 100
_GROWTH = 4


def bulk_of(page: Page) -> int:
    """What the page costs to index, in characters of English. One of Chinese costs about ten."""
    text = "".join(parts(page))
    return _PAGE_BULK + len(text) + 4 * (len(text.encode()) - len(text))


def batches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """`pages` in batches that each make a segment: sorted, and with the last page of each URL."""
    batch: dict[str, Page] = {}
    bulk = 0
    for page in pages:
        batch[page.url] = page
        bulk += bulk_of(page)
        if bulk >= MAX_BULK:
            yield _in_order(batch)
            batch, bulk = {}, 0
    if batch:
        yield _in_order(batch)


def to_merge(entries: Sequence[Entry]) -> list[Entry]:
    """The segments to write again as one, if any.

    Every search visits every segment, so each must be several times the size of all the smaller
    ones together. Their number then grows with the logarithm of the index.
    """
    by_size = sorted(entries, key=_live_bulk)
    chosen, smaller = 0, 0.0
    for number, entry in enumerate(by_size, 1):
        bulk = _live_bulk(entry)
        if bulk < _GROWTH * smaller and smaller + bulk < _MAX_MERGED_BULK:
            chosen = number
        smaller += bulk
    return by_size[:chosen] or [entry for entry in entries if entry.count < entry.size * 2 / 3]


def _live_bulk(entry: Entry) -> float:
    return entry.bulk * entry.count / entry.size


def _in_order(batch: dict[str, Page]) -> list[Page]:
    return [batch[url] for url in sorted(sorted(batch), key=sites.place)]
