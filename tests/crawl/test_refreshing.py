import pytest

from goalindex import Page
from goaltext import InputError
from tests.crawl.website import Reply, page, redirect

ALL = {"/docs/", "/docs/a", "/docs/b"}


@pytest.fixture(autouse=True)
def crawled(site, crawler):
    site.paths = {"/docs/": page("Home", ("a", "First"), "b"), "/docs/a": page, "/docs/b": page}
    crawler.remember(f"{site.url}/docs/", exclude=["/draft"])
    crawler.crawl()
    site.requests.clear()


def test_one_page_is_fetched_and_keeps_what_others_call_it(site, crawler, index):
    site.paths["/docs/a"] = page("Anew", "b", "c")
    assert crawler.refresh(f"{site.url}/docs/a#top").indexed
    fresh = index.get(f"{site.url}/docs/a")
    assert (fresh.title, fresh.anchors, site.asked()) == ("Anew", ("First",), ["/docs/a"])
    assert crawler.crawl().changed == 0


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Reply(status=404), ALL - {"/docs/a"}),
        (page("A", head="<meta name=robots content=noindex>"), ALL - {"/docs/a"}),
        (page("/docs/b"), ALL - {"/docs/a"}),
        (page("A", head="<link rel=canonical href=b>"), ALL - {"/docs/a"}),
        (page("A", head="<link rel=canonical href=nowhere>"), ALL),
        (redirect("/docs/new"), ALL - {"/docs/a"} | {"/docs/new"}),
        (redirect("/outside"), ALL - {"/docs/a"}),
        (Reply(status=500), ALL),
    ],
    ids=["404", "noindex", "same text", "canonical", "bad canonical", "moved", "away", "500"],
)
def test_a_page_leaves_the_index_as_it_would_in_a_crawl(site, crawler, indexed, reply, expected):
    site.paths |= {"/docs/a": reply, "/docs/new": page, "/outside": page}
    crawler.refresh(f"{site.url}/docs/a")
    assert indexed() == expected
    assert "/outside" not in site.asked()


def test_a_page_that_was_added_from_a_file_is_removed_too(site, crawler, index, indexed):
    index.add([Page(f"{site.url}/docs/old", "Old")])
    assert "404" in crawler.refresh(f"{site.url}/docs/old").explanation
    assert indexed() == ALL


def test_nothing_outside_the_sites_is_fetched(site, other, crawler):
    for url in (f"{other.url}/docs/a", f"{site.url}/docs/../a", f"{site.url}/docs/draft"):
        with pytest.raises(InputError, match="cannot be refreshed"):
            crawler.refresh(url)
    assert site.requests == other.requests == []
