"""At the end of a site's crawl: whether its changes are held, and what the operator should know.

A crawl is held if it would withdraw most of the pages, or replace many with a notice: one text,
such as "back soon", that a site in trouble shows at every URL.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import TypeVar

from goalindex.crawl.reasons import CRAWLS_HELD, Code, ProblemKind, Reason, SiteProblem
from goalindex.crawl.sites import CrawlSite
from goalindex.crawl.staging import Staging
from goalindex.crawl.state import UrlRecord, UrlState
from goalindex.pages import Page

MAX_LOST_SHARE = 0.5
# Pages are withdrawn in bulk for good reasons too, but hardly ever overwritten with one text.
MAX_NOTICE_SHARE = 0.2
MIN_NOTICES = 5

_SAMPLE = 200
_COMPARED_CHARACTERS = 10_000
_COMMON_SHARE = 0.25
_WORD = re.compile(r"[\w/-]+")  # a path or an id is one word
_GONE = (Reason(Code.STATUS, "404"), Reason(Code.STATUS, "410"), Reason(Code.SOFT_404))
_LIMITS = {Code.PAGE_LIMIT: ProblemKind.PAGE_LIMIT, Code.DEPTH_LIMIT: ProblemKind.DEPTH_LIMIT}

T = TypeVar("T", bound=Hashable)


def hold(site: CrawlSite, staging: Staging, earlier: SiteProblem | None) -> SiteProblem | None:
    """Why the crawl's changes must wait, if they must. `earlier` is from the crawl before."""
    records = [record for record in staging.answered(site) if not is_excluded(site, record)]
    pages = sum(record.indexed for record in records)
    withdrawn, notices = _losses(records, staging)
    many_notices = notices >= MIN_NOTICES and notices > MAX_NOTICE_SHARE * pages
    if not (many_notices or withdrawn + notices > MAX_LOST_SHARE * pages):
        return None
    kind = ProblemKind.HELD_WITHDRAWAL if withdrawn > notices else ProblemKind.HELD_NOTICE
    crawls = earlier.crawls + 1 if earlier and earlier.kind == kind else 1
    if kind == ProblemKind.HELD_WITHDRAWAL and crawls > CRAWLS_HELD:
        return None
    return SiteProblem(site.url, kind, pages=pages, affected=withdrawn + notices, crawls=crawls)


def is_excluded(site: CrawlSite, record: UrlRecord) -> bool:
    """Whether the operator's own patterns and limits leave the URL out. That is never held."""
    reason = record.reason
    return reason.code in (Code.PAGE_LIMIT, Code.OUTSIDE) or reason == site.refusal(record.url)


def problems(
    site: CrawlSite, records: Sequence[UrlRecord], held: SiteProblem | None, outage: Reason | None
) -> Iterator[SiteProblem]:
    """`records` are the site's, after its lost pages have been removed."""
    if problem := held or _failure(site, records, outage):
        yield problem
    codes = Counter(record.reason.code for record in records)
    if scripted := codes[Code.NEEDS_SCRIPT]:
        yield SiteProblem(site.url, ProblemKind.NEEDS_SCRIPT, affected=scripted)
    yield from (SiteProblem(site.url, kind) for code, kind in _LIMITS.items() if code in codes)


def _failure(
    site: CrawlSite, records: Sequence[UrlRecord], outage: Reason | None
) -> SiteProblem | None:
    pages = [record for record in records if record.indexed]
    failed_pages = [record.failure for record in pages if record.failure]
    if outage or len(failed_pages) > MAX_LOST_SHARE * len(pages):
        cause = outage or failed_pages[0]
        return SiteProblem(site.url, ProblemKind.DEAD, cause, len(pages), since=site.crawled)
    if not pages:
        start = next((r for r in records if r.url == site.url), UrlRecord(site.url, site.url))
        # A site that asks not to be indexed is not dead.
        kind = ProblemKind.NO_PAGES if start.state == UrlState.WITHDRAWN else ProblemKind.DEAD
        return SiteProblem(site.url, kind, start.failure or start.reason)
    failed = sum(bool(record.failure) for record in records)
    return SiteProblem(site.url, ProblemKind.SOME_FAILED, affected=failed) if failed else None


