"""One data folder, and the parts that live in it. Each part is opened when first needed."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from goalindex import Index, SearchIndex
from goalsuggest import Suggester
from goalsuggest.jobs import Job
from goalsuggest.status import Status, status
from goaltext import InputError, StorageError
from searchapp.settings import Settings, load_settings

if TYPE_CHECKING:
    from goalindex.crawl.crawler import Crawler
    from goalindex.crawl.sites import Fault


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
    def crawler(self) -> "Crawler":
        from goalindex.crawl.crawler import Crawler

        self.suggester.database.prepare()
        return Crawler(self.suggester.database.engine, self.index, self.settings)

    def jobs(self) -> list[Job]:
        """The app's own scheduled jobs, beside the plugin's."""
        from searchapp.recrawl import crawl_jobs

        return crawl_jobs(self)

    def page_count(self) -> int | None:
        """None while the index cannot answer."""
        try:
            return self.index.count()
        except StorageError:
            return None

    def problems(self) -> list[str]:
        """What is wrong with the index."""
        problem = self.index.problem()
        return [problem] if problem else []

    def crawl_faults(self) -> list["Fault"]:
        """The sites that are dead or whose last crawl is held, whoever ran that crawl."""
        from goalindex.crawl.store import read_faults

        with self.suggester.database.reading() as connection:
            return read_faults(connection)

    def crawl_problems(self) -> list[str]:
        return [fault.message for fault in self.crawl_faults()]

    def status(self) -> Status:
        jobs = [job.name for job in self.jobs()]
        return status(self.suggester, jobs, self.problems(), self.crawl_problems)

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
