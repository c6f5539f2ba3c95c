import pytest

from goalindex import Index
from goalindex.crawl.crawler import Crawler
from goalindex.crawl.settings import CrawlSettings
from goalsuggest.log import Database
from tests.crawl.website import Website


@pytest.fixture
def site():
    yield (website := Website())
    website.close()


@pytest.fixture
def other():
    yield (website := Website())
    website.close()


@pytest.fixture
def index(tmp_path):
    return Index(tmp_path / "index")


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/log.db")
    yield database
    database.close()


@pytest.fixture
def make_crawler(database, index):
    def make_crawler(**settings):
        return Crawler(database, index, CrawlSettings(**{"crawl_delay_seconds": 0} | settings))

    return make_crawler


@pytest.fixture
def crawler(make_crawler):
    return make_crawler()


@pytest.fixture
def indexed(index, site):
    """The paths of the site's pages in the index, and the URLs of any others."""
    return lambda: {page.url.removeprefix(site.url) for page in index.pages()}
