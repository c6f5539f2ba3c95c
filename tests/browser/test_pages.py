import pytest
from playwright.sync_api import expect

from goalsuggest.log import Origin
from searchapp.installation import Installation
from tests.support.browser import DESKTOP, PHONE, accessibility_faults, scrolls_sideways
from tests.support.campus import HOURS, LAW_FEES, Campus, translate
from tests.support.server import Server

# Dark, and twenty times as wide as it is high.
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" width="800" height="40">
<path d="M0 0h800v40H0z"/></svg>"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campus")
    (folder / "logo.svg").write_text(LOGO)
    translate(folder, "ar", {"Next": "التالي"})
    campus = Campus(
        folder,
        accent_colour="#ffd400",  # unreadable as it is
        example_queries=["fees", "library"],
        site_name="Universitätsbibliothekskatalogsuchmaschine",
        logo="logo.svg",
    )
    campus.teach("library hours", HOURS)
    campus.teach("fees", LAW_FEES)
    campus.suggester.rules.pin_suggestion("fees", "financial aid")
    with Server(folder) as server:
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
    expect(options_for(page, "art").filter(has_text="uni.example/articulation")).to_have_count(1)
    page.get_by_role("option").last.hover()
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?q=art")
    assert origins(server, "art") == [Origin.TYPED]


def test_a_completion_is_chosen_by_keyboard_and_logged_as_one(server, open_page):
    page = open_page(server.url)
    option = options_for(page, "financ").first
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


def test_on_a_phone_the_filters_open_from_a_button_and_the_pages_keep_to_a_line(server, open_page):
    page = open_page(
        f"{server.url}/search?q=campus+OR+fees&page=2",
        viewport={"width": 320, "height": 600},
        locale="fr",
    )
    assert len({link.bounding_box()["y"] for link in page.locator(".pages > *").all()}) == 1
    expect(page.locator(".sites")).to_be_hidden()
    page.get_by_role("button", name="Filtres").click()
    page.locator(".sites").get_by_role("link", name="law.uni.example").click()
    expect(page.locator(".hits h2")).to_have_text(["Law school fees"])


def test_a_wide_dark_logo_keeps_its_shape_and_a_light_ground(server, open_page):
    logo = open_page(server.url, viewport=PHONE, color_scheme="dark").locator(".brand img")
    expect(logo).to_have_css("object-fit", "contain")
    expect(logo).to_have_css("background-color", "rgb(255, 255, 255)")


def test_right_to_left_mirrors_the_page(server, open_page):
    for locale, is_mirrored in (("en", False), ("ar", True)):
        page = open_page(f"{server.url}/search?q=fees", locale=locale)
        sites, hits, button = (
            page.locator(part).bounding_box() for part in (".sites", ".hits", ".box button")
        )
        assert (sites["x"] > hits["x"]) == is_mirrored
        assert (button["x"] < hits["x"] + hits["width"] / 2) == is_mirrored
        assert not scrolls_sideways(page)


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
