import gzip

import pytest

from tests.crawl.website import Reply, page, redirect

RULES = "User-agent: *\nDisallow: /private\n"
COMMENT = f"# {'-' * 1021}\n"


@pytest.fixture(autouse=True)
def pages(site):
    site.paths = {"/": page("Home", "/public", "/private"), "/public": page, "/private": page}


@pytest.mark.parametrize(
    "robots",
    [
        COMMENT * 2100 + RULES,
        Reply(RULES, status=203),
        Reply(gzip.compress(RULES.encode()), headers={"Content-Encoding": "gzip"}),
        RULES.encode("utf-16"),
    ],
    ids=["2 MB", "203", "gzip", "utf-16"],
)
def test_rules_are_obeyed_however_they_are_sent(site, crawler, indexed, robots):
    site.paths["/robots.txt"] = robots
    crawler.crawl([site.url])
    assert indexed() == set(site.asked()) == {"/", "/public"}


def test_rules_are_followed_to_another_host(site, other, crawler, indexed):
    site.paths["/robots.txt"] = redirect(f"{other.url}/1")
    other.paths = {f"/{n}": redirect(f"/{n + 1}") for n in range(1, 5)} | {"/5": RULES}
    crawler.crawl([site.url])
    assert indexed() == set(site.asked()) == {"/", "/public"}


@pytest.mark.parametrize(
    "robots",
    [
        COMMENT * 11_000 + RULES,
        Reply(b"\x1b\x20\x8c\x94", headers={"Content-Encoding": "br"}),
        Reply(gzip.compress(gzip.compress(b"")), headers={"Content-Encoding": "gzip, gzip"}),
        gzip.compress(RULES.encode()),
        Reply(RULES[:14], status=206),
        Reply(status=302),
        redirect("/robots.txt"),
        redirect("ftp://127.0.0.1/robots.txt"),
        Reply(status=500),
    ],
    ids=["11 MB", "br", "twice", "binary", "206", "302", "circle", "ftp", "500"],
)
def test_nothing_is_fetched_while_the_rules_cannot_be_read(site, crawler, robots):
    site.paths["/robots.txt"] = robots
    [warning] = crawler.crawl([site.url]).warnings
    assert site.asked() == []
    assert "robots.txt" in warning


@pytest.mark.parametrize("status", [204, 403, 404])
def test_a_site_without_rules_is_open(site, crawler, indexed, status):
    site.paths["/robots.txt"] = Reply(status=status)
    crawler.crawl([site.url])
    assert indexed() == {"/", "/public", "/private"}


@pytest.mark.parametrize(
    ("name", "ours"),
    [("Go", False), ("goal*", False), ("Goalsearch-News", False), ("GOALSEARCH/0.1", True)],
)
def test_only_the_crawlers_whole_name_addresses_it(site, crawler, indexed, name, ours):
    site.paths["/robots.txt"] = f"User-agent: {name}\rDisallow: /public\r{RULES}"
    crawler.crawl([site.url])
    assert indexed() == {"/", "/private" if ours else "/public"}


@pytest.mark.parametrize(
    ("header", "barred"),
    [
        ("googlebot: nofollow, goalsearch: noindex", True),
        ("noindex, googlebot: all", True),
        (["googlebot: all", "noindex"], True),
        ("unavailable_after: Sunday, 01-Sep-99 01:00:00 GMT, max-snippet: 5, noindex", True),
        ("Goalsearch: nofollow, googlebot: nosnippet, noindex", False),
        ("max-image-preview: none", False),
    ],
)
def test_each_crawler_has_its_own_rules_in_a_header(site, crawler, indexed, header, barred):
    site.paths["/private"] = Reply(page("Private"), headers={"X-Robots-Tag": header})
    crawler.crawl([site.url])
    assert ("/private" not in indexed()) == barred


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><link>/a</link><item><link>/news</link></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/a"/>'
        '<link href="/news"/></entry></feed>',
    ],
    ids=["RSS", "Atom"],
)
def test_a_feed_serves_as_a_sitemap(site, crawler, indexed, feed):
    site.paths = {"/": page, "/a": page, "/news": page, "/feed": feed}
    site.paths["/robots.txt"] = "Sitemap: /feed"
    crawler.crawl([site.url])
    assert indexed() == {"/", "/news"}


def test_unreadable_rules_under_a_second_scheme_spare_other_hosts(site, other, crawler, indexed):
    other.paths["/robots.txt"] = Reply(status=500)
    plain, secure = f"{other.url}/a/", f"{other.url}/b/".replace("http:", "https:")
    crawler.crawl([plain, secure, site.url])
    assert indexed() == {"/", "/public", "/private"}
    assert "robots.txt, it answered 500" in str(crawler.faults()[plain])
