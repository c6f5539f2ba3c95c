"""Calls from the scripts of other sites."""

import pytest

from goaltext import InputError
from tests.support.campus import Campus

SHARED = ["/api/search", "/api/complete", "/dialog", "/dialog/results"]
WWW = {"Origin": "https://www.uni.example"}


@pytest.mark.parametrize("path", SHARED)
def test_only_listed_origins_may_read(untaught, path):
    for origin, allowed in [("https://www.uni.example", True), ("https://other.example", False)]:
        for typed in ["library", "x" * 5000] if "api" in path else ["library"]:
            response = untaught.get(path, headers={"Origin": origin}, q=typed)
            assert response.access_control_allow_origin == (origin if allowed else None)
            assert "Origin" in response.vary


def test_an_origin_may_have_a_wildcard_a_default_port_or_any_script(tmp_path):
    listed = ["https://*.uni.example", "https://WWW.shop.example:443/", "http://bücher.example:81"]
    campus = Campus(tmp_path, pages=[], allowed_origins=listed)
    verdicts = {
        "https://law.uni.example": True,
        "https://a.law.uni.example": True,
        "https://www.shop.example": True,
        "http://xn--bcher-kva.example:81": True,
        "http://law.uni.example": False,
        "https://law.uni.example:8443": False,
        "https://otheruni.example": False,
        "https://law.uni.example.other.example": False,
    }
    for origin, allowed in verdicts.items():
        response = campus.get("/api/search", headers={"Origin": origin})
        assert bool(response.access_control_allow_origin) == allowed, origin


@pytest.mark.parametrize("origin", ["https://www.*.example", "https://a.example/b", "a.example"])
def test_an_origin_that_could_match_nothing_is_refused(tmp_path, origin):
    with pytest.raises(InputError, match="allowed_origins"):
        Campus(tmp_path, allowed_origins=[origin])


def test_a_preflight_passes_unlogged_even_past_the_limit_and_the_wait_can_be_read(tmp_path):
    campus = Campus(tmp_path, allowed_origins=[WWW["Origin"]], requests_per_minute=1)
    *_, refused = [campus.get("/api/complete", headers=WWW) for _ in range(2)]
    assert refused.status_code == 429
    assert "Retry-After" in refused.access_control_expose_headers
    asking = WWW | {"Access-Control-Request-Headers": "content-type"}
    for path in SHARED:
        preflight = campus.browser().options(f"{path}?q=fees", headers=asking)
        assert (preflight.status_code, preflight.access_control_allow_origin) == (
            204,
            WWW["Origin"],
        )
        assert "content-type" in preflight.access_control_allow_headers
    assert not campus.events()


def test_the_admins_search_and_its_click_are_logged_together_or_not_at_all(tmp_path):
    campus = Campus(tmp_path, allowed_origins=[WWW["Origin"]])
    admin = campus.admin()
    with_cookie = admin.get("/api/search?q=fees", headers=WWW)
    assert with_cookie.access_control_allow_credentials
    for answer in (with_cookie, campus.get("/api/search", headers=WWW, q="loans")):
        admin.get(answer.json["results"][0]["click_url"])
    assert [(search.query, len(clicks)) for search, clicks in campus.events()] == [("loans", 1)]
