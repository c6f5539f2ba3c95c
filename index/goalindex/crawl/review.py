"""At the end of a site's crawl: whether its changes are held, and what the operator should know."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from random import Random

from goalindex.crawl.fetching import answered
from goalindex.crawl.frontier import TOO_DEEP, TOO_MANY
from goalindex.crawl.ledger import Ledger
from goalindex.crawl.notices import count_notices
from goalindex.crawl.records import Outcome, Record
from goalindex.crawl.sites import OUTSIDE, CrawlSite, Fault, FaultKind

CRAWLS_HELD = 3
"""A withdrawal that outlasts this many crawls is accepted: the pages may have been made private."""

SWEEPING_SHARE = 0.5
# Pages are withdrawn in bulk for good reasons too, but hardly ever overwritten with one text.
NOTICE_SHARE = 0.2
FEW_NOTICES = 5

_SAMPLE = 200
_GONE = (answered(404), answered(410))


def hold(site: CrawlSite, ledger: Ledger, earlier: Fault | None = None) -> Fault | None:
    """Why the crawl's changes must wait, if they must. `earlier` is from the crawl before."""
    records = [record for record in ledger.answered(site) if not is_excluded(site, record)]
    pages = sum(record.indexed for record in records)
    withdrawn, notices = _losses(records, ledger)
    many_notices = notices >= FEW_NOTICES and notices > NOTICE_SHARE * pages
    if not (many_notices or withdrawn + notices > SWEEPING_SHARE * pages):
        return None
    kind = FaultKind.WITHDRAWAL if withdrawn > notices else FaultKind.NOTICE
    crawls = earlier.crawls + 1 if earlier and earlier.kind == kind else 1
    if kind == FaultKind.NOTICE:
        change, ending = "now show much the same text", "."
    elif crawls <= CRAWLS_HELD:
        change = "are gone, barred or redirected"
        ending = f", or wait: it is accepted once {CRAWLS_HELD + 1} crawls in a row have found it."
    else:
        return None
    message = (
        f"The last crawl of {site.url} is held: {withdrawn + notices:,} of {pages:,} pages "
        f"{change}. The old pages stay in the index. If the change is meant, run "
        f"`goalsearch crawl --accept {site.url}`{ending}"
    )
    return Fault(site.url, kind, message, crawls)


def is_excluded(site: CrawlSite, record: Record) -> bool:
    """Whether the operator's own patterns and limits leave the URL out. That is never held."""
    return record.reason in (TOO_MANY, OUTSIDE, site.refusal(record.url))


def failure(site: CrawlSite, records: Sequence[Record], outage: str | None) -> Fault | None:
    """Why the site counts as dead, if it does. `records` are its own once its pages have left."""
    pages = [record for record in records if record.indexed]
    failed = [record.failure for record in pages if record.failure]
    start = next((record for record in records if record.url == site.url), None)
    if outage or len(failed) > SWEEPING_SHARE * len(pages):
        cause = outage or failed[0]
        message = (
            f"{site.url} could not be crawled{_since(site.crawled)}: {cause}. "
            f"Its pages ({len(pages):,}) stay in the index."
        )
        return Fault(site.url, FaultKind.DEAD, message if pages else _no_pages(site, cause))
    if pages or (start and start.outcome == Outcome.WITHDRAWN):  # which is the site's own wish
        return None
    return Fault(site.url, FaultKind.DEAD, _no_pages(site, start.explanation if start else ""))


def warnings(site: CrawlSite, records: Sequence[Record], fault: Fault | None) -> Iterator[str]:
    if fault:
        yield fault.message
    elif not any(record.indexed for record in records):
        yield _no_pages(site, next((r.explanation for r in records if r.url == site.url), ""))
    elif failed := sum(bool(record.failure) for record in records):
        yield (
            f"Some URLs of {site.url} failed ({failed:,}). Their pages stay. "
            f"`goalsearch crawl --skipped {site.url}` lists the reasons."
        )
    for setting, reason in (("crawl_max_pages", TOO_MANY), ("crawl_max_depth", TOO_DEEP)):
        if any(record.reason == reason for record in records):
            yield f"{site.url} goes on past {setting}. Raise it, or exclude what is endless."


def _losses(records: Sequence[Record], ledger: Ledger) -> tuple[int, int]:
    """How many pages would be withdrawn, and how many would give way to a notice.

    A page that has a successor is lost only if that is a notice, such as a sign-in form.
    """
    targets = {record.target for record in records}
    new = (r.url for r in records if r.outcome == Outcome.PAGE and not r.indexed)
    unclaimed = (url for url in new if url not in targets)
    lost, moved, overwritten = 0, {}, {}
    for record in records:
        if not record.indexed or ledger.is_settled(record):
            continue
        # A site may move its pages without redirects, so each new page makes up for one gone.
        url = next(unclaimed, "") if record.reason in _GONE else ledger.original(record.url)
        if url not in ledger.records or ledger.records[url].outcome != Outcome.PAGE:
            lost += 1
        elif record.outcome in (Outcome.PAGE, Outcome.DUPLICATE):
            overwritten[record.url] = url
        else:
            moved[record.url] = url
    return lost + _notices(moved, ledger), _notices(overwritten, ledger)


def _notices(successors: dict[str, str], ledger: Ledger) -> int:
    """Estimated from a sample, so that the size of a site does not matter."""
    sample = Random(0).sample(sorted(successors), min(_SAMPLE, len(successors)))
    pairs = ((ledger.indexed_page(url), ledger.latest_page(successors[url])) for url in sample)
    notices = count_notices((old, new) for old, new in pairs if old and new)
    return notices and round(notices * len(successors) / len(sample))


def _no_pages(site: CrawlSite, cause: str) -> str:
    return (
        f"{site.url} gave no pages: {cause}. If that is the wrong URL, "
        f"run `goalsearch crawl --forget {site.url}`."
    )


def _since(crawled: int | None) -> str:
    return f" since {datetime.fromtimestamp(crawled, UTC):%Y-%m-%d}" if crawled else ""
