"""What ordinary servers do, and a tidy test site does not."""

import gzip
import time
from datetime import date
from itertools import count

import pytest
import time_machine

from goalindex.crawl.fetch import http_time
from tests.crawl.website import Reply, page, redirect
from tests.sources.office import slides, word, workbook
from tests.sources.pdfs import pdf
from tests.support.campus import Campus

APRIL = "Mon, 13 Apr 2026 12:00:00 GMT"
NOINDEX = "<meta name=robots content=noindex>"


def setting_cookie(location):
    return Reply(status=302, headers={"Location": location, "Set-Cookie": "seen=1; Path=/"})


@pytest.fixture
def crawl_one(site, crawler, index):
    """The page that a reply gives, or why it gives none."""

    def crawl_one(reply, path="/one"):
        site.paths = {"/": page("Home", path), path: reply}
        crawler.crawl([site.url])
        return index.get(site.url + path) or crawler.why(site.url + path)

    return crawl_one


def test_a_link_that_sets_a_cookie_changes_no_other_page(site, crawler, index):
    site.paths = {"/": page("Home", "/lang?to=de", "/b"), "/lang?to=de": setting_cookie("/a")}
    for path in ("/a", "/b"):
        site.paths[path] = lambda path: page(f"{'Deutsch' if site.cookie else 'English'} {path}")
    crawler.crawl([site.url])
    assert {page.title for page in index.pages()} == {"Home", "English /a", "English /b"}


@pytest.mark.parametrize("gate", ["/a", "/gate?back=/a"])
def test_a_page_that_wants_its_cookie_first_is_indexed(site, crawler, indexed, gate):
    site.paths = {"/": page("Home", "/a"), "/b": page, "/gate?back=/a": setting_cookie("/a")}
    refusal = setting_cookie(gate) if gate == "/a" else redirect(gate, 302)
    site.paths["/a"] = lambda _: page("A", "/b") if site.cookie else refusal
    for _ in range(2):
        crawler.crawl([site.url])
        assert indexed() == {"/", "/a", "/b"}
    assert crawler.refresh(f"{site.url}/a").indexed


def test_a_true_circle_of_redirects_ends(site, crawler):
    site.paths = {"/": page("Home", "/a"), "/a": redirect("/b"), "/b": redirect("/a")}
    for _ in range(2):
        crawler.crawl([site.url])
        assert "in a circle" in crawler.why(f"{site.url}/a")


def test_the_old_name_of_gzip_is_decoded(crawl_one):
    packed = gzip.compress(page("Hidden", head=NOINDEX).encode())
    assert "noindex" in crawl_one(Reply(packed, headers={"Content-Encoding": "x-gzip"}))


def test_a_coding_that_was_not_asked_for_is_named(crawl_one):
    assert "'br'" in crawl_one(Reply(b"\x1b\x20\x8c", headers={"Content-Encoding": "br"}))


