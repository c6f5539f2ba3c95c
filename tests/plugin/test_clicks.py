from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalsuggest.web.links import Signer, read_click, read_via
from tests.plugin.host import HOURS, LOANS, events, get, make_host, search_and_click
from tests.support.html import links


def clicked(app):
    return [(click.url, click.position) for _, clicks in events(app) for click in clicks]


def test_a_click_is_logged_with_its_position_and_leads_to_the_page(tmp_path):
    app = make_host(tmp_path)
    response = search_and_click(app, "library", who=1, rank=2)
    assert (response.status_code, response.location) == (302, LOANS)
    assert clicked(app) == [(LOANS, 2)]


def test_a_replayed_click_counts_once(tmp_path):
    app = make_host(tmp_path)
    link = links(get(app, "/find?q=library"), ".hit")[0]
    assert {get(app, link, who).location for who in range(1, 6)} == {HOURS}
    assert clicked(app) == [(HOURS, 1)]


def test_a_link_with_any_character_altered_leads_nowhere(tmp_path):
    app = make_host(tmp_path)
    link = links(get(app, "/find?q=library"), ".hit")[0]
    for place in range(link.index("?") + 1, len(link)):
        altered = link[:place] + ("1" if link[place] == "0" else "0") + link[place + 1 :]
        response = get(app, altered)
        assert (response.status_code, response.location) == (400, None)
    assert get(app, link.replace(HOURS, LOANS)).status_code == 400
    assert not clicked(app)


def test_a_url_with_a_query_string_and_fragment_arrives_whole_and_is_logged_canonical(tmp_path):
    url = "https://uni.example/a%20b?x=1&y=2+3&utm_source=mail#top"
    app = make_host(tmp_path, hits=[url])
    assert search_and_click(app, "library", who=1).location == url
    assert clicked(app) == [("https://uni.example/a%20b?x=1&y=2+3#top", 1)]


def test_a_hosts_relative_link_stays_on_its_own_host_whatever_host_was_claimed(tmp_path):
    app = make_host(tmp_path, hits=["/posts/1"])
    link = links(get(app, "/find?q=library", headers={"Host": "other.example"}), ".hit")[0]
    assert get(app, link).location == "/posts/1"
    assert clicked(app) == [("/posts/1", 1)]


@pytest.mark.parametrize(
    ("url", "logged"),
    [
        ("/a;jsessionid=1?utm_source=x&id=2#b", "/a?id=2#b"),
        ("https://uni.example/a#:~:text=typed", "https://uni.example/a"),
        ("café?gclid=1", "café"),
    ],
)
def test_no_form_of_url_brings_tracking_or_the_query_into_the_log(tmp_path, url, logged):
    app = make_host(tmp_path, hits=[url])
    search_and_click(app, "library", who=1)
    assert clicked(app) == [(logged, 1)]


def test_a_link_cannot_be_made_to_log_another_page(tmp_path):
    app = make_host(tmp_path, hits=["posts/1", HOURS])
    relative, full = links(get(app, "/find?q=library"), ".hit")
    for link in (relative.replace("page=posts/1", "page=other"), f"{full}&page=other"):
        assert get(app, link).status_code == 400


@pytest.mark.parametrize("url", ["javascript:alert(1)", " JaVaScript:x", "data:text/html,x"])
def test_only_web_addresses_become_links(tmp_path, url):
    assert links(get(make_host(tmp_path, hits=[url]), "/find?q=library"), ".hit") == ["#"]


def test_a_url_with_a_line_break_cannot_add_a_header(tmp_path):
    app = make_host(tmp_path, hits=["https://uni.example/a\r\nSet-Cookie: x=1"])
    response = search_and_click(app, "library", who=1)
    assert response.status_code == 302
    assert "Set-Cookie" not in response.headers


def test_a_suggestions_token_is_no_click_token(tmp_path):
    app = make_host(tmp_path)
    token = app.extensions["goalsuggest"].signer().sign("suggestion.5", HOURS)
    assert get(app, f"/goalsuggest/click?to={quote(HOURS)}&token={token}").status_code == 400


@given(st.text(), st.text())
def test_no_made_up_token_is_accepted(token, subject):
    signer = Signer(b"key")
    assert read_click(signer, {"token": token, "to": subject}) is None
    assert read_via(signer, f"suggestion.{token}", 1)[1] is None
