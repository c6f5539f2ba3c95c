"""What the log holds after visitors have used the pages."""

from goalsuggest.log import Origin
from tests.support.campus import HOURS, Campus
from tests.support.html import links, texts


def test_two_queries_without_hits_are_two_rows_in_the_no_results_report(campus):
    for query in ("zzqa", "zzqb", "library"):
        campus.search(query)
    report = campus.admin().get("/admin/reports/no-results")
    assert sorted(texts(report, "tbody a")) == ["zzqa", "zzqb"]


def test_partial_matches_are_logged_as_no_hits(campus):
    campus.search("sculpture upstairs")
    assert [search.hits for search in campus.searches()] == [0]


def test_a_scoped_and_an_unscoped_search_are_one_query_and_keep_their_scopes(campus):
    campus.search("fees site:law.uni.example")
    campus.search("Fees")
    logged = {(search.query, search.scope) for search in campus.searches()}
    assert logged == {("fees", "site:law.uni.example"), ("fees", "")}


def test_checking_suggestions_for_hits_logs_no_search(campus):
    campus.teach("library hours", HOURS)
    before = len(campus.searches())
    assert links(campus.search("library"), ".goalsuggest a")
    campus.get("/api/complete", q="lib")
    assert len(campus.searches()) == before + 1


def test_paging_going_back_and_reloading_are_one_search(campus):
    second = links(campus.search("campus"), "[rel=next]")[0]
    campus.get(links(campus.get(second), ".hits a")[0])
    campus.get(links(campus.search("campus"), ".hits a")[0])
    campus.search("campus")
    [(_, clicks)] = campus.events()
    assert sorted(click.position for click in clicks) == [1, 11]


def test_twenty_visitors_through_a_trusted_proxy_are_twenty(campus):
    for who in range(20):
        campus.search("library", who)
    assert len({search.visitor for search in campus.searches()}) == 20
    assert not campus.installation.status().cautions


def test_the_status_names_a_proxy_that_is_not_trusted(tmp_path):
    campus = Campus(tmp_path, trusted_proxies=0)
    for who in range(20):
        campus.search("library", who)
    assert len(campus.searches()) == 1
    assert "trusted_proxies" in campus.admin().get("/admin/").text
    assert "trusted_proxies" in campus.installation.status().warnings[0]
    assert "trusted_proxies" in campus.get("/healthz").json["warnings"][0]


def test_ordinary_numbers_are_logged_as_typed(campus):
    typed = {"9854804", "error 0x80070005", "2024-2025 fees"}
    for query in typed:
        campus.search(query)
    assert {search.query for search in campus.searches()} == typed


def test_a_search_that_we_offered_stays_so_in_another_scope(campus):
    page = campus.search("library", via="completion")
    campus.get(links(page, ".sites a")[0])
    assert [search.origin for search in campus.searches()] == [Origin.COMPLETION] * 2


def test_the_admins_own_searches_are_not_logged_and_the_page_says_so(campus):
    admin = campus.admin()
    page = admin.get("/search?q=library")
    assert admin.get(links(page, ".hits a")[0]).status_code == 302
    assert links(page, "footer a") == ["/admin/"]
    assert not campus.events()


def test_searchers_get_no_cookie(campus):
    responses = [campus.get("/"), campus.search("library"), campus.click("library", HOURS, 1)]
    assert not any("Set-Cookie" in response.headers for response in responses)
