import gzip
import threading
from itertools import pairwise

import pytest

from tests.crawl.website import Reply, page, redirect
from tests.sources.pdfs import pdf

NOINDEX = '<meta name="robots" content="noindex">'


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def sitemap(kind, *urls):
    entries = "".join(f"<{kind}><loc>\n{url}\n</loc></{kind}>" for url in urls)
    return f'<set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'


def test_html_and_pdf_are_indexed_with_what_other_pages_call_them(site, crawler, index):
    site.paths = {
        "/": page("Home", ("aid/", "Bursaries"), ("/map.pdf", "Getting around"), "mailto:a@b.c"),
        "/aid/": page("Aid", "forms", ("/aid/#top", "Itself")) + "<h2>Deadlines</h2>",
        "/aid/forms": page("Forms", ("/grants", "Grants"), ("../", "Read more")),
        "/grants": redirect("/aid/"),
        "/map.pdf": Reply(pdf("North gate"), headers={"Content-Type": "application/octet-stream"}),
    }
    report = crawler.crawl([site.url])
    assert (report.pages, report.added, report.warnings) == (4, 4, [])
    assert index.get(f"{site.url}/aid/").anchors == ("Bursaries", "Grants")
    assert index.get(f"{site.url}/").anchors == ()
    assert [hit.url for hit in index.search("north gate around").hits] == [f"{site.url}/map.pdf"]


def test_one_page_under_several_urls_is_one_result(site, crawler, indexed):
    aliases = ["/fees?utm_source=x#top", "/old", "/print", "/copy", "/refresh", "/header"]
    site.paths = {
        "/": page("Home", "/fees", *aliases),
        "/fees": page("Fees"),
        "/old": redirect("/fees"),
        "/print": page("Fees to print", head=canonical("/fees")),
        "/copy": page("Fees"),
        "/refresh": page("Moved", head='<meta http-equiv="Refresh" content="0; URL=/fees">'),
        "/header": Reply(page("Fees too"), headers={"Link": '</fees>; rel="canonical"'}),
    }
    crawler.crawl([site.url])
    assert indexed() == {"/", "/fees"}
    assert site.asked().count("/fees") == 1
    assert f"same text as {site.url}/fees" in crawler.why(f"{site.url}/copy")


@pytest.mark.parametrize("target", ["/missing", "/", "/back", "/b", "https://elsewhere.example/a"])
def test_a_canonical_link_that_leads_to_no_page_loses_none(site, crawler, indexed, target):
    site.paths = {
        "/": page("Home", "/a"),
        "/a": page("A", head=canonical(target)),
        "/b": page("A", head=canonical("/a")),
        "/back": redirect("/a"),
    }
    for _ in range(2):
        crawler.crawl([site.url])
        assert indexed() == {"/", "/a"}


def test_robots_txt_is_obeyed_with_its_wildcards(site, crawler, indexed):
    site.otherwise = page
    site.paths = {
        "/robots.txt": "User-agent: *\nDisallow: /\n\nUser-agent: Goalsearch\nDisallow: /*/draft",
        "/": page("Home", "/a/draft", "/a/final"),
    }
    crawler.crawl([site.url])
    assert indexed() == set(site.asked()) == {"/", "/a/final"}
    assert crawler.why(f"{site.url}/a/draft").startswith("robots.txt bars it")


def test_noindex_and_nofollow_are_obeyed_in_tags_and_headers(site, crawler, indexed):
    site.otherwise = page
    site.paths = {
        "/": page("Home", "/hidden", "/header", "/closed", "/theirs") + "<a rel=nofollow href=/no>",
        "/hidden": page("Hidden", "/beyond", head=NOINDEX),
        "/header": Reply(page("Header", "/never"), headers={"X-Robots-Tag": "none"}),
        "/closed": page("Closed", "/never", head="<meta name=robots content=nofollow>"),
        "/theirs": Reply(page("Theirs"), headers={"X-Robots-Tag": "otherbot: nofollow, noindex"}),
    }
    crawler.crawl([site.url])
    assert indexed() == {"/", "/beyond", "/closed", "/theirs"}


