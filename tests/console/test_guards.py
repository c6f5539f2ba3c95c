import csv
import io
from urllib.parse import quote

import pytest
from flask import Flask, url_for
from flask_wtf import CSRFProtect
from selectolax.lexbor import LexborHTMLParser

from goalsuggest import GoalSuggest
from tests.console.host import PAGES, Admin, host_app

MARKUP = '<img src=x id="injected">{{ 7*191 }}'


def console_routes(app):
    values = {"name": "top-queries", "filename": "console.css"}
    for rule in app.url_map.iter_rules():
        if rule.endpoint.startswith("goalsuggest_console."):
            with app.test_request_context():
                path = url_for(rule.endpoint, **{name: values[name] for name in rule.arguments})
            yield "POST" if "POST" in rule.methods else "GET", path


def test_every_route_is_closed_until_the_host_says_who_is_an_admin(tmp_path):
    app = Flask("host", instance_path=tmp_path)
    app.config["GOALSUGGEST_SCHEDULER"] = False
    GoalSuggest(app)
    routes = list(console_routes(app))
    assert len(routes) >= 10
    for method, path in routes:
        assert app.test_client().open(path, method=method).status_code == 403, path


def test_stranger_is_sent_to_the_login_and_back(suggester):
    client = host_app(suggester, is_admin=lambda: False, login="login").test_client()
    response = client.get("/admin/inspector?q=a%26b", base_url="http://localhost/portal")
    assert response.location == "/portal/login?next=/portal/admin/inspector?q%3Da%2526b"


@pytest.mark.parametrize(
    ("cookie", "token", "source"),
    [
        (None, None, None),
        (None, "", None),
        ("mine", None, None),
        ("mine", "théirs", None),
        ("planted", "planted", "same-site"),
        ("planted", "planted", "cross-site"),
    ],
)
def test_every_form_refuses_a_forged_request(suggester, cookie, token, source):
    app = host_app(suggester)
    client = app.test_client()
    if cookie:
        client.set_cookie("goalsuggest_csrf", cookie)
    forged = {"csrf": token, "action": "block", "phrase": "fees"}
    headers = {"Sec-Fetch-Site": source} if source else {}
    for path in (path for method, path in console_routes(app) if method == "POST"):
        response = client.post(path, data=forged, headers=headers)
        assert response.status_code == 400
        assert "another site" in response.text
    assert suggester.rules.all() == []


def test_every_link_and_form_keeps_the_hosts_url_prefix(suggester, searchers):
    searchers.search("fees")
    client = host_app(suggester).test_client()
    for path in PAGES:
        response = client.get(f"/admin{path}", base_url="http://localhost/portal")
        nodes = LexborHTMLParser(response.text).css("[href], [action]")
        targets = [node.attributes.get("href") or node.attributes["action"] for node in nodes]
        assert all(target.startswith(("/portal/", "#")) for target in targets), path


def test_pages_forbid_scripts_frames_and_caching(admin):
    headers = admin.client.get("/admin/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_markup_and_template_syntax_stay_text_on_every_page(suggester, searchers):
    searchers.search("fees", "https://uni.example/", times=3, days_ago=9)
    searchers.search(
        MARKUP, f"https://uni.example/{quote(MARKUP)}", "https://uni.example/", times=20
    )
    searchers.search(f"{MARKUP} too", hits=0)
    searchers.search(f"{MARKUP} three")
    suggester.recompute()
    suggester.rules.pin_suggestion(MARKUP, f"{MARKUP} pinned")
    suggester.rules.block(f"{MARKUP} blocked")
    with pytest.raises(OSError), suggester.runs.leased("reports"):
        raise OSError(MARKUP)
    admin = Admin(host_app(suggester, problems=lambda: [MARKUP]))
    shown = [path for path in PAGES if path.startswith("/reports")] + ["/", "/rules"]
    shown += [f"/inspector?q={quote(MARKUP)}", f"/reports/no-clicks?site={quote(MARKUP)}"]
    for path in shown:
        page = admin.page(path)
        assert not page.css("#injected"), path
        assert MARKUP in page.text(), path


def test_only_web_addresses_become_links(admin, searchers):
    searchers.search("fees", "javascript://uni.example/%0aalert(1)", "https://uni.example/")
    assert len(admin.texts("/reports/destinations", "tbody tr")) == 2
    assert admin.texts("/reports/destinations", "tbody a") == ["uni.example/"]


def test_formulas_stay_text_in_a_report_file(admin, searchers):
    queries = ["=1+1", "+1+1", "-1+1", "@sum(a1)", 'café, "à" la carte']
    for query in queries:
        searchers.search(query, hits=0)
    searchers.search("=1+1", hits=0, times=3, days_ago=40)
    response = admin.client.get("/admin/reports/no-results.csv")
    assert response.data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(response.data.decode("utf-8-sig")))) == [
        ["Query", "Searches", "Period before", "Change"],
        *([f"'{query}", "1", "0", "1"] for query in queries[1:-1]),
        [queries[-1], "1", "0", "1"],
        ["'=1+1", "1", "3", "-2"],
    ]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/reports/top-queries?from=03/04/2026", "YYYY-MM-DD"),
        ("/reports/top-queries.csv?from=2026-03-09&to=2026-03-01", "after its end"),
        (f"/inspector?q={'word+' * 500}", "too long"),
    ],
)
def test_bad_input_is_refused_with_its_cause(admin, path, cause):
    assert cause in admin.page(path, 400).css_first("[role=alert]").text()


@pytest.mark.parametrize(
    "path",
    [
        "/?days=-1",
        "/reports/no-results?from=0001-01-01&to=9999-12-31",
        "/reports/no-results?to=0001-01-01",
        "/reports/destinations?site=%00[",
        "/inspector?q=*",
        "/inspector?q=site:uni.example",
        "/experiment?id=99999999999999999999999",
    ],
)
def test_odd_input_gives_an_ordinary_page(admin, searchers, path):
    searchers.search("fees", "https://uni.example/", hits=0)
    assert admin.page(path).css("h1")


@pytest.mark.parametrize("rule", ["x", "404", "9" * 30])
def test_removing_a_rule_that_is_not_there_does_no_harm(admin, suggester, rule):
    suggester.rules.block("exam leak")
    assert admin.send("/rules", action="remove", rule=rule).status_code == 200
    assert len(suggester.rules.all()) == 1


def test_forms_pass_a_hosts_own_flask_wtf_protection(suggester):
    app = host_app(suggester)
    app.secret_key = "the host's"
    CSRFProtect(app)
    admin = Admin(app)
    token = admin.page("/rules").css_first("[name=csrf_token]").attributes["value"]
    assert admin.send("/rules", action="block", phrase="exam leak").status_code == 400
    admin.send("/rules", action="block", phrase="exam leak", csrf_token=token)
    assert suggester.rules.current().blocks("exam leak")
