import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from searchapp.pages_api import MAX_BODY_BYTES, MAX_PAGES
from tests.crawl.website import Reply, Website, page
from tests.support.campus import HOURS, Campus, install
from tests.support.server import BEARER, TOKEN, Server
from tests.support.waiting import eventually

NEW = {"url": "https://cms.uni.example/new", "title": "Zeppelin", "body": "Flights at noon."}
GUARDED = [
    ("POST", "/api/pages"),
    ("DELETE", f"/api/pages?url={HOURS}"),
    ("POST", "/api/pages/refresh"),
    ("GET", "/metrics"),
]


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    return Campus(tmp_path_factory.mktemp("cms"), api_token=TOKEN, crawl_delay_seconds=0.001)


@pytest.fixture
def cms(campus):
    client = campus.app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = BEARER["Authorization"]
    return client


@pytest.fixture
def site():
    yield (website := Website())
    website.close()


def found(campus, query):
    return [hit["url"] for hit in campus.get("/api/search", q=query, exact=1).json["results"]]


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_without_the_setting_the_routes_do_not_exist(untaught, method, path):
    assert untaught.app.test_client().open(path, method=method, headers=BEARER).status_code == 404


@pytest.mark.parametrize("sent", ["", "Bearer", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"])
def test_without_the_token_nothing_is_done(campus, sent):
    admin = campus.admin()
    for method, path in GUARDED:
        response = admin.open(path, method=method, json=[NEW], headers={"Authorization": sent})
        assert (response.status_code, response.www_authenticate.type) == (401, "bearer")
    assert (found(campus, "zeppelin"), found(campus, "opening")) == ([], [HOURS])


def test_a_page_is_added_replaced_and_deleted(campus, cms):
    assert cms.post("/api/pages", json=[NEW]).json == {"added": 1}
    assert found(campus, "zeppelin") == [NEW["url"]]
    cms.post("/api/pages", json=[{"url": NEW["url"], "html": "<h1>Airship</h1>", "lang": "de"}])
    assert (found(campus, "zeppelin"), found(campus, "airship")) == ([], [NEW["url"]])
    assert campus.installation.index.get(NEW["url"]).language == "de"
    removals = [cms.delete("/api/pages", query_string={"url": NEW["url"]}).json for _ in "12"]
    assert (removals, found(campus, "airship")) == ([{"removed": 1}, {"removed": 0}], [])


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"data": "[{"}, 400, "JSON array"),
        ({"data": b'[{"url": "\xff"}]'}, 400, "UTF-8"),
        ({"data": '[{"a":' + "[" * 50_000}, 400, "JSON array"),
        ({"data": '[{"body":' + "[" * 700 + "]" * 700 + "}]"}, 400, ""),
        ({"json": NEW}, 400, "JSON array"),
        ({"json": [NEW, "text"]}, 400, "$[1]"),
        ({"json": [NEW, {"title": "Lost"}]}, 400, "Page 2: it has no url"),
        ({"json": [NEW, {"url": HOURS}]}, 400, "Page 2: it has no title"),
        ({"json": [NEW, NEW | {"url": "javascript:alert(1)"}]}, 400, "http or https"),
        ({"json": [NEW, NEW | {"date": "soon"}]}, 400, "date"),
        ({"json": [NEW, NEW | {"language": "Deutsch"}]}, 400, "language"),
        ({"json": [NEW] * (MAX_PAGES + 1)}, 413, "1,000 pages"),
        ({"json": [NEW | {"body": "x" * MAX_BODY_BYTES}]}, 413, "bytes"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause_and_changes_nothing(campus, cms, body, status, cause):
    response = cms.post("/api/pages", **body)
    assert (response.status_code, found(campus, "zeppelin")) == (status, [])
    assert cause in response.json["error"]


def test_deleting_and_refreshing_need_a_url(cms):
    assert cms.delete("/api/pages").status_code == 400
    assert cms.delete(f"/api/pages?url={HOURS}&url=nonsense").status_code == 400
    assert cms.post("/api/pages/refresh", json={"url": 1}).status_code == 400


def test_refresh_follows_a_page_of_a_remembered_site_and_fetches_no_other(campus, cms, site):
    def refresh(path):
        return cms.post("/api/pages/refresh", json={"url": site.url + path})

    site.paths = {"/docs/a": page("Kayaks"), "/private": page("Secrets")}
    campus.installation.crawler.remember(f"{site.url}/docs/")
    assert (refresh("/private").status_code, site.requests) == (400, [])
    assert refresh("/docs/a").json["indexed"]
    site.paths["/docs/a"] = Reply(status=500)
    assert (refresh("/docs/a").status_code, len(found(campus, "kayaks"))) == (502, 1)
    site.paths["/docs/a"] = Reply(status=410)
    assert ("410" in refresh("/docs/a").json["reason"], found(campus, "kayaks")) == (True, [])


def test_the_server_takes_a_large_body_and_searches_while_writes_hang(tmp_path, site):
    install(tmp_path).crawler.remember(site.url)
    hanging, release = [], threading.Event()
    site.otherwise = lambda path: (hanging.append(path), release.wait(60), Reply(status=404))[-1]
    with Server(tmp_path, api_token=TOKEN, crawl_hours=0) as server, ThreadPoolExecutor(6) as pool:
        large = [NEW | {"body": "flight " * 50_000}]
        assert server.call("POST", "/api/pages", json=large).json() == {"added": 1}
        for _ in range(6):
            pool.submit(server.call, "POST", "/api/pages/refresh", json={"url": site.url})
        eventually(lambda: len(hanging) >= 4)
        answer = httpx.get(f"{server.url}/api/search?q=zeppelin", trust_env=False, timeout=20)
        release.set()
        site.paths["/pier"] = page("Ferries")
        refreshed = server.call("POST", "/api/pages/refresh", json={"url": f"{site.url}/pier"})
        assert refreshed.json()["indexed"]
    assert answer.json()["total"] == 1
