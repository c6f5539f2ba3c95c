from flask import Flask, request

from goalsuggest import GoalSuggest
from tests.console.host import FEES, GRANTS, Admin, fill
from tests.support.html import texts
from tests.support.server import visitor

LEAK = "https://uni.example/news/leak"


def suggested(suggester, query, strategy=None):
    return [suggestion.query for suggestion in suggester.suggest(query, strategy).suggestions]


def test_hot_query_has_its_forty_days_and_its_threshold(suggester, admin):
    fill(suggester)
    hot = admin.page("/").css_first("[aria-labelledby=hot] .card")
    trend = suggester.trend(hot.css_first("h3").text())
    *usual, today = (float(bar.attributes["y"][:-1]) for bar in hot.css("rect"))
    threshold = float(hot.css_first("line.threshold").attributes["y1"][:-1])
    assert len(usual) == 40
    assert today < threshold < sum(usual) / 40  # from the top
    assert hot.css("rect title")[-1].text() == f"Last 24 hours: {trend.today}"


def test_search_made_a_moment_ago_is_on_the_overview_and_in_the_reports(admin, searchers):
    searchers.search("fees", FEES)
    searchers.search("zzqa", hits=0, times=3)
    searches, click_rate = admin.texts("/", ".figure")
    assert searches == "4 75.0% without results"
    assert click_rate.startswith("25.0%")
    assert admin.texts("/reports/no-results", "tbody tr") == ["zzqa 3 0 +3"]


def test_simulated_traffic_is_labelled(suggester, searchers, admin):
    searchers.search("fees")
    assert admin.texts("/", "#traffic") == ["Traffic"]
    fill(suggester)
    assert admin.texts("/", "#traffic") == ["Traffic simulated"]


def test_admins_own_searches_are_not_counted(tmp_path):
    app = Flask("host", instance_path=tmp_path)
    app.config.update(GOALSUGGEST_SCHEDULER=False, GOALSUGGEST_URL_PREFIX="")
    plugin = GoalSuggest(app, is_admin=lambda: "admin" in request.cookies)
    app.add_url_rule("/search", "search", lambda: str(plugin.record(request.args["q"], hits=1)))
    admin = Admin(app)
    admin.client.set_cookie("admin", "yes")
    admin.client.get("/search?q=testing", headers=visitor(1))
    admin.page("/inspector?q=inspecting")
    app.test_client().get("/search?q=fees", headers=visitor(1))
    assert admin.texts("/reports/top-queries", "tbody a") == ["fees"]


def test_inspector_names_the_unmet_rule(suggester, searchers, admin):
    searchers.search("parking", "https://uni.example/parking")
    suggester.recompute()
    [evidence] = admin.texts("/inspector?q=Parking", "#strategy-goal .evidence")
    assert "1 of 3 visitors" in evidence
    assert admin.texts("/inspector?q=Parking", ".shares li") == ["uni.example/parking 1"]


def test_inspector_says_why_each_candidate_was_left_out(suggester, searchers, admin):
    for query, times in {"fees": 5, "tuition": 4, "rude word": 3, "costs": 2}.items():
        searchers.search(query, FEES, times=times, days_ago=3)
    suggester.recompute()
    suggester.rules.block("rude")
    [baseline] = admin.texts("/inspector?q=fees", "#strategy-baseline")
    offered, left_out = baseline.split("Left out")
    assert "tuition" in offered
    assert "rude word a rule blocks it" in left_out
    assert "costs 2 of 3 visitors" in left_out


def test_blocked_phrase_is_gone_everywhere_from_the_next_request(suggester, searchers, admin):
    searchers.search("exam", LEAK, times=3, days_ago=45)
    searchers.search("exam", LEAK, times=30)
    searchers.search("exam  leak", LEAK, times=30)
    suggester.recompute()

    def surfaces():
        lists = [suggested(suggester, "exam", name) for name in ("baseline", "paper", "goal")]
        return [*lists, suggester.complete("exa"), admin.texts("/", "[aria-labelledby=hot] h3")]

    assert [surface for surface in surfaces() if "exam leak" not in surface] == []
    admin.send("/rules", action="block", phrase="Exam Leak")
    assert not any("exam leak" in surface for surface in surfaces())


