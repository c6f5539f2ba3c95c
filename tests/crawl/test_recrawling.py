import pytest

from goalindex import Page
from goalindex.crawl.crawler import Crawler
from goalindex.crawl.settings import CrawlSettings
from goalsuggest.log import Database
from tests.crawl.website import Reply, page, redirect

ALL = {"/", "/a", "/b", "/c"}


@pytest.fixture
def crawled(site, crawler):
    site.paths = {
        "/": page("Home", ("/a", "First"), "/b"),
        "/a": page("A", "/c"),
        "/b": Reply(
            page("B"), headers={"ETag": None, "Last-Modified": "Mon, 13 Apr 2026 12:00:00 GMT"}
        ),
        "/c": page("C"),
    }
    crawler.crawl([site.url])
    site.requests.clear()


pytestmark = pytest.mark.usefixtures("crawled")


def test_a_second_crawl_downloads_no_unchanged_page(site, crawler, index):
    site.paths["/c"] = page("C anew", "/d")
    site.paths["/d"] = page("D")
    report = crawler.crawl()
    assert (site.asked(200), set(site.asked(304))) == (["/c", "/d"], ALL - {"/c"})
    assert (report.pages, report.added, report.changed, report.removed) == (5, 1, 1, 0)
    assert index.title(f"{site.url}/c") == "C anew"


def test_anchor_texts_follow_the_pages_that_give_them(site, crawler, index):
    site.paths["/"] = page("Home", ("/a", "Renamed"), "/b")
    crawler.crawl()
    assert index.get(f"{site.url}/a").anchors == ("Renamed",)
    assert site.asked(200) == ["/"]


@pytest.mark.parametrize(
    "change",
    [
        {"/c": Reply(status=404)},
        {"/c": Reply(status=410)},
        {"/c": Reply(status=401)},
        {"/c": redirect("/b")},
        {"/c": page("C", head="<meta name=robots content=noindex>")},
        {"/c": Reply(page("C"), headers={"X-Robots-Tag": "noindex"})},
        {"/robots.txt": "User-agent: *\nDisallow: /c"},
        {"/c": Reply(status=404), "/a": page("A")},
    ],
    ids=["404", "410", "401", "moved", "noindex", "header", "robots", "unlinked"],
)
def test_a_page_that_is_gone_barred_or_noindex_is_removed(site, crawler, indexed, change):
    before = site.paths
    site.paths = before | change
    assert crawler.crawl().removed == 1
    assert indexed() == ALL - {"/c"}
    site.paths = before
    crawler.crawl()
    assert indexed() == ALL


def test_a_page_that_nothing_links_to_stays_while_it_answers(site, crawler, indexed):
    site.paths["/a"] = page("A")
    crawler.crawl()
    assert indexed() == ALL


def test_a_page_that_moves_without_a_redirect_is_found_at_its_new_url(site, crawler, indexed):
    site.paths |= {"/a": page("A", "/new"), "/new": site.paths.pop("/c")}
    crawler.crawl()
    assert indexed() == ALL - {"/c"} | {"/new"}


def test_a_site_that_redirects_every_page_to_a_new_url_follows_them(site, crawler, indexed):
    moved = {f"/new{path}": reply for path, reply in site.paths.items() if path != "/"}
    site.paths = {path: redirect(f"/new{path}") for path in ALL} | moved
    site.paths["/new/"] = page("Home", "/new/a", "/new/b", "/new/c")
    assert crawler.crawl().warnings == []
    assert indexed() == {f"/new{path}" for path in ALL}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=503),
        Reply(status=404),
        Reply(status=403),
        Reply(page("Back soon")),
        redirect("https://status.example/", 302),
    ],
    ids=["503", "404", "403", "notice", "redirect"],
)
def test_an_outage_of_days_keeps_the_pages_and_warns(site, crawler, indexed, index, reply):
    working = site.paths, site.otherwise
    site.answer_all(reply)
    for _ in range(3):
        [warning] = crawler.crawl().warnings
        assert indexed() == ALL
        assert "stay in the index" in warning
    site.paths, site.otherwise = working
    assert crawler.crawl().warnings == []
    assert {page.title for page in index.pages()} == {"Home", "A", "B", "C"}


def test_a_site_that_refuses_connections_keeps_its_pages(site, crawler, indexed):
    site.close()
    [warning] = crawler.crawl().warnings
    assert indexed() == ALL
    assert "could not be crawled since" in warning


def test_a_failing_host_is_not_asked_for_every_page(site, crawler, indexed):
    site.otherwise = page
    site.paths["/c"] = page("C", *(f"/{number}" for number in range(40)))
    crawler.crawl()
    site.answer_all(Reply(status=500))
    site.paths["/robots.txt"] = ""
    site.requests.clear()
    crawler.crawl()
    assert len(site.asked()) < 20
    assert len(indexed()) == 44


def test_one_failing_page_stays_and_the_pages_behind_it_are_still_crawled(site, crawler, index):
    site.paths |= {"/a": Reply(status=500), "/c": page("C anew")}
    crawler.crawl()
    assert [index.title(f"{site.url}{path}") for path in ("/a", "/c")] == ["A", "C anew"]
    assert "500 Internal Server Error; its page stays" in crawler.why(f"{site.url}/a")


def test_a_page_that_the_index_has_lost_is_downloaded_again(site, crawler, index, indexed):
    index.remove([f"{site.url}/a"])
    crawler.crawl()
    assert (indexed(), site.asked(200)) == (ALL, ["/a"])


def test_an_interrupted_crawl_takes_up_where_it_stopped(site, other, crawler, index):
    other.otherwise = lambda path: page(path, *(f"/{number}" for number in range(10)))

    def interrupt(visited, waiting):
        if visited == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crawler.crawl([other.url], interrupt)
    assert index.count() == 4 + 6
    assert crawler.crawl([other.url]).pages == 11
    assert len(other.asked()) == 11
    assert site.requests == []


def test_forgetting_a_site_removes_its_pages_and_no_others(site, crawler, index, indexed):
    index.add([Page(f"{site.url}/by-hand", "Added by hand")])
    assert crawler.forget(site.url) == 4
    assert (indexed(), crawler.sites()) == ({"/by-hand"}, [])


def test_another_start_page_in_the_same_folder_is_the_same_site(site, crawler):
    site.paths["/start.html"] = page("Start", "/")
    crawler.crawl([f"{site.url}/start.html"])
    assert [(s.url, pages) for s, pages in crawler.sites()] == [(f"{site.url}/start.html", 5)]


def test_the_crawler_remembers_in_either_database(site, index, indexed, database_url, tmp_path):
    database = Database(database_url.replace("log.db", "other.db"), tmp_path)
    settings = CrawlSettings(crawl_delay_seconds=0)
    Crawler(database, index, settings).remember(site.url, exclude=["/b"])
    assert Crawler(database, index, settings).crawl().downloaded == 3
    del site.paths["/c"]
    report = Crawler(database, index, settings).crawl()
    database.close()
    assert (report.downloaded, report.removed, report.skipped) == (0, 1, 2)
