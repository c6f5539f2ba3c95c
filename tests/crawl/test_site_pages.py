"""Managing sites from the console. The tests run the crawl job themselves, or a scheduler does."""

import pytest

from goalsuggest.jobs import Scheduler
from searchapp.installation import CRAWL_JOB, recrawl
from tests.crawl.website import Reply, page
from tests.support.campus import Campus, send
from tests.support.html import links, texts
from tests.support.waiting import eventually


@pytest.fixture
def campus(tmp_path, monkeypatch, site):
    monkeypatch.setenv("GOALSEARCH_CRAWL_DELAY_SECONDS", "0")
    site.paths = {"/": page("Home", "/a", "/b", "/calendar/1"), "/a": page("A"), "/b": page("B")}
    return Campus(tmp_path, pages=[])


@pytest.fixture
def admin(campus):
    return campus.admin()


@pytest.fixture
def order(admin, tmp_path):
    def order(action, url, **fields):
        response = send(admin, "/sites", action=action, url=url, **fields)
        assert len(texts(response, ".waiting")) == 1
        recrawl(str(tmp_path))

    return order


def test_a_site_is_added_crawled_again_and_forgotten(order, admin, site, indexed):
    order("add", site.url, exclude="/calendar/\r\n\r\n/b$")
    assert indexed() == {"/", "/a"}
    assert "2 pages" in texts(admin.get("/admin/sites"), ".crawl-site")[0]
    site.paths |= {"/a": page("A", "/c"), "/c": page("C")}
    order("crawl", site.url)
    assert indexed() == {"/", "/a", "/c"}
    order("add", site.url, exclude="")
    assert "/b" not in indexed()
    order("edit", site.url, exclude="")
    assert indexed() == {"/", "/a", "/b", "/c"}
    order("forget", site.url)
    assert (indexed(), texts(admin.get("/admin/sites"), ".crawl-site, .waiting")) == (set(), [])


def test_skipped_urls_are_listed_by_reason_and_explained(order, admin, site, monkeypatch):
    monkeypatch.setattr("searchapp.sites.URLS_ON_PAGE", 2)
    site.paths["/b"] = page("B", "/calendar/2", "/calendar/3", "/lost")
    order("add", site.url, exclude="/calendar/")
    [address] = links(admin.get("/admin/sites"), ".crawl-site a.button")
    assert texts(admin.get(address), "nav .count") == ["3", "1"]
    first = admin.get(links(admin.get(address), "[aria-label=Reasons] a")[0])
    second = admin.get(links(first, ".actions a")[0])
    listed = links(first, "#urls a") + links(second, "#urls a")
    assert listed == [f"{site.url}/calendar/{number}" for number in (1, 2, 3)]
    assert "404" in texts(admin.get(f"{address}&url={site.url}/lost"), "[role=status]")[0]
    assert admin.get(f"{address}&url=ftp://x").status_code == 400


def test_a_held_crawl_is_accepted_without_fetching(order, site, indexed):
    order("add", site.url)
    site.paths |= dict.fromkeys(["/a", "/b"], Reply(status=403))
    order("crawl", site.url)
    assert len(indexed()) == 3
    site.requests.clear()
    order("accept", site.url)
    assert (indexed(), site.requests) == ({"/"}, [])


@pytest.mark.parametrize(
    ("action", "url"), [("add", "ftp://x"), ("forget", "https://x.example/"), ("other", "")]
)
def test_a_bad_order_is_refused_at_once(admin, action, url):
    response = send(admin, "/sites", action=action, url=url)
    assert (response.status_code, texts(response, ".waiting")) == (400, [])
    assert texts(response, "[role=alert]")


def test_an_order_crawls_no_other_site_unless_that_is_due(order, site, other, monkeypatch):
    other.paths["/"] = page("Other")
    order("add", site.url)
    site.requests.clear()
    order("add", other.url)
    assert site.requests == []
    monkeypatch.setenv("GOALSEARCH_CRAWL_HOURS", "1e-9")
    order("crawl", other.url)
    assert site.requests


def test_an_endless_crawl_is_ended_by_forgetting_its_site(
    order, campus, site, other, indexed, monkeypatch
):
    def endless(path):
        if path == "/3":
            campus.installation.order("forget", other.url)
        return page(path, f"/{len(other.asked()) + 1}", f"/{len(other.asked()) + 2}")

    monkeypatch.setattr("goalindex.crawl.orders.CHECK_SECONDS", 0)
    other.otherwise = endless
    campus.installation.crawler.remember(site.url)
    order("add", other.url)
    assert (indexed(), len(other.asked()) < 10) == ({"/", "/a", "/b"}, True)
    assert not campus.suggester.runs.status(CRAWL_JOB).next_run  # or every site would be crawled


def test_with_crawl_hours_at_0_the_scheduler_crawls_only_on_request(
    tmp_path, site, other, indexed, monkeypatch
):
    monkeypatch.setenv("GOALSEARCH_CRAWL_HOURS", "0")
    site.paths["/"] = page("Home")
    campus = Campus(tmp_path, pages=[])
    campus.installation.crawler.remember(other.url)
    runs = campus.suggester.runs
    (scheduler := Scheduler(campus.suggester.database, campus.installation.jobs())).start()
    try:
        eventually(lambda: runs.status(CRAWL_JOB).scheduled)
        assert runs.history(CRAWL_JOB) == []
        send(campus.admin(), "/sites", action="add", url=site.url)
        eventually(lambda: runs.status(CRAWL_JOB).last_success)
    finally:
        scheduler.stop()
    assert (indexed(), other.requests, runs.status(CRAWL_JOB).next_run) == ({"/"}, [], None)