def test_sitemaps_are_read_through_indexes_and_gzip(site, other, crawler, indexed):
    site.otherwise = page
    maps = [f"{site.url}/{name}" for name in ("a.xml.gz", "b.txt", "broken.xml", "maps.xml")]
    site.paths = {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml\nSitemap: {other.url}/map.xml",
        "/maps.xml": sitemap("sitemap", *maps),
        "/a.xml.gz": gzip.compress(sitemap("url", f"{site.url}/a", f"{other.url}/x").encode()),
        "/b.txt": f"{site.url}/b\n",
        "/broken.xml": "<urlset>",
    }
    crawler.crawl([site.url])
    assert indexed() == {"/", "/a", "/b"}
    assert other.requests == []
    assert "cannot be read as a sitemap" in crawler.why(maps[2])


def test_the_usual_sitemap_is_found_without_robots_txt(site, crawler, indexed):
    site.paths = {"/": page("Home"), "/a": page("A"), "/sitemap.xml": sitemap("url", "/a")}
    crawler.crawl([site.url])
    assert indexed() == {"/", "/a"}


def test_the_character_set_in_the_header_is_obeyed(site, crawler, index):
    headers = {"Content-Type": "text/html; charset=ISO-8859-1"}
    site.paths["/"] = Reply(page("Étudiant").encode("latin-1"), headers=headers)
    crawler.crawl([site.url])
    assert index.title(f"{site.url}/") == "Étudiant"


def test_the_crawl_never_leaves_its_sites_even_by_redirect(site, other, crawler, indexed):
    site.paths = {
        "/sitemap.xml": redirect(f"{other.url}/sitemap.xml"),
        "/docs/": page("Docs", "away", "up", "/docs-old/", f"{other.url}/linked"),
        "/docs/away": redirect(f"{other.url}/redirected", 302),
        "/docs/up": redirect("/private"),
    }
    crawler.crawl([f"{site.url}/docs/"])
    assert indexed() == {"/docs/"}
    assert other.requests == []
    assert all(path.startswith("/docs/") for path in site.asked())


def test_every_skipped_url_has_a_reason(site, other, crawler):
    site.paths = {
        "/": page("Home", f"{other.url}/a", "/logo.png", "/data", "/lost", "/bad.pdf", "/staff"),
        "/data": Reply("{}", headers={"Content-Type": "application/json"}),
        "/bad.pdf": Reply("%PDF", headers={"Content-Type": "application/pdf"}),
        "/staff": Reply(status=403),
    }
    assert crawler.crawl([site.url]).skipped == 6
    reasons = {
        record.url.removeprefix(site.url): record.explanation for record in crawler.skipped()
    }
    assert reasons.pop("/bad.pdf").startswith("the PDF is damaged")
    assert reasons == {
        f"{other.url}/a": "it is outside the sites that are crawled",
        "/logo.png": "by its name, it is no kind of file that is read",
        "/data": "it is application/json, which is not read",
        "/lost": "it answered 404 Not Found",
        "/staff": "it answered 403 Forbidden",
    }
    assert "no link or sitemap" in crawler.why(f"{site.url}/unlinked")


def test_a_start_page_that_redirects_away_is_explained(site, other, crawler):
    site.paths["/"] = redirect(f"{other.url}/")
    [warning] = crawler.crawl([site.url]).warnings
    assert f"gave no pages: it redirects to {other.url}/" in warning


def test_patterns_are_remembered_and_newly_excluded_pages_leave(site, crawler, indexed):
    site.otherwise = page
    site.paths["/"] = page("Home", "/news/a", "/news/a?sort=up", "/news/b.print", "/shop")
    crawler.remember(site.url, include=["/news/"], exclude=["?sort=", "/news/*.print$"])
    crawler.crawl([site.url])
    assert indexed() == set(site.asked()) == {"/", "/news/a"}
    crawler.remember(site.url, exclude=["/news/"])
    crawler.crawl()
    assert indexed() == {"/"}


