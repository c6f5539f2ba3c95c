"""Crawling under the lease that lets one crawl run at a time, by hand or on a schedule."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from goalsuggest.jobs import Job, Run
from goaltext.units import DAY
from searchapp.installation import Installation

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler, CrawlReport

JOB = "crawl"
LIMIT_SECONDS = DAY
"""A crawl that takes longer is ended, and the next one takes up where it stopped."""
WAIT_SECONDS = 600


def crawl_jobs(installation: Installation) -> list[Job]:
    seconds = installation.settings.crawl_hours * 3600
    arguments = {"folder": str(installation.folder)}
    return [Job(JOB, recrawl, arguments, seconds, limit_seconds=LIMIT_SECONDS)] if seconds else []


def recrawl(folder: str) -> Mapping[str, Any]:
    """Crawl every remembered site. The report has counts, and sentences under "warnings"."""
    installation = Installation(folder)
    with crawler_of(installation) as crawler:
        return asdict(crawler.crawl())


def accept(
    installation: Installation, url: str, wait_seconds: float = WAIT_SECONDS
) -> "CrawlReport":
    """Apply a site's held crawl."""
    with crawler_of(installation) as crawler:
        crawler.held_site(url)  # a mistyped URL should not go down as a failed crawl
    with crawling(installation, wait_seconds) as (crawler, run):
        report = crawler.accept(url)
        run.report = asdict(report)
    return report


def accept_buttons(installation: Installation) -> dict[str, Callable[[], object]]:
    """For the console, by their labels."""
    return {
        f"Accept the crawl of {fault.url}": partial(accept, installation, fault.url, wait_seconds=0)
        for fault in installation.crawl_faults()
        if fault.is_hold
    }


@contextmanager
def crawler_of(installation: Installation) -> Iterator["Crawler"]:
    """The crawler, with failures of the database turned into errors that name their cause."""
    with installation.suggester.database.translating():
        yield installation.crawler


@contextmanager
def crawling(
    installation: Installation, wait_seconds: float = WAIT_SECONDS
) -> Iterator[tuple["Crawler", Run]]:
    """The crawler, once no other crawl is running."""
    lease = installation.suggester.runs.leased(
        JOB, wait_seconds=wait_seconds, limit_seconds=LIMIT_SECONDS
    )
    with crawler_of(installation) as crawler, lease as run:
        yield crawler, run
