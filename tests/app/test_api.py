import json
from contextlib import suppress
from unittest.mock import Mock

import pytest

from goalindex import Index, Page
from goalsuggest.log import Origin
from goaltext import StorageError
from searchapp.app import build_app
from searchapp.installation import Installation
from tests.support.campus import HOURS, LAW_FEES, Campus
from tests.support.commands import run
from tests.support.html import attributes, texts
from tests.support.waiting import eventually


def test_the_answer_has_the_promised_shape(untaught):
    answer = untaught.get("/api/search", q="borrow").json
    [result] = answer["results"]
    assert untaught.get(result.pop("click_url")).location == result["url"]
    assert result == {
        "url": "https://library.uni.example/loans",
        "title": "Loans",
        "snippet": "<mark>Borrow</mark> books from the library.",
        "section": None,
        "type": None,
        "date": None,
    }
    expected = {
        "query": "borrow",
        "total": 1,
        "partial": False,
        "correction": None,
        "intent": "other",
        "destination": None,
        "suggestions": [],
    }
    assert expected.items() <= answer.items()


def test_no_query_is_an_empty_answer(campus):
    answer = campus.get("/api/search").json
    assert (answer["total"], answer["results"], answer["suggestions"]) == (0, [], [])
    assert campus.get("/api/complete").json == {"completions": [], "pages": []}
    assert not campus.events()


def test_clicks_through_the_api_teach_as_the_pages_do(campus):
    for who in range(8):
        results = campus.get("/api/search", who, q="fees").json["results"]
        campus.get(next(r["click_url"] for r in results if r["url"] == LAW_FEES), who)
    campus.suggester.recompute()
    destination = campus.get("/api/search", 9, q="fees").json["destination"]
    assert (destination["url"], destination["title"]) == (LAW_FEES, "Law school fees")
    assert campus.get(destination["click_url"], 9).location == LAW_FEES


@pytest.mark.parametrize("path", ["/search", "/api/search"])
def test_a_suggestion_is_tracked_whether_a_page_or_the_api_follows_it(campus, path):
    campus.teach("library hours", HOURS)
    suggestion = campus.get("/api/search", q="library").json["suggestions"][0]
    assert campus.get(suggestion["url"].replace("/search", path, 1)).status_code == 200
    [parent] = [search.id for search in campus.searches() if search.query == "library"]
    assert [s.parent for s in campus.searches() if s.origin == Origin.SUGGESTION] == [parent]


def test_a_click_on_a_later_page_has_its_true_position(campus):
    campus.get(campus.get("/api/search", q="campus", page=2).json["results"][2]["click_url"])
    assert [click.position for _, clicks in campus.events() for click in clicks] == [13]


@pytest.mark.parametrize(
    ("typed", "expected"), [("fin", "financial aid office"), ("北京", "北京大学图书馆开放时间")]
)
def test_page_titles_complete_with_an_empty_log(untaught, typed, expected):
    completions = untaught.get("/api/complete", q=typed).json["completions"]
    assert expected in [completion.lower() for completion in completions]


def test_a_scoped_form_completes_within_its_site_and_leaves_the_scope_out(untaught):
    completions = untaught.get("/api/complete", q="fin", site="library.uni.example").json
    assert [completion.lower() for completion in completions["completions"]] == ["fines"]


def test_health_is_ok_after_a_recompute(campus):
    campus.suggester.recompute()
    response = campus.get("/healthz")
    assert (response.status_code, response.json["status"]) == (200, "ok")
    assert response.json["jobs"]["recompute"] == "idle"


def test_health_keeps_a_runs_error_and_warnings_from_the_public(campus, tmp_path):
    with campus.suggester.runs.leased("crawl") as crawl:
        crawl.report = {"warnings": ["https://staff.uni.example/ gave no pages."]}
    with suppress(StorageError), campus.suggester.runs.leased("recompute"):
        raise StorageError(f"{tmp_path} on db.uni.example: the disk is full.")
    health = campus.get("/healthz").json
    assert health["status"] == "degraded"
    [problem], [warning] = health["problems"], health["warnings"]
    assert "disk is full" in problem
    assert "crawl" in warning
    assert "uni.example" not in problem + warning
    assert str(tmp_path) not in problem
    in_full = run(tmp_path, "status")
    assert "db.uni.example" in in_full
    assert "staff.uni.example" in in_full
    cautions = json.loads(run(tmp_path, "status", "--json"))["cautions"]
    assert cautions == crawl.report["warnings"]


def test_a_damaged_index_gives_a_clear_503_and_search_returns_with_it(campus, tmp_path):
    commits = {file: file.read_bytes() for file in tmp_path.glob("index/*.toc*")}
    assert commits
    for file in commits:
        file.write_text("{")
    restarted = build_app(Installation(tmp_path), scheduler=False).test_client()
    for url in ("/", "/search?q=library", "/api/search?q=library"):
        response = restarted.get(url)
        assert (response.status_code, response.headers["Retry-After"]) == (503, "30")
        assert str(tmp_path) not in response.text
    assert attributes(restarted.get("/search?q=library"), "[name=q]", "value") == ["library"]
    health = restarted.get("/healthz")
    assert (health.status_code, health.json["status"]) == (503, "down")
    [problem] = health.json["problems"]
    assert "index" in problem
    for file, content in commits.items():
        file.write_bytes(content)
    eventually(lambda: restarted.get("/search?q=library").status_code == 200)


@pytest.mark.parametrize(
    ("method", "url"),
    [
        ("suggest", "/search?q=library"),
        ("trending", "/search?q=zzqa"),
        ("popular", "/search?q=zzqa"),
        ("intent", "/"),
        ("intent", "/search?q=library"),
        ("complete", "/api/complete?q=lib"),
    ],
)
def test_a_failing_plugin_fails_no_request_and_loses_no_search(tmp_path, monkeypatch, method, url):
    # Only where `goal` does not serve is the intent asked for by itself.
    campus = Campus(tmp_path, example_queries=["fees"], strategy="paper")
    healthy = campus.get(url, who=1)
    failing = Mock(side_effect=ZeroDivisionError)
    monkeypatch.setattr(campus.suggester, method, failing)
    response = campus.get(url, who=2)
    assert failing.called
    assert response.status_code == 200
    assert texts(response, ".hits h2") == texts(healthy, ".hits h2")
    assert len(campus.searches()) == (2 if url.startswith("/search") else 0)


def test_a_repeated_search_sees_each_change_of_the_pages(tmp_path):
    campus, url = Campus(tmp_path, pages=[]), "https://uni.example/zebra"
    writer, totals = Index(tmp_path / "index"), []
    for change in (lambda: writer.add([Page(url, "Zebra")]), lambda: writer.remove([url])):
        change()
        totals += [campus.get("/api/search", q="zebra").json["total"] for _ in range(2)]
    assert totals == [1, 1, 0, 0]


def test_per_page_sets_the_size_of_a_page_and_positions_follow(campus):
    whole = campus.get("/api/search", q="library").json
    second = campus.get("/api/search", q="library", per_page=1, page=2).json
    assert (second["last_page"], len(second["results"])) == (whole["total"], 1)
    assert campus.get(second["results"][0]["click_url"]).location == whole["results"][1]["url"]
    assert [click.position for _, clicks in campus.events() for click in clicks] == [2]
    for bad in ("0", "101", "ten"):
        assert campus.get("/api/search", q="library", per_page=bad).status_code == 400
