import threading

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from tests.console.host import FEES, PAGES, fill, host_app
from tests.support.browser import DESKTOP, PHONE, accessibility_faults, scrolls_sideways


@pytest.fixture
def console(suggester):
    server = make_server("127.0.0.1", 0, host_app(suggester), threaded=True)
    threading.Thread(target=server.serve_forever).start()
    yield f"http://127.0.0.1:{server.port}/admin"
    server.shutdown()


@pytest.fixture
def page(open_page, console):
    """The overview, in a browser without JavaScript."""
    return open_page(f"{console}/", java_script_enabled=False)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("is_full", "viewport", "scheme"),
    [
        (True, PHONE, "dark"),
        (True, DESKTOP, "light"),
        (False, PHONE, "light"),
    ],
)
def test_every_page_is_accessible_and_fits_the_screen(
    open_page, console, suggester, is_full, viewport, scheme
):
    if is_full:
        fill(suggester)
        with pytest.raises(OSError), suggester.runs.leased("reports"):
            raise OSError("x" * 200)
    page = open_page(f"{console}/", viewport=viewport, color_scheme=scheme)
    for path in PAGES:
        assert page.goto(console + path).ok
        assert not scrolls_sideways(page), path
        assert accessibility_faults(page) == [], path


def test_rules_work_by_keyboard_alone(page, suggester):
    page.get_by_role("link", name="Rules").press("Enter")
    page.wait_for_url("**/rules")
    for key in ("Tab", "Enter", "Tab"):  # to the skip link, past the menu, to the first field
        page.keyboard.press(key)
    page.keyboard.type("Exam Leak\n")
    expect(page.get_by_role("status")).to_contain_text("Blocked")
    assert suggester.rules.current().blocks("exam leak")
    page.get_by_role("button", name="Remove the block Exam Leak").press("Enter")
    expect(page.get_by_text("Nothing is blocked.")).to_be_visible()


def test_operator_goes_from_a_report_to_a_pin(page, suggester, searchers):
    searchers.search("tution site:uni.example", hits=0, times=3)
    searchers.search("elsewhere site:other.example", hits=0)
    page.get_by_role("link", name="Reports").click()
    page.get_by_role("link", name="No results").click()
    page.get_by_role("combobox", name="Site").select_option("uni.example")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("tbody a")).to_have_text(["tution"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1:] == ["tution,3,0,3"]

    page.get_by_role("link", name="tution").click()
    page.get_by_role("link", name="Pin or block").click()
    page.get_by_label("Link to").fill(FEES)
    page.get_by_role("button", name="Pin destination").click()
    expect(page.get_by_role("status")).to_contain_text("Pinned")
    assert suggester.suggest("tution").destination.url == FEES


def test_experiment_is_started_and_stopped(page, suggester):
    page.get_by_role("link", name="Experiment").click()
    page.get_by_label("baseline").fill("20")
    page.get_by_label("goal").fill("80")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#results")).to_have_text("baseline 20% against goal 80% running")
    expect(page.locator("#verdict")).to_contain_text("Too early to tell")
    assert suggester.experiments.assign(1)
    page.get_by_role("button", name="Stop the experiment").click()
    expect(page.get_by_role("button", name="Start")).to_be_visible()
    assert suggester.experiments.assign(1) is None
