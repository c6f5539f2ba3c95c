"""One data folder, and the parts that live in it. Each part is opened when first needed."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from socket import gethostname
from typing import TYPE_CHECKING, Any

from goalindex import Index, SearchIndex
from goalindex.crawl.orders import Action, Orders, Patterns
from goalindex.crawl.reasons import SiteProblem
from goalindex.crawl.state import CrawlStore, Redirects
from goalindex.semantic.meaning import Meaning
from goalsuggest import Suggester
from goalsuggest.jobs import Job, Run
from goalsuggest.status import Status, status
from goaltext import InputError, StorageError
from goaltext.text import fingerprint
from goaltext.units import DAY, HOUR
from searchapp.settings import Settings, load_settings

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler, CrawlReport

CRAWL_JOB = "crawl"
CRAWL_LIMIT_SECONDS = DAY
"""A crawl that takes longer is ended, and the next one takes up where it stopped."""
CRAWL_WAIT_SECONDS = 600
EMBED_SECONDS = 600


class Installation:
    def __init__(self, data_dir: str | Path | None = None) -> None:
        named = data_dir or os.environ.get("GOALSEARCH_DATA") or "goalsearch-data"
        self.folder = Path(named).expanduser().absolute()

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.folder, os.environ)

    @property
    def database_url(self) -> str:
        return self.settings.database_url or f"sqlite:///{self.folder / 'log.db'}"

    @cached_property
    def index(self) -> SearchIndex:
        index = self._open_index()
        index.moved = lambda url: self._redirects.target(url)  # which needs the database
        if model := self.settings.embedding_model:
            folder = self.folder / Path(model).expanduser()
            index.meaning = Meaning(
                str(folder) if folder.is_dir() else model, self.folder / "vectors"
            )
        return index

    def _open_index(self) -> SearchIndex:
        self.make_folder()
        if not self.settings.index_url:
            return Index(self.folder / "index", self.settings.language)
        try:
            from goalindex.opensearch import OpenSearchIndex
        except ModuleNotFoundError as error:
            raise InputError(
                "index_url needs the opensearch extra: pip install opensearch-py"
            ) from error
        return OpenSearchIndex(self.settings.index_url, self.settings)

    @cached_property
    def suggester(self) -> Suggester:
        self.make_folder()
        return Suggester(
            self.database_url,
            catalog=self.index,
            settings=self.settings,
            folder=self.folder / "log-derived",
        )

    @cached_property
    def _redirects(self) -> Redirects:
        return Redirects(self.suggester.database, self.index.version)

    @cached_property
    def crawler(self) -> "Crawler":
        from goalindex.crawl.crawler import Crawler

        return Crawler(self.suggester.database, self.index, self.settings)

    def jobs(self) -> list[Job]:
        """The app's own scheduled jobs, beside the plugin's."""
        seconds, arguments = self.settings.crawl_hours * HOUR or None, {"folder": str(self.folder)}
        jobs = [Job(CRAWL_JOB, recrawl, arguments, seconds, limit_seconds=CRAWL_LIMIT_SECONDS)]
        if self.settings.embedding_model:
            jobs.append(Job(self.embed_job, embed, arguments, EMBED_SECONDS, limit_seconds=DAY))
        return jobs

    @property
    def embed_job(self) -> str:
        """Each node keeps vectors of its own, so each has a job of its own."""
        node = fingerprint(f"{gethostname()}{self.folder}") % 16**4
        return f"embed-{node:04x}" if self.settings.database_url else "embed"

    def embedding_progress(self) -> list[str]:
        """A note for the status, while some pages have no vector."""
        if self.index.meaning is None:
            return []
        done, pages = self.index.meaning.progress() or (0, self.page_count() or 0)
        note = f"{done:,} of {pages:,} pages are embedded. The rest are found by their words alone."
        return [note] if done < pages else []

    def order(self, action: Action, url: str, patterns: Patterns | None = None) -> None:
        """Have the crawl job crawl a site, forget it, or accept its held crawl."""
        Orders(self.suggester.database).place(action, url, patterns)
        self.suggester.runs.request(CRAWL_JOB)

    def crawl_lease(self) -> AbstractContextManager[Run]:
        """Held while the crawler changes anything, so that one crawl runs at a time."""
        return self.suggester.runs.leased(
            CRAWL_JOB, wait_seconds=CRAWL_WAIT_SECONDS, limit_seconds=CRAWL_LIMIT_SECONDS
        )

    def accept_crawl(self, url: str) -> "CrawlReport":
        """Apply a site's held crawl."""
        self.crawler.held_site(url)  # a mistyped URL should not go down as a failed crawl
        with self.crawl_lease() as run:
            report = self.crawler.accept(url)
            run.report = asdict(report)
        return report

    def accept_buttons(self) -> dict[str, Callable[[], object]]:
        """For the console, by their labels."""
        held = (fault.url for fault in self.crawl_faults() if fault.is_hold)
        return {f"Accept the crawl of {url}": partial(self.order, "accept", url) for url in held}

    def page_count(self) -> int | None:
        """None while the index cannot answer."""
        try:
            return self.index.count()
        except StorageError:
            return None

    def problems(self) -> list[str]:
        """What is wrong with the index."""
        meaning = self.index.meaning
        return list(filter(None, [self.index.problem(), meaning.problem() if meaning else None]))

    def crawl_faults(self) -> list[SiteProblem]:
        """The sites that are dead or whose last crawl is held, whoever ran that crawl."""
        return list(CrawlStore(self.suggester.database).faults().values())

    def crawl_problems(self) -> list[str]:
        return [str(fault) for fault in self.crawl_faults()]

    def status(self) -> Status:
        jobs = [job.name for job in self.jobs()]
        return status(
            self.suggester, jobs, self.problems(), self.crawl_problems, self.embedding_progress()
        )

    def check_exists(self) -> None:
        """Run in the wrong place, a command would make an empty folder and report on that."""
        if not (self.folder.exists() or self.settings.database_url or self.settings.index_url):
            raise InputError(
                f"There is no data folder at {self.folder}. Name yours with --data, or start one "
                "with `goalsearch crawl URL` or `goalsearch add PATH`."
            )

    def make_folder(self) -> None:
        """The folder holds keys and what people searched for, so only its owner may read it."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"{self.folder} cannot be created: {error.strerror}.") from error


def recrawl(folder: str) -> dict[str, Any]:
    """The crawl job: carry out the console's orders, or else crawl every remembered site."""
    installation = Installation(folder)
    suggester, hours = installation.suggester, installation.settings.crawl_hours
    stale_before = time.time() - hours * HOUR if hours else 0
    taking = partial(suggester.runs.withdraw_request, CRAWL_JOB)
    return Orders(suggester.database).run(installation.crawler, stale_before, taking)


def embed(folder: str) -> dict[str, Any]:
    """The job that gives each page its vector."""
    index = Installation(folder).index
    return {"pages": index.meaning.update(index.pages()).pages} if index.meaning else {}