def test_a_calendar_ends_at_the_depth_limit_crawl_after_crawl(site, make_crawler, indexed):
    site.paths["/"] = page("Home", "/month/1")
    site.otherwise = lambda path: (
        page(path, f"/month/{int(path[7:]) + 1}") if "month" in path else ""
    )
    for _ in range(2):
        [warning] = make_crawler(crawl_max_depth=3).crawl([site.url]).warnings
        assert indexed() == {"/", "/month/1", "/month/2", "/month/3"}
    assert "crawl_max_depth" in warning


def test_a_site_that_branches_for_ever_ends_at_the_page_limit(site, make_crawler, indexed):
    site.otherwise = lambda path: page(path, f"{path}a", f"{path}b")
    for _ in range(2):
        [warning] = make_crawler(crawl_max_pages=12).crawl([site.url]).warnings
        assert len(indexed()) == 12
    assert "crawl_max_pages" in warning


def test_endless_redirects_and_paths_end_by_themselves(site, crawler):
    site.paths = {"/": page("Home", "/r", "/self", "/x/"), "/self": redirect("/self")}
    site.paths["/robots.txt"] = ""
    site.otherwise = lambda path: page(path, "x/") if "x/" in path else redirect(f"{path}r")
    crawler.crawl([site.url])
    assert len(site.asked()) < 45
    assert crawler.why(f"{site.url}/self").startswith("it redirects to itself")


def test_a_redirect_that_only_adds_a_session_id_is_followed(site, crawler, indexed):
    site.paths = {"/": redirect("/;jsessionid=1", 302), "/;jsessionid=1": page("Home")}
    crawler.crawl([site.url])
    assert indexed() == {"/"}


@pytest.mark.parametrize("packed", [False, True])
def test_a_page_past_the_size_limit_is_skipped(site, make_crawler, packed):
    content = page("word " * 300_000).encode()
    large = (
        Reply(gzip.compress(content), headers={"Content-Encoding": "gzip"}) if packed else content
    )
    site.paths = {"/": page("Home", "/large"), "/large": large}
    (crawler := make_crawler(crawl_max_megabytes=1)).crawl([site.url])
    assert "larger than the limit of 1 MB" in crawler.why(f"{site.url}/large")


def test_a_page_that_hangs_does_not_hold_up_the_others(site, make_crawler, indexed):
    release = threading.Event()
    site.paths = {"/": page("Home", "/slow", "/a"), "/a": page("A")}
    site.paths["/slow"] = lambda _: release.wait() and ""
    [warning] = make_crawler(crawl_timeout_seconds=1.5).crawl([site.url]).warnings
    release.set()
    assert indexed() == {"/", "/a"}
    assert "failed (1)" in warning


def test_hosts_are_crawled_side_by_side(site, other, crawler):
    both = threading.Barrier(2, timeout=60)
    site.paths["/"] = lambda _: page(f"One {both.wait()}", (f"{other.url}/a", "Law school"))
    other.paths = {"/": lambda _: page(f"Two {both.wait()}"), "/a": page("A")}
    assert crawler.crawl([site.url, other.url]).pages == 3


@pytest.mark.parametrize(("setting", "robots"), [(0.2, ""), (0, "User-agent: *\nCrawl-delay: 0.2")])
def test_requests_to_one_host_keep_their_distance(site, make_crawler, setting, robots):
    site.paths = {"/robots.txt": robots, "/": page("Home", "/a"), "/a": page("A")}
    make_crawler(crawl_delay_seconds=setting).crawl([site.url])
    assert min(b.time - a.time for a, b in pairwise(site.requests)) >= 0.2


def test_retry_after_is_waited_out(site, crawler, indexed):
    replies = iter([Reply(status=429, headers={"Retry-After": "1"}), page("Home")])
    site.paths["/"] = lambda _: next(replies)
    crawler.crawl([site.url])
    assert indexed() == {"/"}
    assert site.requests[-1].time - site.requests[-2].time >= 1


@pytest.mark.parametrize("pause", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_host_that_asks_for_a_long_pause_is_left_alone(site, crawler, pause):
    site.paths = {
        "/": page("Home", "/a", "/b"),
        "/a": Reply(status=503, headers={"Retry-After": pause}),
    }
    [warning] = crawler.crawl([site.url]).warnings
    assert site.asked() == ["/", "/a"]
    assert "asked for a long pause" in warning
