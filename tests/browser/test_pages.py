import pytest
from playwright.sync_api import expect

from goalsuggest.log import Origin
from searchapp.installation import Installation
from tests.browser.site import own_site
from tests.support.browser import DESKTOP, PHONE, accessibility_faults, scrolls_sideways
from tests.support.campus import HOURS, LAW_FEES, Campus
from tests.support.server import Server

EMBED = """<h1>Law</h1>
<div style="overflow: hidden; height: 2em">
<form action="{search}/search" role="search">
  <input type="search" name="q" aria-label="Search">
  <input type="hidden" name="site" value="law.uni.example">
</form></div>
<script src="{search}/static/complete.js" defer></script>"""


@pytest.fixture(scope="module")
def site():
    pages = {}
    with own_site(pages) as port:
        yield f"http://127.0.0.1:{port}", pages


@pytest.fixture(scope="module")
def server(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("campus")
    # A colour that would be unreadable as it is.
    campus = Campus(folder, accent_colour="#ffd400", example_queries=["fees", "library"])
    campus.teach("library hours", HOURS)
    campus.teach("fees", LAW_FEES)
    campus.suggester.rules.pin_suggestion("fees", "financial aid")
    with Server(folder, allowed_origins=site[0]) as server:
        site[1]["/"] = EMBED.format(search=server.url)
        yield server


def origins(server, query):
    events = Installation(server.folder).suggester.log.events()
    return [search.origin for search, _ in events if search.query == query]


def options_for(page, typed):
    page.get_by_role("combobox").fill(typed)
    expect(page.get_by_role("option").first).to_be_visible()
    return page.get_by_role("option")


def test_enter_searches_for_what_was_typed_though_a_longer_word_is_listed(server, open_page):
    page = open_page(server.url)
    expect(options_for(page, "art").filter(has_text="articulation")).to_have_count(1)
    page.get_by_role("option").last.hover()
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?q=art")
    assert origins(server, "art") == [Origin.TYPED]


def test_a_completion_is_chosen_by_keyboard_and_logged_as_one(server, open_page):
    page = open_page(server.url)
    page.get_by_role("combobox").fill("financ")
    option = page.get_by_role("option")
    expect(option).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(option).to_have_attribute("aria-selected", "true")
    box = page.get_by_role("combobox", expanded=True)
    expect(box).to_have_attribute("aria-activedescendant", option.get_attribute("id"))
    assert not accessibility_faults(page)
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?*")
    assert origins(server, "financial aid office") == [Origin.COMPLETION]


def test_escape_closes_the_list_and_keeps_the_text(server, open_page):
    page = open_page(server.url)
    options = options_for(page, "北京")
    page.keyboard.press("Escape")
    expect(options).to_have_count(0)
    expect(page.get_by_role("combobox", expanded=False)).to_have_value("北京")


def test_the_box_on_another_site_completes_and_searches_within_its_scope(server, site, open_page):
    page = open_page(site[0])
    options = options_for(page, "rea")
    expect(options).to_have_text(["reading room"])
    assert not accessibility_faults(page)
    options.click()
    expect(page.locator(".chip")).to_have_text("site:law.uni.example")
    assert origins(server, "reading room") == [Origin.COMPLETION]


def test_the_box_on_an_unlisted_origin_still_searches(server, site, open_page):
    page = open_page(site[0].replace("127.0.0.1", "localhost"))
    with page.expect_event("requestfailed"):
        page.get_by_role("combobox").fill("law")
    expect(page.get_by_role("option")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".hits h2")).to_have_count(2)


PATHS = [
    "/",
    "/search?q=fees",
    "/search?q=library+site:uni.example",
    "/search?q=campus&page=2",
    "/search?q=librery+books",
    f"/search?q={'z' * 200}",
    "/admin/login",
    "/nowhere",
]


@pytest.mark.parametrize(
    ("viewport", "scheme"),
    [(PHONE, "dark"), pytest.param(DESKTOP, "light", marks=pytest.mark.soak)],
)
def test_every_page_is_accessible_fits_and_stays_on_our_host(server, open_page, viewport, scheme):
    page, loaded = open_page(server.url, viewport=viewport, color_scheme=scheme), []
    page.on("request", lambda request: loaded.append(request.url))
    for path in PATHS:
        page.goto(server.url + path)
        assert not accessibility_faults(page), path
        assert not scrolls_sideways(page), path
    assert all(url.startswith(server.url) for url in loaded)
