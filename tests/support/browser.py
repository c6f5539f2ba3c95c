"""Chromium through Playwright. A test module imports the fixtures `chromium` and `open_page`."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support.needs import need
from tests.support.server import BROWSER, PASSWORD, visitor

PHONE = {"width": 390, "height": 844}
DESKTOP = {"width": 1280, "height": 860}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    path = need(found, "Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens a URL in a fresh profile, as visitor number `who`. Script and CSP errors fail."""
    contexts, errors = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(url, who=None, viewport=DESKTOP, **options):
        headers = visitor(who) if who else {}
        context = chromium.new_context(
            user_agent=BROWSER, viewport=viewport, extra_http_headers=headers, **options
        )
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("console", note)
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


def sign_in(page, password=PASSWORD):
    """On the sign-in page, to which any console address leads."""
    page.get_by_label("Admin password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/login" not in url)


def accessibility_faults(page):
    """What axe finds serious or critical."""
    # Preloading fetches the stylesheets again, which a strict CSP forbids.
    found = Axe().run(page, options={"preload": False}).response["violations"]
    return [
        (fault["id"], [node["html"] for node in fault["nodes"]])
        for fault in found
        if fault["impact"] in ("serious", "critical")
    ]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
