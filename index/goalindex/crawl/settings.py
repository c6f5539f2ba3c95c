"""The crawler's settings. docs/pages.md describes each."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0)]
Positive = Annotated[float, Meta(gt=0)]
LabelRule = Annotated[str, Meta(pattern=r"^\s*[^=\s][^=]*=\s*\S.*\s\S+\s*$")]


@dataclass(frozen=True)
class CrawlSettings:
    crawl_hours: Amount = 24
    """How often `serve` crawls the sites again. 0 turns that off."""
    crawl_delay_seconds: Amount = 0.25
    """The pause between two requests to one host, unless its robots.txt asks for more."""
    crawl_timeout_seconds: Positive = 30
    crawl_max_pages: Count = 100_000
    """URLs fetched from each site."""
    crawl_max_depth: Count = 20
    """Links followed from the start page or a sitemap."""
    crawl_max_megabytes: Positive = 20
    url_labels: tuple[LabelRule, ...] = field(
        default=(), metadata={"hint": 'Write a label and a pattern, as "version=3.1 /docs/3.1/"'}
    )
    """For pages that are added as well as for those that are crawled."""
