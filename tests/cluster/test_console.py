"""Rules, leases and reports through the browser, on two nodes with PostgreSQL and OpenSearch."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.crawl.website import Website, page
from tests.support.browser import chromium, open_page, sign_in  # noqa: F401
from tests.support.console import open_tab, reload_until, submit
from tests.support.traffic import FEES, PARKING, search, visit

pytestmark = pytest.mark.soak


def test_what_is_done_on_one_node_holds_on_the_other(nodes, operator, open_page, request):  # noqa: F811
    def found(query):
        return [hit["url"] for hit in search(b, query, who=9)["results"]]

    a, b = nodes
    for who in (1, 2):
        search(a, "bursary", who)
        visit(b, "tuition", who)
    admin = open_page(f"{a.url}/admin/reports/no-results")
    sign_in(admin)
    expect(admin.locator("tbody a")).to_have_text(["bursary"])
    admin.get_by_role("button", name="Accept tuition for bursary").click()
    expect(admin.get_by_role("status")).to_be_visible()
    assert found("bursary") == [FEES]

    open_tab(admin, "Rules")
    first, second = found("cost")
    submit(admin, "Set boost", {"URLs that hold": first})
    assert found("cost") == [second, first]
    submit(admin, "Pin destination", {"For the query": "garage", "Link to": f"{PARKING}#map"})
    assert search(b, "garages")["destination"]["url"] == f"{PARKING}#map"

    request.addfinalizer((site := Website()).close)
    site.paths["/"] = page("Kayaks")
    with operator.crawl_lease():  # a third machine is crawling, so the order must wait
        open_tab(admin, "Sites")
        submit(admin, "Add a site", {"Start page": site.url})
        admin.goto(f"{b.url}/admin/")  # the sign-in holds there too
        expect(admin.locator("#job-crawl .badge")).to_have_text("running")
        assert site.requests == []
    open_tab(admin, "Sites")
    reload_until(admin, ".crawl-site", "1 page, crawled")
    assert (found("kayaks"), site.asked()) == ([f"{site.url}/"], ["/"])
    for job in ("crawl", "recompute", "reports"):
        runs = operator.suggester.runs.history(job)
        assert all(old.finished <= new.started for new, old in pairwise(runs))
        assert not any(run.error for run in runs)
