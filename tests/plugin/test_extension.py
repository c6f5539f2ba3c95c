import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from flask import Flask, request
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from goalsuggest import Catalog, GoalSuggest
from goalsuggest.log import Origin
from goaltext import InputError
from tests.plugin.host import HOURS, events, get, make_host, search_and_click, suggester_of, teach
from tests.support.html import links, texts
from tests.support.waiting import eventually


def test_a_host_learns_suggestions_from_its_own_clicks(tmp_path):
    app = make_host(tmp_path)
    assert not links(get(app, "/find?q=library"), ".goalsuggest a")
    teach(app)
    assert "library hours" in texts(get(app, "/find?q=library", who=50), ".goalsuggest a")
    assert get(app, "/goalsuggest/api/complete?q=library+h").json == {
        "completions": ["library hours"]
    }


class AnyPage(Catalog):
    def has_hits(self, query, url=None):
        return True

    def title(self, url):
        return "A page"


class CountingSites(AnyPage):
    def sites(self, query):
        return {"law.uni.example": 1, "www.uni.example": 1}


@pytest.mark.parametrize("strategy", ["goal", "paper"])
@pytest.mark.parametrize(
    ("catalog", "says_so", "offered"),
    [
        (None, False, False),
        (AnyPage(), False, False),
        (None, True, True),
        (CountingSites(), False, True),
    ],
)
def test_site_refinements_are_only_for_a_search_that_understands_them(
    tmp_path, strategy, catalog, says_so, offered
):
    hits = ["https://law.uni.example/fees", "https://www.uni.example/aid"]
    plugin = GoalSuggest(catalog=catalog)
    app = make_host(tmp_path, plugin, hits, strategy=strategy, site_refinements=says_so)
    for who in range(12):
        search_and_click(app, "fees", who)
    search_and_click(app, "aid", who=1, rank=2)
    suggester_of(app).recompute(datetime.now(UTC) + timedelta(days=2))  # no longer hot
    suggested = links(get(app, "/find?q=fees", who=50), ".goalsuggest a")
    assert any("site:law.uni.example" in link for link in suggested) == offered


def test_a_followed_suggestion_is_logged_with_the_search_that_showed_it(tmp_path):
    app = make_host(tmp_path)
    teach(app)
    before = {search.id for search, _ in events(app)}
    get(app, links(get(app, "/find?q=library", who=50), ".goalsuggest a")[0], who=50)
    new = {search.origin: search for search, _ in events(app) if search.id not in before}
    assert new[Origin.SUGGESTION].parent == new[Origin.TYPED].id
    assert new[Origin.TYPED].shown[0][0] == new[Origin.SUGGESTION].query


def test_a_suggestion_link_passed_to_someone_else_keeps_its_origin_but_not_its_parent(tmp_path):
    app = make_host(tmp_path)
    teach(app)
    get(app, links(get(app, "/find?q=library", who=50), ".goalsuggest a")[0], who=51)
    assert [s.parent for s, _ in events(app) if s.origin == Origin.SUGGESTION] == [None]


def test_two_apps_on_one_extension_keep_their_own_logs_and_settings(tmp_path):
    plugin = GoalSuggest()
    one = make_host(tmp_path / "one", plugin, strategy="baseline")
    two = make_host(tmp_path / "two", plugin, query_parameter="term", url_prefix="/s")
    search_and_click(one, "library", who=1)
    assert links(get(two, "/find?term=fees"), ".hit")[0].startswith("/s/click?")
    assert [(s.query, s.strategy) for s, _ in events(one)] == [("library", "baseline")]
    assert [(s.query, s.strategy) for s, _ in events(two)] == [("fees", "goal")]


def test_one_apps_link_is_refused_by_another(tmp_path):
    one, two = make_host(tmp_path / "one"), make_host(tmp_path / "two")
    assert get(two, links(get(one, "/find?q=library"), ".hit")[0]).status_code == 400


def test_links_work_where_the_host_is_mounted_under_a_prefix(tmp_path):
    app = make_host(tmp_path)
    teach(app)
    app.wsgi_app = DispatcherMiddleware(Flask("outer"), {"/campus": app.wsgi_app})
    page = get(app, "/campus/find?q=library", who=50)
    assert get(app, links(page, ".hit")[0]).location == HOURS
    assert links(page, ".goalsuggest a")[0].startswith("/campus/find?q=library")


