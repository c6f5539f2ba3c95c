"""Clicks reorder the results, as visitors and the operator see it."""

import time

import pytest
from click.testing import CliRunner

from goalindex import Page
from goalsuggest.log import Click, Origin, Search, search_id
from goalsuggest.simulation import Interest, record, simulate
from searchapp.cli import main
from tests.crawl.website import Website, page, redirect
from tests.support.campus import PAGES, Campus, send
from tests.support.history import DAY, HOUR
from tests.support.html import links, texts

NEWS = "campus news"  # 35 pages match it equally well


def ranked(campus, query, who=1, page=1):
    answer = campus.get("/api/search", who, q=query, page=page).json
    return [result["url"] for result in answer["results"]]


def choose(campus, query, rank, visitors):
    """The visitors click what stands at this rank. Returns its URL."""
    for who in visitors:
        answer = campus.get("/api/search", who, q=query, page=(rank + 9) // 10).json
        result = answer["results"][(rank - 1) % 10]
        campus.get(result["click_url"], who)
    campus.suggester.recompute()
    return result["url"]


def log_clicks(campus, query, url, visitors, ago):
    """As an import has them, without positions."""
    when = int(time.time()) - ago
    searches = [Search(search_id(when, who, query), when, who, query) for who in visitors]
    record(campus.suggester.log, [(each, [Click(each.id, when, url)]) for each in searches])
    campus.suggester.recompute()


def test_the_page_that_visitors_choose_comes_first_and_shows_once(campus):
    wanted = choose(campus, NEWS, 7, range(100, 108))
    for query in (NEWS, "News, campus!", "campus nwes"):
        assert ranked(campus, query)[0] == wanted
    shown = campus.search(NEWS)
    assert sum(f"={wanted}&" in link for link in links(shown, "main a")) == 1
    assert len(texts(shown, ".hits .goalsuggest-destination")) == 1
    assert campus.get("/api/search", q=NEWS).json["destination"]["url"] == wanted
    every = [url for number in (1, 2, 3, 4) for url in ranked(campus, NEWS, page=number)]
    assert len(every) == len(set(every)) == 35


def test_without_click_ranking_the_order_stays_and_the_destination_shows_once(tmp_path):
    campus = Campus(tmp_path, click_ranking="false")
    before = ranked(campus, NEWS)
    wanted = choose(campus, NEWS, 7, range(100, 108))
    assert ranked(campus, NEWS) == before
    shown = campus.search(NEWS)
    [link] = [link for link in links(shown, "main a") if f"={wanted}&" in link]
    assert links(shown, "a.goalsuggest-destination") == [link]


@pytest.mark.parametrize("rank", [21, 35])
@pytest.mark.parametrize("imported", [False, True])
def test_three_visitors_cannot_promote_a_page_from_far_down_but_many_can(campus, rank, imported):
    wanted = ranked(campus, NEWS, page=(rank + 9) // 10)[(rank - 1) % 10]
    if imported:
        log_clicks(campus, NEWS, wanted, (1, 2, 3), ago=60)
    else:
        choose(campus, NEWS, rank, (1, 2, 3))
    answer = campus.get("/api/search", q=NEWS).json
    assert answer["results"][0]["url"] != wanted
    assert answer["destination"] is None
    log_clicks(campus, NEWS, wanted, range(100, 110), ago=60)
    assert ranked(campus, NEWS)[0] == wanted


def test_a_new_page_overtakes_an_old_favourite(campus):
    old = ranked(campus, NEWS)[0]
    for week in range(2, 12):
        log_clicks(campus, NEWS, old, range(100 * week, 100 * week + 20), ago=7 * week * DAY)
    new = choose(campus, NEWS, 5, range(1, 10))
    assert ranked(campus, NEWS)[:2] == [old, new]
    log_clicks(campus, NEWS, new, range(10, 30), ago=2 * DAY)
    assert ranked(campus, NEWS)[:2] == [new, old]


@pytest.mark.parametrize("days", [14, 30])
def test_a_hot_query_says_so_and_leads_with_the_page_that_is_wanted_now(tmp_path, days):
    club, closure = "https://www.uni.example/club", "https://www.uni.example/closure"
    snow = [Page(club, "Snow sports", "Snow trips."), Page(closure, "Closed", "Due to snow.")]
    campus, now = Campus(tmp_path, [*PAGES, *snow]), time.time()
    usual = [Interest("snow", {club: 0.8}), Interest("library", {PAGES[0].url: 0.8}, 9)]
    record(campus.suggester.log, simulate(usual, now - days * DAY, now - HOUR, 100))
    campus.suggester.recompute()
    before = campus.search("snow")
    assert texts(before, ".goalsuggest-destination h2") == ["Snow sports"]
    assert not texts(before, ".goalsuggest-trend")
    campus.teach("snow", closure, range(100, 140))
    after = campus.search("snow")
    assert texts(after, ".goalsuggest-trend")
    assert texts(after, ".hits h2")[0] == texts(after, ".goalsuggest-destination h2")[0] == "Closed"


def test_what_was_learned_and_pins_follow_a_page_that_moves(tmp_path):
    site, campus = Website(), Campus(tmp_path, [], crawl_delay_seconds=0.001)
    try:
        site.paths = {"/": page("Home", "/a", "/b"), "/a": page("Fees"), "/b": page("Paying fees")}
        campus.installation.crawler.crawl([site.url])
        choose(campus, "fees", 2, range(100, 108))
        campus.suggester.rules.pin_destination("money", f"{site.url}/b")
        assert ranked(campus, "fees")[0] == f"{site.url}/b"
        site.paths |= {"/": page("Home", "/a", "/c"), "/c": site.paths["/b"], "/b": redirect("/c")}
        for _ in range(3):  # by then, nothing links to the old URL and its record is gone
            campus.installation.crawler.crawl()
            assert ranked(campus, "fees")[0] == f"{site.url}/c"
            for query in ("fees", "money"):
                assert campus.suggester.suggest(query).destination.url == f"{site.url}/c"
            assert "fees" in campus.suggester.popular()
    finally:
        site.close()


def test_an_experiment_compares_ranking_with_and_without_clicks(campus):
    wanted, admin = choose(campus, NEWS, 7, range(100, 108)), campus.admin()
    send(admin, "/experiment", action="start", with_clicks=50, without_clicks=50)
    for who in range(200, 290):
        results = campus.get("/api/search", who, q=NEWS).json["results"]
        campus.get(next(hit["click_url"] for hit in results if hit["url"] == wanted), who)
    seen = {(s.strategy, clicks[0].position) for s, clicks in campus.events() if s.experiment}
    assert seen == {("with_clicks", 1), ("without_clicks", 7)}
    [verdict] = texts(admin.get("/admin/experiment"), "#verdict")
    assert "first result click rate is lower with without_clicks" in verdict


def test_following_a_suggestion_back_to_an_earlier_query_counts_once(campus):
    campus.teach("library hours", PAGES[0].url)
    campus.search("library hours")
    [link, *_] = links(campus.search("library"), ".goalsuggest .related a")
    campus.get(link)
    campus.get(link)
    parent = next(search for search in campus.searches() if search.query == "library")
    followed = [search for search in campus.searches() if search.origin == Origin.SUGGESTION]
    assert [(search.query, search.parent) for search in followed] == [("library hours", parent.id)]


def test_a_search_without_a_click_is_reported_under_its_first_results_site(campus):
    campus.search("sculpture")
    admin = campus.admin()
    for site, rows in {"www.uni.example": ["sculpture"], "law.uni.example": []}.items():
        assert texts(admin.get(f"/admin/reports/no-clicks?site={site}"), "td.long") == rows


def test_the_inspector_and_the_commands_say_why_a_hit_stands_first(campus):
    wanted = choose(campus, NEWS, 7, range(100, 108))
    inspector = campus.admin().get(f"/admin/inspector?q={NEWS}")
    first, second, *_ = texts(inspector, "[aria-labelledby=hits] li")
    assert "clicks +" in first
    assert "clicks +" not in second
    assert "UTC" in texts(inspector, "#snapshot")[0]
    for command in ("search", "suggest"):
        arguments = ["--data", str(campus.installation.folder), command, NEWS, "--explain"]
        output = CliRunner().invoke(main, arguments).output
        assert output.count("clicks +") == 1
        assert output.index(wanted) < output.index("clicks +")
