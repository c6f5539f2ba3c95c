"""Hosts that are built from the very code in docs/plugin.md, beside the usual extensions."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from flask import Flask, abort, render_template, request
from flask_limiter import Limiter
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf import CSRFProtect
from jinja2 import DictLoader

from goalsuggest import Catalog, GoalSuggest
from tests.plugin.host import HOURS, events, get, make_host, search_and_click, suggester_of, teach
from tests.support.campus import Campus
from tests.support.commands import run
from tests.support.html import attributes, links, texts
from tests.support.server import visitor

MANUAL = (Path(__file__).parents[2] / "docs" / "plugin.md").read_text()
CONSOLE = "/goalsuggest/admin/"


class User(UserMixin):
    def __init__(self, name):
        self.id, self.is_admin = name, name == "boss"


def first_block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def documented_host(folder):
    app = Flask("host", instance_path=str(folder))
    app.config.update(SECRET_KEY="test", GOALSUGGEST_SCHEDULER=False)
    app.jinja_loader = DictLoader({"results.html": first_block("jinja")})
    LoginManager(app).user_loader(User)
    app.add_url_rule("/as/<name>", "sign_in", lambda name: str(login_user(User(name))))
    names = {"app": app, "current_user": current_user, "request": request}
    hits = [SimpleNamespace(url=HOURS, title="Hours")]
    names |= {"render_template": render_template, "my_search": lambda _: hits}
    exec(first_block("python"), names)
    return app


def signed_in(app, name):
    client = app.test_client()
    client.get(f"/as/{name}")
    return client


def follow_result(app, client=None):
    client = client or app.test_client()
    link = links(client.get("/search?q=library", headers=visitor(1)), "a")[0]
    return client.get(link, headers=visitor(1))


def test_with_flask_login_strangers_are_logged_and_only_the_admin_sees_the_console(tmp_path):
    app = documented_host(tmp_path)
    assert follow_result(app, signed_in(app, "boss")).location == HOURS
    assert not events(app)
    assert follow_result(app).location == HOURS
    assert [len(clicks) for _, clicks in events(app)] == [1]
    clients = [app.test_client(), signed_in(app, "ann"), signed_in(app, "boss")]
    assert [client.get(CONSOLE).status_code for client in clients] == [403, 403, 200]
    assert not suggester_of(app).alerts.faults()


def test_with_flask_wtf_links_completions_and_the_consoles_forms_work(tmp_path):
    app = documented_host(tmp_path)
    CSRFProtect(app)
    assert follow_result(app).location == HOURS
    assert get(app, "/goalsuggest/api/complete?q=l").status_code == 200
    admin = signed_in(app, "boss")
    page = admin.get(f"{CONSOLE}rules")
    form = {name: attributes(page, f"[name={name}]", "value")[0] for name in ("csrf", "csrf_token")}
    assert admin.post(f"{CONSOLE}run", data=form).status_code == 303


@pytest.mark.parametrize(("exempt", "last_status"), [(False, 429), (True, 302)])
def test_with_flask_limiter_links_work_and_can_be_exempted(tmp_path, exempt, last_status):
    app = documented_host(tmp_path)
    limiter = Limiter(lambda: "all", app=app, default_limits=["2/hour"], storage_uri="memory://")
    if exempt:
        exec(re.search(r"`(limiter\.exempt.*?)`", MANUAL)[1], {"app": app, "limiter": limiter})
    link = links(get(app, "/search?q=library"), "a")[0]
    assert [get(app, link).status_code for _ in range(3)] == [302, 302, last_status]
    assert get(app, "/goalsuggest/api/complete?q=l").status_code == 200
    assert signed_in(app, "boss").get(CONSOLE).status_code == 200


def fail():
    raise KeyError("a secret")


@pytest.mark.parametrize("name", ["is_admin", "visitor_id"])
def test_a_hosts_function_that_raises_loses_no_event_and_the_status_names_it(tmp_path, name):
    folder = tmp_path / "goalsuggest-host"
    monitor = Campus(folder, pages=[])
    functions = {"is_admin": lambda: request.path == CONSOLE, name: fail}
    app = make_host(tmp_path, GoalSuggest(**functions))
    assert name not in monitor.get("/healthz").text
    assert search_and_click(app, "library", who=1).location == HOURS
    assert [len(clicks) for _, clicks in events(app)] == [1]
    console, health = get(app, CONSOLE), monitor.get("/healthz")
    assert console.status_code == (403 if name == "is_admin" else 200)
    assert health.json["status"] == "degraded"
    printed = run(folder, "status")
    for text in (console.text, health.text, printed):
        assert name in text
        assert "a secret" not in text
    make_host(tmp_path)
    assert name not in monitor.get("/healthz").text


def test_a_hosts_own_refusal_in_is_admin_is_no_fault(tmp_path):
    app = make_host(tmp_path, GoalSuggest(is_admin=lambda: abort(401)))
    search_and_click(app, "library", who=1)
    assert get(app, CONSOLE).status_code == 401
    assert events(app)
    assert not suggester_of(app).alerts.faults()


class Keyed(Catalog):
    def __init__(self, *urls):
        self._urls = urls

    def has_hits(self, query, url=None):
        return url in (None, *self._urls)

    def title(self, url):
        return f"Page {self._urls.index(url)}" if url in self._urls else None


@pytest.mark.parametrize(
    ("hours", "key", "target"),
    [
        ("/hours", "/hours", "/hours"),
        ("hours?lang=de", "hours?lang=de", "/hours?lang=de"),
        ("/café#hours", "/café#hours", "/caf%C3%A9#hours"),
        ("/faq#hours", "/faq", "/faq#hours"),
        ("/hours", "http://localhost/hours", "/hours"),
        ("https://localhost/hours", "/hours", "https://localhost/hours"),
        (f"{HOURS}#today", f"{HOURS}#today", f"{HOURS}#today"),
        (f"{HOURS}/é", f"{HOURS}/é", f"{HOURS}/%C3%A9"),
    ],
)
def test_suggestions_and_the_destination_work_however_the_host_writes_urls(
    tmp_path, hours, key, target
):
    hits = [hours, "/faq#loans"]
    app = make_host(tmp_path, GoalSuggest(catalog=Keyed(key, hits[1])), hits)
    teach(app)
    assert "library hours" in texts(get(app, "/find?q=library", who=50), ".goalsuggest a")
    page = get(app, "/find?q=library+hours", who=50)
    assert texts(page, ".goalsuggest-destination strong") == ["Page 0"]
    assert get(app, links(page, ".goalsuggest-destination")[0], who=50).location == target
    logged = {
        click.url
        for search, clicks in events(app)
        for click in clicks
        if search.query == "library hours"
    }
    assert len(logged) == 1


def test_a_page_on_another_site_is_not_taken_for_the_hosts_own(tmp_path):
    app = make_host(tmp_path, GoalSuggest(catalog=Keyed("/hours")))
    teach(app)
    assert not links(get(app, "/find?q=library+hours"), ".goalsuggest-destination")


@pytest.mark.parametrize("strategy", ["goal", "paper"])
def test_relative_urls_name_no_site_to_refine_by(tmp_path, strategy):
    app = make_host(tmp_path, hits=["/a/1", "/b/2"], strategy=strategy, site_refinements=True)
    teach(app)
    suggester_of(app).recompute(datetime.now(UTC) + timedelta(days=2))  # no longer hot
    suggested = links(get(app, "/find?q=library"), ".goalsuggest a")
    assert suggested
    assert not any("site:" in link for link in suggested)


def test_a_suggestions_link_keeps_the_hosts_parameters_but_not_its_page(tmp_path):
    app = make_host(tmp_path)
    teach(app)
    page = get(app, "/find?lang=de&q=library&page=3&tag=a%26b&tag=%22%3E&via=completion", who=50)
    *kept, query, via = parse_qsl(urlsplit(links(page, ".goalsuggest a")[0]).query)
    assert kept == [("lang", "de"), ("tag", "a&b"), ("tag", '">')]
    assert query == ("q", "library hours")
    assert via[1].startswith("suggestion.")
