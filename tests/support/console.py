"""An operator's steps through the console, in a browser."""

from playwright.sync_api import expect

from tests.support.waiting import eventually


def open_tab(page, name):
    page.get_by_role("navigation", name="Console").get_by_role("link", name=name).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(name)


def submit(page, form_name, fields):
    """Fill a form by its labels, send it, and await the confirmation."""
    form = page.get_by_role("form", name=form_name)
    for label, value in fields.items():
        form.get_by_label(label).fill(value)
    with page.expect_navigation():
        form.get_by_role("button").click()
    expect(page.get_by_role("status")).to_be_visible()


def reload_until(page, selector, text):
    eventually(lambda: page.reload() and text in " ".join(page.locator(selector).all_inner_texts()))
