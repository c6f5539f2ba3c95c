"""A webmaster sets a search up and tunes it, with no shell, on a phone."""

import pytest
from playwright.sync_api import expect

from tests.crawl.website import Website, page
from tests.support.browser import PHONE, accessibility_faults, scrolls_sideways, sign_in
from tests.support.console import open_tab, reload_until, submit
from tests.support.server import Server
from tests.support.traffic import click, search


def is_usable(page):
    return not scrolls_sideways(page) and accessibility_faults(page) == []


@pytest.mark.soak
def test_from_an_empty_search_to_a_tuned_one_and_back(open_page, tmp_path, request):
    request.addfinalizer((site := Website()).close)
    site.paths = {
        "/": page("Home", "/old/sport", "/sport", "/calendar/1"),
        "/old/sport": page("Sport"),
        "/sport": page("Sport and exercise"),
    }
    with Server(tmp_path, crawl_delay_seconds=0) as server:
        admin = open_page(f"{server.url}/admin/sites", viewport=PHONE)
        sign_in(admin)
        submit(admin, "Add a site", {"Start page": site.url, "Skip URLs": "/calendar/"})
        reload_until(admin, ".crawl-site", "3 pages, crawled")
        assert is_usable(admin)
        admin.get_by_role("link", name="Skipped URLs").click()
        expect(admin.locator("#urls a")).to_have_text([f"{site.url}/calendar/1"])
        assert is_usable(admin)

        for who in (1, 2):
            search(server, "gym", who)
            click(server, search(server, "sport", who)["results"][0], who)
        admin.goto(f"{server.url}/admin/reports/no-results")
        assert is_usable(admin)
        admin.get_by_role("button", name="Accept sport for gym").click()
        expect(admin.get_by_role("status")).to_be_visible()
        open_tab(admin, "Rules")
        submit(admin, "Set boost", {"URLs that hold": "/old/"})
        assert is_usable(admin)
        found = [hit["url"].removeprefix(site.url) for hit in search(server, "gym")["results"]]
        assert found == ["/sport", "/old/sport"]

        open_tab(admin, "Sites")
        admin.get_by_text("Forget this site").click()
        admin.get_by_role("button", name="Forget it").click()
        expect(admin.get_by_role("status")).to_be_visible()
        reload_until(admin, "main", "No site is crawled")
        assert search(server, "gym")["total"] == 0