def test_fifty_pins_leave_room_for_learned_suggestions(suggester, searchers, monkeypatch):
    monkeypatch.setattr("goalsuggest.controls.TRUSTED_SECONDS", 0)
    searchers.search("fees", FEES, times=5, days_ago=3)
    searchers.search("fees", GRANTS, times=5, days_ago=3)
    searchers.search("grants", GRANTS, times=5, days_ago=3)
    suggester.recompute()
    for number in range(50):
        suggester.rules.pin_suggestion("fees" if number % 2 else f"topic {number}", f"pin {number}")
    assert suggested(suggester, "fees")[0] == "pin 1"
    assert "grants" in suggested(suggester, "fees")
    assert not any("pin" in text for text in suggested(suggester, "grants"))


def test_pins_show_until_their_last_day_and_the_page_says_when_not(suggester, admin, clock):
    admin.send(
        "/rules", action="suggestion", query="Fees", suggestion="tuition", until="2026-03-18"
    )
    admin.send("/rules", action="destination", query="fees", url=FEES, until="")
    assert suggested(suggester, "fees") == ["tuition"]
    assert suggester.suggest("fees").destination.url == FEES
    assert admin.texts("/rules", ".obstacle") == []
    clock.now += 86_400
    assert suggested(suggester, "fees") == []
    assert admin.texts("/rules", ".obstacle") == ["Not shown: it has ended."]


def test_confirmation_is_shown_once(admin):
    response = admin.send("/run", job="recompute")
    assert len(texts(response, "[role=status]")) == 1
    assert texts(admin.client.get(response.request.url), "[role=status]") == []


def test_dates_in_the_wrong_order_come_back_in_their_form(admin):
    page = admin.page("/reports/no-results?from=2026-03-09&to=2026-03-01&site=uni.example", 400)
    assert "after its end" in page.css_first("[role=alert]").text()
    dates = [field.attributes["value"] for field in page.css("form [type=date]")]
    assert dates == ["2026-03-09", "2026-03-01"]
    assert page.css_first("option[selected]").text() == "uni.example"


def test_host_app_is_offered_no_tuning_that_its_search_would_ignore(admin, suggester, searchers):
    for who in (1, 2):
        searchers.search("gym", hits=0, visitor=who)
        searchers.search("sport", FEES, visitor=who)
    assert not admin.page("/rules").css("#synonyms, #boosts")
    assert not admin.page("/reports/no-results").css("#proposals")
    assert "Sites" not in admin.texts("/", ".tabs a")
    assert admin.send("/rules", action="synonym", typed="gym", also="sport").status_code == 400
    assert suggester.rules.all() == []


def test_refused_rule_keeps_what_was_typed(admin):
    response = admin.send("/rules", action="destination", query="my query", url="ftp://x", until="")
    assert response.status_code == 400
    assert "not a full http or https URL" in response.text
    assert response.text.count('value="my query"') == 1


def test_experiment_page_says_which_difference_is_established(suggester, admin):
    fill(suggester)
    [verdict] = admin.texts("/experiment", "#verdict")
    assert "The suggestion click rate is higher with goal than with baseline." in verdict
    assert "result click rate" not in verdict
    assert "Too early" in admin.texts("/experiment", "#intent-hot summary")[0]


def test_shares_that_do_not_add_up_start_nothing(suggester, admin):
    assert "add up to 90%" in admin.send("/experiment", action="start", goal=50, paper=40).text
    assert "whole number" in admin.send("/experiment", action="start", goal="half").text
    assert suggester.experiments.all() == []
