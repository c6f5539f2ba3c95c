"""A batch of pages as the arrays of a segment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from goalindex.analysis import BREAK, Analyzer
from goalindex.embedded.inversion import Inversion, invert
from goalindex.embedded.lexicon import Lexicon
from goalindex.embedded.lookups import Arrays, Lookup, pack_strings
from goalindex.embedded.phrasebook import Phrasebook
from goalindex.embedded.site_ranges import SiteRanges
from goalindex.model import Page
from goalindex.pages import parts
from goalindex.phrases.picking import pick_phrases
from goalindex.tokens import read_stream


class Packed(NamedTuple):
    facts: dict[str, Any]
    arrays: Arrays
    inversion: Inversion


def pack_pages(pages: Sequence[Page], analyzer: Analyzer) -> Packed:
    """`pages` must be tidy, and in order of place."""
    stream = read_stream((part for page in pages for part in parts(page)), analyzer)
    inversion = invert(stream)
    picked = pick_phrases(pages, analyzer)
    urls = [page.url for page in pages]
    facts = {
        "lengths": inversion.page_lengths.sum(axis=0).tolist(),
        "boilerplate": picked.boilerplate,
    }
    arrays = {
        "utf8": stream.utf8,
        "tokens": stream.tokens,
        "starts": stream.starts,
        "sizes": stream.sizes,
        "bounds": stream.bounds,
        "positions": inversion.positions,
        "position_starts": inversion.position_starts,
        "pages": inversion.pages,
        "shapes": inversion.shapes,
        "page_starts": inversion.page_starts,
        "counts": inversion.counts,
        "lengths": inversion.lengths,
        **Lookup.pack("terms", inversion.terms),
        **Lookup.pack("urls", urls),
        **pack_strings("labels", [f"{page.url}{BREAK}{page.title}{BREAK}" for page in pages]),
        **SiteRanges.pack(urls),
        **Lexicon.pack(stream.spellings),
        **Phrasebook.pack(picked.phrases, stream.terms, analyzer),
    }
    return Packed(facts, arrays, inversion)
