"""No one URL, and no one path, takes the crawl from the others."""

import time

import pytest

from goalindex.sources import read_pages, workers
from goaltext import InputError
from tests.crawl.website import Reply, page
from tests.sources.pdfs import pdf

UNCLOSED = '<div class="menu-item"><a href="/">Item</a>' * 20_000
OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def crawl_beside(site, make_crawler, indexed):
    """Crawl a site with one costly URL, and say what became of that."""

    def crawl_beside(reply, **settings):
        site.paths = {"/": page("Home", "/costly", "/after"), "/costly": reply, "/after": page}
        (crawler := make_crawler(**settings)).crawl([site.url])
        assert indexed() == {"/", "/after"}
        return crawler.why(f"{site.url}/costly")

    return crawl_beside


@pytest.mark.parametrize(
    ("start", "piece"),
    [(OK + b"X-Slow: ", b"a"), (b"", b"HTTP/1.1 102 Processing\r\n\r\n"), (OK + b"\r\n", b"a")],
    ids=["headers", "interim answers", "body"],
)
def test_an_answer_that_trickles_ends_at_the_deadline(crawl_beside, start, piece):
    def trickle(_):
        yield start
        while True:
            yield piece
            time.sleep(0.02)

    assert "more than 2 seconds" in crawl_beside(trickle, crawl_timeout_seconds=0.5)


def test_markup_that_is_slow_to_read_is_skipped(crawl_beside):
    assert "limit of 1 seconds" in crawl_beside(UNCLOSED, crawl_timeout_seconds=1)


def test_a_pdf_that_is_slow_to_read_is_skipped(crawl_beside):
    slow = Reply(pdf(*["Line"] * 3000, pages=1000), headers={"Content-Type": "application/pdf"})
    assert "limit of 1 seconds" in crawl_beside(slow, crawl_timeout_seconds=1)


def test_a_page_that_would_fill_memory_is_skipped(crawl_beside):
    table = "<table>" + "<tr><td>1<td>2<td>3" * 1_000_000
    assert "more memory than the limit" in crawl_beside(table)


def test_nested_headings_cannot_swell_a_page_past_what_the_index_takes(site, crawler, indexed):
    site.paths["/"] = "<title>Home</title>" + "<h2><div>" * 250 + "a" * 100_000
    crawler.crawl([site.url])
    assert indexed() == {"/"}


def test_files_are_read_under_the_same_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "MAX_SECONDS", 0.5)
    (tmp_path / "a.html").write_text(UNCLOSED)
    (tmp_path / "b.html").write_text(page("After"))
    skips = []
    [after] = read_pages(tmp_path, "https://uni.example/", skipped=skips.append)
    assert after.title == "After"
    assert "a.html: reading it takes longer" in skips[0]
    (table := tmp_path / "pages.tsv").write_text(f"url\thtml\nhttps://uni.example/\t{UNCLOSED}")
    with pytest.raises(InputError, match="line 2: reading it takes longer"):
        list(read_pages(table))


def shop_and_news(site, stories, story_url="/story/{}"):
    """150 facets on the home page, and stories that are listed two to a page."""
    urls = [story_url.format(number) for number in range(stories)]
    site.otherwise = lambda path: page(path) if "s" in path[:2] and "xml" not in path else ""
    site.paths = {"/": page("Home", *(f"/shop?colour={n}" for n in range(150)), "/news?from=0")}
    for first in range(0, stories, 2):
        older = [f"/news?from={first + 2}"] if first + 2 < stories else []
        site.paths[f"/news?from={first}"] = page(f"From {first}", *urls[first : first + 2], *older)
    return set(urls)


@pytest.mark.parametrize("story_url", ["/story/{}", "/story?id={}"])
def test_variants_of_one_path_do_not_crowd_out_other_paths(site, make_crawler, indexed, story_url):
    crawler = make_crawler(crawl_max_pages=100)
    stories = shop_and_news(site, 10, story_url)
    crawler.crawl([site.url])
    assert stories <= indexed()
    assert len(site.asked()) == len(indexed()) == 100

    stories = shop_and_news(site, 16, story_url)
    crawler.crawl()
    assert stories <= indexed()
    assert len(indexed()) == 100
    report = crawler.crawl()
    assert (report.added, report.removed) == (0, 0)


def test_endless_paths_do_not_evict_pages_that_differ_by_query(site, make_crawler, indexed):
    posts = {f"/?p={number}" for number in range(10)}
    site.otherwise = lambda path: page(path) if "?" in path else page(path, f"{path}a", f"{path}b")
    site.paths["/"] = page("Home", *posts, "/a")
    make_crawler(crawl_max_pages=40).crawl([site.url])
    assert posts <= indexed()
