"""Rules that are set in the console, as searchers meet them."""

import pytest

from goalindex import Page
from tests.support.campus import HOURS, LAW_FEES, send
from tests.support.html import attributes, texts

OUTSIDE = "https://bus.example/times"


@pytest.fixture
def rule(campus, monkeypatch):
    monkeypatch.setattr("goalsuggest.controls.TRUSTED_SECONDS", 0)
    admin = campus.admin()
    return lambda action, **fields: send(admin, "/rules", action=action, **fields)


def answer(campus, query):
    return campus.get("/api/search", q=query, exact=1).json


def urls(campus, query):
    return [hit["url"] for hit in answer(campus, query)["results"]]


@pytest.mark.parametrize(("way", "is_mutual"), [("one", False), ("both", True)])
def test_a_synonym_holds_from_the_next_search_until_it_is_removed(campus, rule, way, is_mutual):
    rule("synonym", typed="sculpture", also="opening hours", way=way)
    assert HOURS in urls(campus, "sculpture")
    assert ("https://www.uni.example/art" in urls(campus, "opening hours")) == is_mutual
    rule("remove", rule=campus.suggester.rules.all()[0].id)
    assert HOURS not in urls(campus, "sculpture")


def test_a_proposed_synonym_is_accepted_with_one_click(campus, rule):
    for who in (1, 2):
        campus.search("timetable", who)
        campus.click("opening hours", HOURS, who)
    admin = campus.admin()
    report = admin.get("/admin/reports/no-results?from=2020-01-01")
    names, values = (attributes(report, ".proposals input", part) for part in ("name", "value"))
    accepted = send(admin, "/rules", **dict(zip(names, values, strict=True)))
    assert urls(campus, "timetable") == [HOURS]
    assert accepted.request.path == "/admin/reports/no-results"
    assert accepted.request.args["from"] == "2020-01-01"
    assert (len(texts(accepted, "[role=status]")), texts(accepted, ".proposals")) == (1, [])


@pytest.mark.parametrize("pattern", ["/früher/", "docs.*/fr%c3%bcher", "/set[up]$"])
def test_a_pattern_demotes_and_boosts_the_pages_that_it_matches(campus, rule, pattern):
    old = "https://docs.example/fr%C3%BCher/set%5Bup%5D"
    new = "https://docs.example/now/set%5Bup%5D.html"
    campus.installation.index.add(
        [Page(old, "Setup", "Setup, and more setup."), Page(new, "Setup guide", "Run the setup.")]
    )
    rule("boost", pattern=pattern, points=-10)
    assert urls(campus, "setup") == [new, old]
    rule("boost", pattern=pattern, points=3)
    assert urls(campus, "setup") == [old, new]


def test_a_pin_leads_to_its_anchor_and_the_click_counts_for_the_page(campus, rule):
    rule("destination", query="library hours", url=f"{HOURS}#Sundays")
    destination = answer(campus, "hour libraries")["destination"]
    assert destination["title"] == "Opening hours"
    assert campus.get(destination["click_url"]).location == f"{HOURS}#Sundays"
    assert [click.url for _, clicks in campus.events() for click in clicks] == [HOURS]


def test_an_outside_link_shows_under_its_own_title(campus, rule):
    rule("destination", query="bus", url=OUTSIDE, title="Bus <b>times</b>")
    assert "Bus <b>times</b>" in texts(campus.search("bus"), "main")[0]
    assert campus.get(answer(campus, "bus")["destination"]["click_url"]).location == OUTSIDE
    assert answer(campus, "bus site:uni.example")["destination"] is None


def test_a_pin_for_one_site_is_seen_only_there(campus, rule):
    rule("destination", query="hours site:law.uni.example", url=HOURS)
    assert answer(campus, "hours site:law.uni.example")["destination"]["url"] == HOURS
    assert answer(campus, "hours")["destination"] is None


def test_a_pin_that_cannot_show_leaves_the_place_to_an_earlier_one(campus, rule):
    for url in (LAW_FEES, OUTSIDE):
        rule("destination", query="fees", url=url)
    assert answer(campus, "fees")["destination"]["url"] == LAW_FEES
    assert LAW_FEES not in texts(rule("destination", query="fees", url=HOURS), ".obstacle")[1]
    assert HOURS in texts(rule("block", phrase="rude"), ".obstacle")[1]


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("destination", {"url": OUTSIDE}, "not in the index"),
        ("destination", {"url": OUTSIDE, "title": "Rude"}, "blocks its title"),
        ("suggestion", {"suggestion": "zeppelin"}, "no hits"),
        ("suggestion", {"suggestion": "loans site:library.uni.example"}, "scope"),
    ],
)
def test_a_pin_that_cannot_show_says_why_at_once(rule, action, fields, cause):
    rule("block", phrase="rude")
    response = rule(action, query="fees site:law.uni.example", **fields)
    assert cause in texts(response, ".warn[role=status]")[0]
    assert texts(rule("suggestion", query="fees", suggestion="loans"), ".good[role=status]")
