"""The dialog, and the list under a box, on pages whose styles and scripts are hard on guests."""

import gzip
from functools import partial
from itertools import count
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from goalindex import Page, Section
from goalsuggest.log import Origin
from tests.browser.site import own_site
from tests.support.browser import PHONE, accessibility_faults, scrolls_sideways
from tests.support.campus import Campus
from tests.support.firefox import DOWN, ENTER, firefox
from tests.support.server import Server
from tests.support.waiting import eventually

FORM = """<form action="{search}/search" role="search">
<input type="search" name="q" aria-label="Search" size="8">{fields}</form>"""
AWKWARD = """<meta name="viewport" content="width=device-width">
<style>
  html { font-size: 6px }
  body { margin: 0; height: 300vh; font-size: 16px }
  header { position: sticky; top: 0; height: 30px; overflow: hidden; transform: scale(1) }
  nav, nav ul, nav form > :not(input), dialog, [role=listbox] { display: flex !important }
  nav { justify-content: end }
  div, a, li, span, [role=option] { width: 1em !important; font-size: 40px !important }
  body > :not(header), ::backdrop { display: none }
</style>
<script>onkeydown = (e) => { if (e.key == "s" && !e.target.form) e.preventDefault() }</script>
<header><nav>FORM</nav></header>"""


def pages(site):
    guide = "Welcome.\nVisas\nApply for a visa early."
    return [
        Page(
            f"{site}/library/hours", "Opening hours", "The library opens at eight, for long hours."
        ),
        Page(f"{site}/library/loans", "Loans", "Borrow books from the library."),
        Page(f"{site}/law/reading", "Reading room", "The law library is upstairs."),
        Page(f"{site}/law/guide", "Guide", guide, sections=(Section("Visas", "visas", 1),)),
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, served, paths = tmp_path_factory.mktemp("campus"), {}, count()
    with own_site(served) as port:
        url = f"http://127.0.0.1:{port}"
        campus = Campus(folder, pages(url), accent_colour="#ffd400")
        campus.teach("opening hours", f"{url}/library/hours")
        campus.suggester.rules.pin_suggestion("library", "reading room")

        def page_with(*scripts, layout=AWKWARD, fields=""):
            path, form = f"/{next(paths)}", FORM.format(search=server.url, fields=fields)
            tags = (
                f'<script src="{server.url}/static/{name}.js" defer></script>' for name in scripts
            )
            served[path] = layout.replace("FORM", form) + "".join(tags)
            return url + path

        with Server(folder, allowed_origins=url) as server:
            yield SimpleNamespace(url=url, search=server.url, page_with=page_with, campus=campus)


@pytest.fixture
def logged(site):
    """The searches since the test began, each with its clicks."""
    before = {search.id for search in site.campus.searches()}
    return lambda: [event for event in site.campus.events() if event[0].id not in before]


def ready(page):
    """The box, once a script has taken it."""
    box = page.locator("[name=q]:is([role], [aria-keyshortcuts])")
    expect(box).to_have_count(1)
    return box


def is_on_screen(page, part):
    box, screen = part.bounding_box(), page.viewport_size
    return (
        0 <= box["x"] <= screen["width"] - box["width"]
        and 0 <= box["y"] <= screen["height"] - box["height"]
    )


def test_the_dialog_leads_by_keyboard_to_a_section_and_logs_one_search(site, open_page, logged):
    page = open_page(site.page_with("dialog", "dialog"), who=1)
    ready(page)
    page.keyboard.press("Control+k")
    page.keyboard.type("apply visa", delay=80)
    option = page.get_by_role("dialog").get_by_role("option").first
    expect(option.locator("mark")).to_contain_text(["Apply", "visa"])
    expect(option.locator("strong")).to_have_text("Guide › Visas")
    expect(option).to_have_css("font-size", "16px")
    expect(page.get_by_role("status")).to_have_text("1 result")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("combobox")).to_have_attribute(
        "aria-activedescendant", option.get_attribute("id")
    )
    assert not accessibility_faults(page)
    assert not logged()
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site.url}/law/guide#visas")
    assert [(search.query, len(clicks)) for search, clicks in logged()] == [("apply visa", 1)]


def test_the_dialog_works_by_touch_in_the_dark_and_in_the_visitors_language(site, open_page):
    phone = {"viewport": PHONE, "has_touch": True, "color_scheme": "dark", "locale": "de"}
    page = open_page(site.page_with("dialog"), who=2, **phone)
    ready(page).tap()
    page.get_by_role("option", name="opening hours").tap()
    destination = page.get_by_role("option", name="Direkt zu")
    expect(destination).to_contain_text("Opening hours")
    expect(page.get_by_role("dialog")).to_have_css("background-color", "rgb(29, 32, 38)")
    assert is_on_screen(page, page.get_by_role("dialog"))
    assert not accessibility_faults(page)
    destination.tap()
    page.wait_for_url(f"{site.url}/library/hours")


def test_closing_logs_the_last_search_and_returns_to_the_box(site, open_page, logged):
    page = open_page(site.page_with("dialog"), who=3)
    ready(page).focus()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.type("zzqas")
    expect(page.get_by_role("status")).to_contain_text("zzqas")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(ready(page)).to_be_focused()
    eventually(logged)
    assert [(search.query, search.hits) for search, _ in logged()] == [("zzqas", 0)]


