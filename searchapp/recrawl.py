"""Crawling under the lease that lets one crawl run at a time, by hand or on a schedule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from goalsuggest.jobs import Job, Run
from searchapp.installation import Installation

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler

JOB = "crawl"
LIMIT_SECONDS = 86_400
"""A crawl that takes longer is ended, and the next one takes up where it stopped."""


def crawl_jobs(installation: Installation) -> list[Job]:
    seconds = installation.settings.crawl_hours * 3600
    arguments = {"folder": str(installation.folder)}
    return [Job(JOB, recrawl, arguments, seconds, limit_seconds=LIMIT_SECONDS)] if seconds else []


def recrawl(folder: str) -> Mapping[str, Any]:
    """Crawl every remembered site. The report has counts, and sentences under "warnings"."""
    installation = Installation(folder)
    with crawler_of(installation) as crawler:
        return asdict(crawler.crawl())


@contextmanager
def crawler_of(installation: Installation) -> Iterator["Crawler"]:
    """The crawler, with failures of the database turned into errors that name their cause."""
    from goalindex.crawl.tables import metadata

    database = installation.suggester.database
    database.create(metadata)
    with database.translating():
        yield installation.crawler


@contextmanager
def crawling(installation: Installation) -> Iterator[tuple["Crawler", Run]]:
    """The crawler, once no other crawl is running."""
    runs = installation.suggester.runs
    with crawler_of(installation) as crawler, runs.leased(JOB, limit_seconds=LIMIT_SECONDS) as run:
        yield crawler, run
