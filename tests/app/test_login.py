import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from goalsuggest.log import Database
from searchapp.auth import GUESS_SECONDS, GUESSES, SESSION_SECONDS, SessionStore
from searchapp.settings import PASSWORD_FILE
from tests.support.campus import Campus, csrf_of, sign_in
from tests.support.server import PASSWORD
from tests.support.waiting import Clock

OPEN = {"login.sign_in", "login.sign_out", "goalsuggest_console.static"}


def admin_routes(app):
    for rule in app.url_map.iter_rules():
        if rule.rule.startswith("/admin") and rule.endpoint not in OPEN:
            for method in rule.methods - {"OPTIONS", "HEAD"}:
                yield method, re.sub("<[^>]+>", "top-queries", rule.rule)


def test_every_admin_route_needs_the_login(untaught):
    routes, stranger = list(admin_routes(untaught.app)), untaught.browser()
    form = {"csrf": csrf_of(stranger.get("/admin/login"))}
    assert len(routes) > 5
    for method, path in routes:
        response = stranger.open(path, method=method, data=form)
        assert (response.status_code, response.location[:12]) == (302, "/admin/login"), path


def test_every_form_needs_its_csrf_token(campus):
    admin = campus.admin()
    posts = [path for method, path in admin_routes(campus.app) if method == "POST"]
    for path in [*posts, "/admin/login", "/admin/logout"]:
        assert admin.post(path, data={"password": PASSWORD}).status_code == 400, path


def test_signing_in_leads_on_to_the_page_asked_for_and_signing_out_closes_it(campus):
    client = campus.browser()
    response = sign_in(client, PASSWORD, client.get("/admin/inspector?q=fees").location)
    assert response.location == "/admin/inspector?q=fees"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    client.post("/admin/logout", data={"csrf": csrf_of(client.get(response.location))})
    assert client.get("/admin/").status_code == 302


@pytest.mark.parametrize(
    "onward", ["https://other.example/", "//other.example", "/admin/../click", "/admin/%0d%0aX:1"]
)
def test_signing_in_never_leads_out_of_the_console(untaught, onward):
    response = sign_in(untaught.browser(), PASSWORD, f"/admin/login?next={onward}")
    assert response.location == "/admin/"


def test_guessing_is_throttled_for_that_address_alone(campus):
    guesser = campus.browser(who=1)
    assert [sign_in(guesser, f"güess {n}").status_code for n in range(6)] == [401] * 5 + [429]
    assert sign_in(guesser, PASSWORD).status_code == 429
    assert sign_in(campus.browser(who=2), PASSWORD).status_code == 303


@pytest.fixture
def nodes(tmp_path, database_url):
    """Two apps that share only their database."""
    return [Campus(tmp_path / name, pages=[], database_url=database_url) for name in "ab"]


def holding(cookie, campus):
    client = campus.browser()
    client.set_cookie(cookie.key, cookie.value)
    return client


def sign_out(client):
    return client.post("/admin/logout", data={"csrf": csrf_of(client.get("/admin/rules"))})


def test_a_kept_cookie_is_dead_on_every_node_after_signing_out(nodes):
    admin, colleague = nodes[0].admin(), nodes[0].admin()
    copies = [holding(admin.get_cookie("goalsearch_admin"), node) for node in nodes]
    forms = [{"csrf": csrf_of(copy.get("/admin/rules"))} for copy in copies]
    sign_out(admin)
    for copy, form in zip(copies, forms, strict=True):
        assert copy.get("/admin/reports/top-queries").status_code == 302
        assert copy.post("/admin/rules", data=form).location == "/admin/login"
    assert colleague.get("/admin/rules").status_code == 200


def test_signing_in_again_ends_the_session_that_it_replaces(campus):
    admin = campus.admin()
    copy = holding(admin.get_cookie("goalsearch_admin"), campus)
    form = {"csrf": csrf_of(admin.get("/admin/rules")), "password": PASSWORD}
    assert admin.post("/admin/login", data=form).status_code == 303
    assert copy.get("/admin/").status_code == 302


def test_guesses_made_at_once_on_several_nodes_share_one_limit(nodes):
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(lambda node: sign_in(node.browser(), "a guess"), nodes * 6)
    assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 7


def test_a_stranger_at_the_admins_address_cannot_lock_out_the_admins_browser(campus):
    admin, stranger = campus.admin(), campus.browser()
    sign_out(admin)
    stranger.set_cookie("goalsearch_device", "made.up")
    assert [sign_in(stranger, "a guess").status_code for _ in range(6)][-1] == 429
    assert sign_in(admin, PASSWORD).status_code == 303
    assert sign_in(stranger, "a guess").status_code == 429


def test_a_device_cookie_has_a_limit_of_its_own_and_opens_nothing(campus):
    device = campus.admin().get_cookie("goalsearch_device", path="/admin/login")
    thief = holding(device, campus)
    thief.set_cookie("goalsearch_admin", device.value)
    assert thief.get("/admin/").status_code == 302
    assert [sign_in(thief, "a guess").status_code for _ in range(6)] == [401] * 5 + [429]


def test_sessions_and_guesses_expire(database_url):
    clock = Clock()
    sessions = SessionStore(Database(database_url), clock)
    session = sessions.begin("admin")
    assert [sessions.count_guess("client") for _ in range(GUESSES + 1)][-2:] == [0, GUESS_SECONDS]
    clock.now += GUESS_SECONDS
    assert not sessions.count_guess("client")
    assert sessions.is_open(session)
    clock.now += SESSION_SECONDS
    assert not sessions.is_open(session)


def test_while_the_database_is_broken_only_a_new_sign_in_opens_the_console(tmp_path):
    before = Campus(tmp_path, pages=[])
    admin = before.admin()
    dead = admin.get_cookie("goalsearch_admin")
    sign_out(admin)
    (tmp_path / "broken.db").write_text("This is no database." * 100)
    campus = Campus(tmp_path, pages=[], database_url=f"sqlite:///{tmp_path}/broken.db")
    assert holding(dead, campus).get("/admin/").status_code == 302
    admin = campus.admin()
    copy = holding(admin.get_cookie("goalsearch_admin"), campus)
    assert "broken.db" in copy.get("/admin/").text
    sign_out(admin)
    assert copy.get("/admin/").status_code == 302
    assert [sign_in(campus.browser(), "a guess").status_code for _ in range(6)][-1] == 429


def test_a_made_up_cookie_opens_nothing(campus):
    client = campus.browser()
    for value in ("", "admin", "admin.AAAA.AAAA", "é"):
        client.set_cookie("goalsearch_admin", value)
        assert client.get("/admin/").status_code == 302


def test_a_new_password_signs_everyone_out(tmp_path):
    cookie = Campus(tmp_path).admin().get_cookie("goalsearch_admin").value
    for password, status in [(PASSWORD, 200), ("another", 302)]:
        client = Campus(tmp_path, pages=[], admin_password=password).browser()
        client.set_cookie("goalsearch_admin", cookie)
        assert client.get("/admin/").status_code == status


def test_without_a_password_the_first_start_makes_one_and_prints_it_once(tmp_path, capsys):
    Campus(tmp_path, pages=[], admin_password=None)
    [password] = re.findall(r"Admin password: (\S+)", capsys.readouterr().out)
    restarted = Campus(tmp_path, pages=[], admin_password=None)
    assert not capsys.readouterr().out
    assert password not in (tmp_path / PASSWORD_FILE).read_text()
    assert sign_in(restarted.browser(), "").status_code == 401
    assert sign_in(restarted.browser(), password).status_code == 303
