import re

from playwright.sync_api import expect

from goalindex import Page
from goalsuggest.log import Origin
from tests.browser.site import own_site
from tests.support.browser import sign_in
from tests.support.campus import install
from tests.support.server import Server
from tests.support.waiting import eventually


def pages(site):
    return [
        Page(f"{site}/library/times", "Times", "The library has long opening hours."),
        Page(f"{site}/library/loans", "Loans", "Borrow books from the library."),
        Page(f"{site}/law/room", "Room", "The law library: its opening hours vary."),
        Page(f"{site}/law/fees", "Fees", "Tuition for law students."),
    ]


def search(page, query):
    page.get_by_label("Search").first.fill(query)
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?*")


def test_three_visitors_teach_a_suggestion_that_a_fourth_follows(tmp_path, open_page):
    with own_site({}) as port, Server(tmp_path, recompute_seconds=1) as server:
        site = f"http://127.0.0.1:{port}"
        log = install(tmp_path, pages(site)).suggester.log
        fourth = open_page(f"{server.url}/search?q=library", who=4)
        suggestions = fourth.get_by_role("navigation", name="Suggestions")
        learned = suggestions.get_by_role("link", name="library opening hours", exact=True)
        expect(learned).to_have_count(0)

        for who in (1, 2, 3):
            page = open_page(server.url, who, java_script_enabled=who > 1)
            search(page, "library opening hours")
            page.get_by_role("link", name="Times", exact=True).click()
            page.wait_for_url(f"{site}/library/times")

        eventually(lambda: fourth.reload() and learned.count())
        learned.click()
        expect(fourth.locator("h1")).to_contain_text("2 results for “library opening hours”")
        suggestions.get_by_role("link", name=f"site:127.0.0.1:{port}/library").click()
        expect(fourth.locator(".hits h2")).to_have_text(["Times"])
        fourth.get_by_role("link", name="Remove site:").click()
        expect(fourth.locator(".hits h2")).to_have_count(2)

        searches = [search for search, _ in log.events()]
        followed = [search for search in searches if search.origin == Origin.SUGGESTION]
        assert len(followed) == 2
        assert {search.parent for search in followed} <= {search.id for search in searches}

        admin = open_page(f"{server.url}/admin/")
        sign_in(admin)
        runs = admin.get_by_role("list", name="Recompute runs").get_by_role("listitem")
        expect(runs.filter(has_text=re.compile("events read:? [1-9]", re.I)).first).to_be_visible()