def _losses(records: Sequence[UrlRecord], staging: Staging) -> tuple[int, int]:
    """How many pages would be withdrawn, and how many would be replaced by a notice.

    A page that has moved counts as withdrawn only if it now leads to a notice, such as a sign-in
    form.
    """
    targets = {record.target for record in records}
    new = (r.url for r in records if r.state == UrlState.PAGE and not r.indexed)
    # A site may move its pages without redirects, so each new page stands in for one that is gone.
    unclaimed = (url for url in new if url not in targets)
    lost, moved, overwritten = 0, {}, {}
    for record in records:
        if not record.indexed or staging.is_applied(record):
            continue
        url = next(unclaimed, "") if record.reason in _GONE else staging.original(record.url)
        if url not in staging.records or staging.records[url].state != UrlState.PAGE:
            lost += 1
        elif record.state in (UrlState.PAGE, UrlState.DUPLICATE):
            overwritten[record.url] = url
        else:
            moved[record.url] = url
    return lost + _estimate_notices(moved, staging), _estimate_notices(overwritten, staging)


def _estimate_notices(successors: dict[str, str], staging: Staging) -> int:
    """`successors` maps old URLs to new ones. A sample keeps the cost flat on a large site."""
    sample = Random(0).sample(sorted(successors), min(_SAMPLE, len(successors)))
    pairs = ((staging.indexed_page(url), staging.latest_page(successors[url])) for url in sample)
    notices = _count_notices((old, new) for old, new in pairs if old and new)
    return round(notices * len(successors) / len(sample)) if sample else 0


def _count_notices(pairs: Iterable[tuple[Page, Page]]) -> int:
    """In how many pairs of an old page and a new one the new one is a notice.

    A notice has lost the words that set its page apart, and is a near-duplicate of the other
    notices by word shingles, whatever request id, time or path it quotes. A redesign keeps each
    page's words, and pages that were written anew differ from each other.
    """
    changes = [(_beginning(old), _beginning(new)) for old, new in pairs]
    boilerplate = _common(_words(old.body) for old, _ in changes)
    replaced = [(old, new) for old, new in changes if _lost_its_words(old, new, boilerplate)]
    in_bodies = _common(_shingles(new.body) for _, new in replaced)
    in_titles = _common(_shingles(new.title) for _, new in replaced)
    old_titles = _common([old.title] for old, _ in replaced)
    new_titles = _common([new.title] for _, new in replaced)
    return sum(
        _is_made_of(new.body, in_bodies)
        and (new.title == old.title or _is_made_of(new.title, in_titles))
        # Pages that shared one title and now each have their own are recovering from a notice.
        and (old.title not in old_titles or new.title in new_titles)
        for old, new in replaced
    )


def _beginning(page: Page) -> Page:
    return Page(page.url, page.title, page.body[:_COMPARED_CHARACTERS])


def _lost_its_words(old: Page, new: Page, boilerplate: set[str]) -> bool:
    words = set(_words(old.body))
    own = words - boilerplate or words
    return len(own.intersection(_words(new.body))) < len(own) / 2


def _is_made_of(text: str, common: set[tuple[str, str]]) -> bool:
    """Whether at least half of the text's words are in a common shingle."""
    covered = [left in common or right in common for left, right in pairwise(_shingles(text))]
    return sum(covered) >= len(covered) / 2


def _common(texts: Iterable[Iterable[T]]) -> set[T]:
    """The items whose document frequency is at least `_COMMON_SHARE`."""
    sets = [set(text) for text in texts]
    frequency = Counter(item for items in sets for item in items)
    least = max(2, _COMMON_SHARE * len(sets))
    return {item for item, count in frequency.items() if count >= least}


def _shingles(text: str) -> list[tuple[str, str]]:
    return list(pairwise(["", *_words(text), ""]))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())