@pytest.mark.parametrize(
    ("content", "declared", "type"),
    [
        (pdf("Cafe"), "binary/octet-stream", "pdf"),
        (pdf("Cafe"), "application/force-download", "pdf"),
        (pdf("Cafe"), "text/html", "pdf"),
        (pdf("Cafe"), ["application/pdf", "application/pdf"], "pdf"),
        ("Café".encode("cp1252"), ["text/html; charset=latin1", "text/html"], "html"),
        (b"Cafe", ["text/plain", "text/html"], "html"),
        (word("Cafe"), "application/octet-stream", "docx"),
        (slides(("Cafe", "")), "application/zip", "pptx"),
        (workbook(Menu=[["Cafe"]]), "application/vnd.ms-excel", "xlsx"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_a_document_is_read_however_it_is_labelled(crawl_one, index, content, declared, type):
    assert crawl_one(Reply(content, headers={"Content-Type": declared})).type == type
    assert index.search("cafe").total == 1


def test_an_office_file_is_followed_and_named(crawl_one):
    declared = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    reply = Reply(workbook(Sheet1=[["Law", 900]]), headers={"Content-Type": declared})
    assert crawl_one(reply, "/fees.xlsx").title == "fees"


def test_an_unknown_file_is_not_downloaded_whole(crawl_one):
    def endless(_):
        yield b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n\r\n"
        while True:
            yield bytes(4096)

    assert "application/octet-stream" in crawl_one(endless)


def test_a_page_that_cannot_be_decoded_is_reported(crawl_one):
    assert "not UTF-8" in crawl_one(page("résumé").encode("cp1252"))


def test_links_are_resolved_as_a_browser_resolves_them(site, crawler, indexed):
    site.paths = {"/": page("Home", "docs\\a.html", "/a//b/"), "/a//b/": page("B", "c")}
    site.paths |= {"/docs/a.html": page, "/a//b/c": page}
    crawler.crawl([site.url])
    assert indexed() == set(site.paths)


def test_a_date_without_a_zone_is_in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        read = http_time("Mon Apr 13 12:00:00 2026")
    time.tzset()
    assert read == http_time(APRIL) == 1776081600


def test_twins_are_one_page_though_each_says_how_long_it_took(site, crawler, indexed):
    twins, times = ["/a", "/a/", "/a/index.html"], count(8)
    site.paths = {"/": page("Home", *twins, "/b", "/b/")}
    site.paths |= dict.fromkeys(twins, lambda _: f"<title>A</title>Made in 0.{next(times)} s")
    site.paths |= {"/b": "<title>B</title>A shelf of books", "/b/": "<title>B</title>Its index"}
    for _ in range(2):
        crawler.crawl([site.url])
        assert indexed() == {"/", "/a", "/b", "/b/"}
    assert not crawler.refresh(f"{site.url}/a/").indexed


@pytest.mark.parametrize(
    "nothing",
    [
        lambda path: f"<title>Page not found</title>The page {path} was not found.",
        lambda path: f"<title>Hups</title>Osoitteessa {path} ei ole mitään.",
        lambda _: "<title>Uni</title><h1>Seite nicht gefunden</h1>",
    ],
    ids=["says and quotes", "quotes", "says"],
)
def test_a_page_for_what_is_not_found_is_not_indexed(site, crawler, indexed, nothing):
    site.otherwise = nothing
    site.paths = {"/": page("Home", "/gone", "/old/news", "/errors", "/api/users")}
    site.paths["/errors"] = "<title>404 Not Found</title>What to do when the API answers so."
    site.paths["/api/users"] = "<title>Users</title>GET /api/users lists them."
    crawler.crawl([site.url])
    assert indexed() == {"/", "/errors", "/api/users"}
    assert "not found" in crawler.why(f"{site.url}/gone")


def test_a_page_that_becomes_a_soft_404_leaves(site, crawler, indexed):
    site.paths = {"/": page("Home", "/a", "/b"), "/a": page, "/b": page}
    crawler.crawl([site.url])
    site.paths["/a"] = "<title>Sorry</title>We couldn’t find /a."
    crawler.crawl()
    assert indexed() == {"/", "/b"}


@pytest.mark.parametrize(
    "body", ["<div id=app></div>", "<h1>App</h1>Loading…", "Please enable JavaScript."]
)
def test_a_page_whose_text_comes_from_a_script_is_reported(site, crawler, body):
    script = "<script src=/app.js></script>"
    site.paths = {
        "/": page("Home", "/app", head=script),
        "/app": f"<title>App</title>{script}{body}",
    }
    for _ in range(2):
        [warning] = crawler.crawl([site.url]).warnings
        [record] = crawler.skipped()
        assert record.url == f"{site.url}/app"
        assert "JavaScript" in warning and "JavaScript" in record.explanation


def test_the_searchs_own_pages_are_not_indexed(crawl_one, site, tmp_path):
    home = Campus(tmp_path / "app", pages=[]).get("/")
    assert "noindex" in crawl_one(Reply(home.data, headers=dict(home.headers)), "/search/")
    assert site.asked() == ["/", "/search/"]


def test_headers_give_the_language_and_date_that_a_page_does_not(crawl_one):
    reply = Reply(page("Gebühren"), headers={"Content-Language": "de-CH", "Last-Modified": APRIL})
    with time_machine.travel(date(2026, 5, 1)):
        found = crawl_one(reply)
    assert (found.language, found.date) == ("de", date(2026, 4, 13))


def test_a_page_that_is_made_for_each_request_has_no_date(crawl_one):
    with time_machine.travel(http_time(APRIL)):
        assert crawl_one(Reply(page("Now"), headers={"Last-Modified": APRIL})).date is None


def test_a_new_date_alone_is_no_change_but_a_new_label_is(site, crawler, index):
    def build(day, more=""):
        site.paths["/"] = page("Home", head=f"<meta name=date content=2026-04-{day}>{more}")
        return crawler.crawl([site.url]).changed, index.get(site.url).date.day

    assert [build(10), build(11)] == [(0, 10), (0, 10)]
    assert build(12, "<meta name=goalsearch:product content=Mail>") == (1, 12)


def test_crawled_pages_follow_the_setting_of_labels(site, make_crawler, index):
    site.paths = {"/": page("Home", "/3.1/a"), "/3.1/a": page}
    for rules, labels in [(("version=3.1 /3.1/",), (("version", "3.1"),)), ((), ())]:
        crawler = make_crawler(url_labels=rules)
        crawler.crawl([site.url])
        assert [index.get(site.url + path).labels for path in site.paths] == [(), labels]
        assert crawler.crawl().downloaded == 0
