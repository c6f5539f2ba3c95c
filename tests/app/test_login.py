import re

import pytest

from searchapp.password import FILE_NAME
from tests.support.campus import Campus, csrf_of, sign_in
from tests.support.server import PASSWORD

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
    assert password not in (tmp_path / FILE_NAME).read_text()
    assert sign_in(restarted.browser(), "").status_code == 401
    assert sign_in(restarted.browser(), password).status_code == 303
