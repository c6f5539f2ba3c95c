"""The console on the real app, with two workers."""

import httpx
import pytest
from playwright.sync_api import expect

from goalindex import Page
from searchapp.installation import Installation
from tests.support.browser import sign_in
from tests.support.server import Server

PAGES = [
    Page(url="https://uni.example/exams", title="Exam dates", body="Every exam of the term."),
    Page(url="https://uni.example/leak", title="Exam leak", body="On the exam leak inquiry."),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    Installation(folder).index.add(PAGES)
    with Server(folder, workers=2) as server:
        yield server


@pytest.fixture
def page(server, open_page):
    page = open_page(f"{server.url}/admin/rules")
    sign_in(page)
    return page


def test_block_takes_a_phrase_off_every_surface_of_every_worker(server, page):
    def offers():
        # Without keep-alive, the workers take turns.
        with httpx.Client(
            base_url=server.url, headers={"Connection": "close"}, trust_env=False
        ) as client:
            return [
                str(client.get("/api/search?q=exam").json()["suggestions"]),
                str(client.get("/api/search?q=exam+leek").json()["correction"]),
                str(client.get("/api/complete?q=exam+l").json()["completions"]),
            ]

    assert [offer for offer in offers() if "leak" not in offer.lower()] == []
    page.get_by_role("textbox", name="Word or phrase").fill("Exam Leak")
    page.get_by_role("button", name="Block").click()
    expect(page.get_by_role("status")).to_contain_text("Blocked")
    assert [offer for _ in range(10) for offer in offers() if "leak" in offer.lower()] == []


def test_experiment_measures_what_visitors_do_on_the_real_pages(server, page):
    pin = page.get_by_role("form", name="Pin suggestion")
    pin.get_by_label("For the query").fill("inquiry")
    pin.get_by_label("Suggest").fill("exam dates")
    pin.get_by_role("button").click()
    page.get_by_role("link", name="Experiment").click()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("status")).to_contain_text("started")

    for who in range(1, 31):
        answer = server.get("/api/search", who, q="inquiry").json()
        server.get(answer["suggestions"][0]["url"], who)

    # Each visitor made two searches, and went from one of them straight to a suggestion.
    page.reload()
    follow_rates = page.locator("section:has(#verdict) .measure", has_text="follow").locator("b")
    expect(follow_rates).to_have_text(["50.00%", "50.00%"])
