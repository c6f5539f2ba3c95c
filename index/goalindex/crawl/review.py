"""At the end of a site's crawl: which pages leave the index, and what the operator should know."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from goalindex.crawl.frontier import TOO_DEEP, TOO_MANY
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.sites import CrawlSite

_LOST = (Outcome.MISSING, Outcome.REDIRECT, Outcome.DUPLICATE)


def leaving(records: Sequence[Record]) -> list[Record]:
    """The pages to take out of the index."""
    outcomes = (Outcome.WITHDRAWN,) if looks_broken(records) else (Outcome.WITHDRAWN, *_LOST)
    return [record for record in records if record.indexed and record.outcome in outcomes]


def looks_broken(records: Sequence[Record]) -> bool:
    """Whether a site has lost so much at once that a fault is likelier than a clear-out.

    A server in trouble may answer 404 to everything, or show one notice in place of every page.
    """
    lost = [record for record in records if record.indexed and record.outcome in _LOST]
    left = sum(record.outcome == Outcome.PAGE for record in records)
    merged = max(Counter(record.target for record in lost if record.target).values(), default=0)
    return bool(lost) and (left == 0 or left <= len(lost) // 10 or (left == 1 and merged > 1))


def warnings(site: CrawlSite, records: Sequence[Record], outage: str | None) -> Iterator[str]:
    """`records` are the site's once its pages have left."""
    pages = sum(record.indexed for record in records)
    details = f"`goalsearch crawl --skipped {site.url}` lists the reasons."
    forget = f"run `goalsearch crawl --forget {site.url}`."
    if not pages:
        cause = outage or next((r.explanation for r in records if r.url == site.url), "")
        yield f"{site.url} gave no pages: {cause}. If that is the wrong URL, {forget}"
    elif outage:
        yield (
            f"{site.url} could not be crawled{_since(site.crawled)}: {outage}. "
            f"Its pages ({pages:,}) stay in the index."
        )
    elif looks_broken(records):
        yield (
            f"Nearly all pages of {site.url} have vanished at once, so they stay in the index. "
            f"If they are really gone, {forget}"
        )
    elif failed := sum(bool(record.failure) for record in records):
        yield f"Some URLs of {site.url} failed ({failed:,}). Their pages stay. {details}"
    for setting, reason in (("crawl_max_pages", TOO_MANY), ("crawl_max_depth", TOO_DEEP)):
        if any(record.reason == reason for record in records):
            yield f"{site.url} goes on past {setting}. Raise it, or exclude what is endless."


def _since(crawled: int | None) -> str:
    return f" since {datetime.fromtimestamp(crawled, UTC):%Y-%m-%d}" if crawled else ""
