"""Sitemaps: XML or plain lists of URLs, gzipped or not, and indexes of further sitemaps."""

import gzip
import io
import zlib
from typing import NamedTuple
from xml.etree import ElementTree

from goalindex.crawl.fetching import Unusable

MAX_SITEMAP_MEGABYTES = 50


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(content: bytes) -> Sitemap:
    try:
        content = _unpacked(content).removeprefix(b"\xef\xbb\xbf").strip()
        if content.startswith(b"http"):
            return Sitemap(content.decode().split(), [])
        root = ElementTree.fromstring(content)
    except (
        OSError,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        ElementTree.ParseError,
    ) as error:
        raise Unusable(f"it cannot be read as a sitemap ({error})") from error
    pages, sitemaps = (root.iterfind(f"{{*}}{kind}/{{*}}loc") for kind in ("url", "sitemap"))
    return Sitemap(*([(loc.text or "").strip() for loc in found] for found in (pages, sitemaps)))


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    limit = MAX_SITEMAP_MEGABYTES * 2**20
    with gzip.open(io.BytesIO(content)) as file:
        unpacked = file.read(limit + 1)
    if len(unpacked) > limit:
        raise ValueError(f"unpacked, it is past the limit of {MAX_SITEMAP_MEGABYTES} MB")
    return unpacked