def test_a_suggestion_is_followed_within_the_dialog_and_logged_as_one(site, open_page, logged):
    page = open_page(site.page_with("dialog"), who=4)
    ready(page).fill("library")
    page.get_by_role("group", name="Recommended").get_by_role("option").click()
    page.locator(".page[href*='via=suggestion.']").click()
    page.wait_for_url(f"{site.url}/law/reading")
    searches = {search.query: search for search, _ in logged()}
    assert searches.keys() == {"library", "reading room"}
    followed = searches["reading room"]
    assert (followed.origin, followed.parent) == (Origin.SUGGESTION, searches["library"].id)


def test_the_dialog_keeps_the_forms_scope_under_a_strict_policy_and_is_small(site, open_page):
    policy = f"default-src 'none'; script-src {site.search}; connect-src {site.search}; "
    policy += "require-trusted-types-for 'script'"
    scope = f'<input type="hidden" name="site" value="{site.url}/law">'
    page, loaded = open_page("about:blank"), []
    page.on("response", loaded.append)
    page.goto(
        f"{site.page_with('dialog', layout='<body dir=rtl>FORM', fields=scope)}?csp={quote(policy)}"
    )
    box = ready(page)
    ours = [response.body() for response in loaded if response.url.startswith(site.search)]
    assert len(ours) >= 3 and sum(len(gzip.compress(body)) for body in ours) < 15_000
    box.fill("librar")
    expect(page.locator(".page strong")).to_have_text(["Reading room"])
    expect(page.get_by_role("dialog")).to_have_css("direction", "rtl")
    page.keyboard.press("Enter")
    expect(page.locator(".hits h2")).to_have_text(["Reading room"])


@pytest.mark.parametrize("script", ["dialog", "complete"])
def test_a_box_added_later_is_taken_and_its_options_go_while_a_request_hangs(
    site, open_page, script
):
    page = open_page(site.page_with(script, script, layout="<main></main>"))
    page.wait_for_load_state("networkidle")
    form = FORM.format(search=site.search, fields="")
    page.evaluate("(form) => document.querySelector('main').innerHTML = form", form)
    ready(page).fill("rea")
    expect(page.get_by_role("option").first).to_be_visible()
    expect(page.get_by_role("listbox")).to_have_count(1)
    page.route("**/*q=*", lambda _: None)
    page.keyboard.type("x")
    expect(page.get_by_role("option")).to_have_count(0)
    page.unroute("**/*q=*")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?q=reax")


def test_the_list_keeps_its_shape_and_its_place_at_the_box(site, open_page, logged):
    scope = f'<input type="hidden" name="site" value="{site.url}/law">'
    page = open_page(site.page_with("complete", fields=scope), who=5, viewport=PHONE)
    ready(page).fill("rea")
    option = page.get_by_role("option")
    expect(option).to_have_text(["reading room"])
    place = option.bounding_box()
    assert place["width"] > 200 and place["height"] < 50
    assert is_on_screen(page, page.get_by_role("listbox")) and not scrolls_sideways(page)
    assert not accessibility_faults(page)
    page.evaluate("scrollTo(0, 500), new Promise(requestAnimationFrame)")
    assert option.bounding_box() == place
    ready(page).blur()
    expect(page.get_by_role("listbox")).to_have_count(0)
    ready(page).press("ArrowDown")
    option.click()
    expect(page.locator(".chip")).to_contain_text("/law")
    assert [(s.query, s.origin) for s, _ in logged()] == [("reading room", Origin.COMPLETION)]


def test_our_own_box_leads_straight_to_a_page(site, open_page, logged):
    page = open_page(site.search, who=6)
    ready(page).fill("borr")
    page.get_by_role("option", name="Loans").click()
    page.wait_for_url(f"{site.url}/library/loans")
    assert [(search.query, len(clicks)) for search, clicks in logged()] == [("borr", 1)]


def test_the_form_still_searches_on_an_unlisted_origin_or_without_javascript(site, open_page):
    url = site.page_with("dialog", "complete")
    unlisted = url.replace("127.0.0.1", "localhost")
    for page in (open_page(unlisted), open_page(url, java_script_enabled=False)):
        page.wait_for_load_state("networkidle")
        page.locator("[name=q]").fill("loans")
        page.keyboard.press("Enter")
        expect(page.locator(".hits h2")).to_have_text(["Loans"])


def test_both_work_in_firefox(site, tmp_path):
    dialog = "document.querySelector('goalsearch-dialog').shadowRoot"
    with firefox(tmp_path) as tab:
        for script, root, typed, destination in (
            ("dialog", dialog, "books", f"{site.url}/library/loans"),
            ("complete", "document", "rea", f"{site.search}/search?q=reading+room&via=completion"),
        ):
            tab.goto(site.page_with(script))
            box = "document.querySelector('[name=q]:is([role], [aria-keyshortcuts])')"
            eventually(partial(tab.evaluate, f"{box}.focus() ?? true"))
            tab.type(typed)
            width = f"{root}.querySelector('[role=option]').offsetWidth"
            eventually(partial(tab.evaluate, f"{width} > 200"))
            tab.type(DOWN + ENTER)
            eventually(partial(tab.evaluate, f"location.href == '{destination}'"))
