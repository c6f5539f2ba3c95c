import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.exceptions import TooManyRequests

from goalindex import Page
from searchapp.guards import WindowCounter
from tests.support.campus import Campus
from tests.support.html import attributes, links, texts
from tests.support.waiting import Clock

MARKUP = "<img src=x onerror=alert(1)> {{7*7}} '><script>x</script>"
PIECES = st.sampled_from(
    ["site:", "-site:", "-", '"', " OR ", " ", "library", "图书", "uni.example"]
)
TYPED = st.lists(PIECES | st.text(max_size=6), max_size=8).map("".join)


def test_markup_in_pages_and_queries_stays_text(tmp_path):
    url = "https://uni.example/a'%22%3E%3Cimg%20src=x%3E"
    campus = Campus(tmp_path, pages=[Page(url, f"trap {MARKUP}", f"trap {MARKUP}")])
    for who in range(8):
        for query in ("trap", f"trap {MARKUP}"):
            campus.get(links(campus.search(query, who), ".hits a")[0], who)
    campus.suggester.recompute()
    assert texts(campus.search("trap"), ".hits h2, .hits p") == [f"trap {MARKUP}"] * 2
    pages = [campus.search(query) for query in ("trap", MARKUP, f"trap site:{MARKUP}", "<img>zz")]
    pages += [campus.get("/"), campus.search("trap", site=f'"{MARKUP}', via=MARKUP, page=MARKUP)]
    pages += [
        campus.search("trap", **{f"label:{MARKUP}": MARKUP, "type": MARKUP}),
        campus.search(MARKUP, sort="x"),
    ]
    for page in [
        campus.get("/dialog/results", q=query, via=MARKUP) for query in ("trap", MARKUP, "<img>zz")
    ]:
        assert not texts(page, "img, [onerror], script")
        assert all(link.startswith(("choose?", "search?")) for link in links(page, "[href]"))
    for page in pages:
        assert page.status_code == (400 if page is pages[-1] else 200)
        assert not texts(page, "img, [onerror], body script")
        assert not any("49" in text for text in texts(page, "h1, h2"))
        assert all(link.startswith(("/", "#")) for link in links(page, "[href]"))


@pytest.mark.parametrize(
    "url", ["/", "/search?q=fees", "/api/search", "/admin/login", "/nowhere", "/static/icon.svg"]
)
def test_every_response_has_a_strict_policy(untaught, url):
    response = untaught.get(url)
    [policy] = response.headers.getlist("Content-Security-Policy")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert all(source.startswith("/") for source in attributes(response, "[src]", "src"))


@settings(max_examples=300)
@given(
    path=st.sampled_from(
        [
            "/search",
            "/api/search",
            "/api/complete",
            "/dialog/results",
            "/choose",
            "/click",
            "/admin/login",
        ]
    ),
    typed=TYPED,
    others=st.dictionaries(
        st.sampled_from(
            [
                "page",
                "site",
                "via",
                "to",
                "token",
                "next",
                "lang",
                "type",
                "since",
                "sort",
                "label:x",
            ]
        ),
        TYPED,
    ),
)
def test_no_parameters_cause_an_error_or_a_failure_of_the_plugin(
    untaught, caplog, path, typed, others
):
    assert untaught.get(path, q=typed, **others).status_code in (200, 302, 400)
    assert not caplog.records


@given(st.binary(max_size=12))
def test_no_bytes_in_the_query_or_headers_cause_an_error(untaught, raw):
    text = raw.decode("latin-1").replace("\r", "").replace("\n", "")
    names = (
        "X-Forwarded-For",
        "User-Agent",
        "Origin",
        "Cookie",
        "X-Forwarded-Prefix",
        "Accept-Language",
    )
    url = f"/search?q=fees+{''.join(f'%{byte:02x}' for byte in raw)}"
    assert untaught.get(url, headers=dict.fromkeys(names, text)).status_code == 200


def test_every_view_has_the_name_that_flask_extensions_look_for(tmp_path):
    (tmp_path / "logo.png").touch()
    app = Campus(tmp_path, pages=[], logo="logo.png", accent_colour="#123").app
    assert all(view.__name__ and view.__qualname__ for view in app.view_functions.values())


def test_the_policy_admits_the_operators_own_fonts_and_the_styles_of_named_sites(tmp_path):
    campus = Campus(tmp_path, pages=[], asset_origins=["https://www.uni.example/"])
    policy = campus.get("/").content_security_policy
    assert policy.style_src == policy.font_src == policy.img_src == "'self' https://www.uni.example"
    assert policy.script_src == "'self'"


def test_an_oversized_form_is_refused(untaught):
    assert untaught.browser().post("/admin/login", data={"x": "y" * 200_000}).status_code == 413


def statuses(campus, address, headers):
    client = campus.app.test_client()
    environ = {"REMOTE_ADDR": address}
    return [client.get("/", headers=h, environ_base=environ).status_code for h in headers]


def test_an_address_past_the_limit_gets_a_clear_refusal_and_others_go_on(tmp_path):
    campus = Campus(tmp_path, requests_per_minute=3)
    *_, allowed, refused = [campus.search("fees", who=1) for _ in range(4)]
    assert (allowed.status_code, refused.status_code) == (200, 429)
    assert 0 < int(refused.headers["Retry-After"]) <= 61
    assert " 3 " in texts(refused, "[role=alert]")[0]
    assert attributes(refused, "[name=q]", "value") == ["fees"]
    assert " 3 " in campus.get("/api/search", who=1).json["error"]
    assert campus.search("fees", who=2).status_code == 200


def test_a_site_behind_an_unconfigured_private_proxy_is_never_throttled(tmp_path):
    campus = Campus(tmp_path, requests_per_minute=3, trusted_proxies=0)
    forwarded = [{"X-Forwarded-For": f"198.51.100.{number}"} for number in range(10)]
    for proxy in ("127.0.0.1", "10.0.0.2", "::ffff:172.17.0.1", ""):
        assert set(statuses(campus, proxy, [{}] * 10 + forwarded)) == {200}


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "X-Real-IP"])
def test_no_forged_header_escapes_the_limit(tmp_path, header):
    campus = Campus(tmp_path, requests_per_minute=3, trusted_proxies=0)
    forged = [{header: f"198.51.100.{number}"} for number in range(4)]
    assert statuses(campus, "192.0.0.9", forged) == [200, 200, 200, 429]


@pytest.mark.parametrize("step", [60, -3600])
def test_a_limit_starts_afresh_with_the_next_window_or_a_clock_put_back(step):
    clock = Clock()
    counter = WindowCounter(1, 60, clock)
    counter.count("client", "Too many.")
    with pytest.raises(TooManyRequests):
        counter.count("client", "Too many.")
    clock.now += step
    counter.count("client", "Too many.")