def test_the_console_is_closed_until_the_host_says_who_is_an_admin(tmp_path):
    assert get(make_host(tmp_path / "closed"), "/goalsuggest/admin/").status_code == 403
    app = make_host(tmp_path / "open", GoalSuggest(is_admin=lambda: "Boss" in request.headers))
    assert get(app, "/goalsuggest/admin/").status_code == 403
    assert get(app, "/goalsuggest/admin/", headers={"Boss": "yes"}).status_code == 200


def test_a_hosts_template_takes_the_place_of_ours(tmp_path):
    own = tmp_path / "templates" / "goalsuggest" / "suggestions.html"
    own.parent.mkdir(parents=True)
    own.write_text("{% for s in search.suggestions() %}<b>{{ s.query }}</b>{% endfor %}")
    app = make_host(tmp_path)
    teach(app)
    assert "library hours" in texts(get(app, "/find?q=library"), "b")


def test_the_scheduler_starts_with_the_first_request_and_recomputes(tmp_path):
    app = make_host(tmp_path, scheduler=True, recompute_seconds=0.5)
    assert not suggester_of(app).runs.history("recompute")
    try:
        for who in (1, 2, 3):
            search_and_click(app, "library hours", who)
        eventually(lambda: get(app, "/goalsuggest/api/complete?q=lib").json["completions"])
    finally:
        app.extensions["goalsuggest"].scheduler.stop()


def test_a_failing_catalog_fails_no_search_and_its_report_quotes_no_query(tmp_path, caplog):
    class Broken(Catalog):
        def has_hits(self, query, url=None):
            raise RuntimeError(f"cannot search for {query}")

        title = phrases = completions = sites = has_hits

    app, typed = make_host(tmp_path, GoalSuggest(catalog=Broken())), "embarrassing"
    assert search_and_click(app, typed, who=1).location == HOURS
    assert get(app, f"/goalsuggest/api/complete?q={typed}").json == {"completions": []}
    assert [len(clicks) for _, clicks in events(app)] == [1]
    assert "RuntimeError" in caplog.text
    assert typed not in caplog.text


def test_a_log_that_cannot_be_opened_fails_no_search_or_redirect(tmp_path):
    (tmp_path / "log.db").write_text("This is no database." * 100)
    app = make_host(tmp_path, database_url=f"sqlite:///{tmp_path / 'log.db'}")
    assert search_and_click(app, "library", who=1).location == HOURS
    assert suggester_of(app).log.health().problem
    suggester_of(app).log.close()


@pytest.mark.parametrize("typed", ["", "word " * 500])
def test_an_empty_or_overlong_query_keeps_its_results_and_is_not_logged(tmp_path, typed):
    app = make_host(tmp_path)
    assert search_and_click(app, typed, who=1).location == HOURS
    assert not events(app)


def test_a_misspelt_setting_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no setting named stratgy\. Did you mean strategy"):
        make_host(tmp_path, stratgy="paper")


def test_the_plugin_runs_without_whoosh_or_the_app(tmp_path):
    program = f"""
import sys, flask
from goalsuggest import GoalSuggest
app = flask.Flask("host", instance_path={str(tmp_path)!r})
plugin = GoalSuggest(app)
with app.test_request_context("/", headers={{"User-Agent": "Mozilla/5.0"}}):
    assert plugin.record("library", hits=1).id
assert not {{"whoosh", "goalindex", "searchapp"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_host_can_reorder_its_own_hits(tmp_path):
    plugin, hits = GoalSuggest(), [f"/page/{number}" for number in range(1, 31)]
    app = make_host(tmp_path, plugin, hits)

    def reordered(visitors):
        for who in visitors:
            search_and_click(app, "fees", who, rank=21)
        suggester_of(app).recompute()
        with app.test_request_context():
            return plugin.reorder("fees", hits)

    assert reordered([1, 2]) == hits
    assert 0 < reordered([3]).index("/page/21") < 20
    assert reordered([4, 5]) == ["/page/21", *hits[:20], *hits[21:]]
    with app.test_request_context():
        assert plugin.reorder("fees", ["http://[bad", "/page/21"]) == ["/page/21", "http://[bad"]
