"""What reaches the app of a request, through the real server and real proxies."""

import httpx
import pytest

from searchapp.installation import Installation
from tests.support.campus import csrf_of, install, sign_in
from tests.support.html import texts
from tests.support.proxies import reverse_proxy
from tests.support.server import BROWSER, PASSWORD, Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    install(folder)
    with Server(folder, workers=2, visitor_header="X-User", recompute_seconds=9000) as server:
        yield server


@pytest.fixture(params=["nginx", "caddy"])
def proxy(request, server, tmp_path):
    with reverse_proxy(request.param, server, tmp_path) as url:
        yield url


def browser(url, address="127.0.0.1"):
    """Each request has a connection of its own, and so may meet any worker."""
    transport = httpx.HTTPTransport(local_address=address)
    headers = {"User-Agent": BROWSER, "Connection": "close"}
    return httpx.Client(base_url=url, transport=transport, headers=headers, timeout=60)


def visitors_of(server, query):
    events = Installation(server.folder).suggester.log.events()
    return {search.visitor for search, _ in events if search.query == query}


def forged(number):
    names = ("X_Forwarded_For", "X-Forwarded_For", "X-Forwarded-For", "X_User")
    return dict.fromkeys(names, f"198.51.100.{number}")


def test_behind_a_proxy_no_header_makes_one_client_several_visitors(server, proxy, request):
    query = f"fees {request.node.callspec.id}"
    for address in ("127.0.0.2", "127.0.0.3"):
        for number in range(4):
            browser(proxy, address).get("/search", params={"q": query}, headers=forged(number))
    keys = Installation(server.folder).suggester.keys
    assert visitors_of(server, query) == set(map(keys.visitor_at, ("127.0.0.2", "127.0.0.3")))


def test_behind_a_proxy_no_header_buys_more_guesses(proxy, request):
    guesser = browser(proxy, f"127.0.1.{request.node.callspec.indices['proxy'] + 1}")
    statuses = []
    for number in range(12):
        guesser.headers.update(forged(number))
        statuses.append(sign_in(guesser, "a guess").status_code)
    assert statuses == [401] * 5 + [429] * 7


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_cookie_that_is_not_ascii_does_not_stop_a_sign_in(server, encoding):
    client = browser(server.url)

    def with_city():
        own = [("Cookie", f"{name}={value}") for name, value in client.cookies.items()]
        first = ("Cookie", f"city=Zürich; {own[0][1]}".encode(encoding))
        return [first, *own[1:]]  # HTTP/2 may split cookies over several headers

    form = {"csrf": csrf_of(client.get("/admin/login")), "password": PASSWORD}
    assert client.post("/admin/login", data=form, headers=with_city()).status_code == 303
    assert client.get("/admin/", headers=with_city()).status_code == 200


def test_a_visitors_name_need_not_be_ascii(server):
    names = ("jörg", "jürg", "李")
    for name in names:
        browser(server.url).get("/search?q=loans", headers={"X-User": name.encode()})
    keys = Installation(server.folder).suggester.keys
    assert visitors_of(server, "loans") == set(map(keys.visitor_named, names))


def test_paths_and_queries_arrive_in_any_script(server):
    (server.folder / "static").mkdir()
    (server.folder / "static" / "é 图.css").write_text("p {}")
    client = browser(server.url)
    assert client.get("/own/é 图.css").text == "p {}"
    assert client.head("/own/é 图.css").headers["Content-Length"] == "4"
    assert texts(client.get("/search?q=图书馆"), ".hits h2") == ["北京大学图书馆开放时间"]


@pytest.mark.parametrize(("padding", "status"), [(90_000, 303), (110_000, 413)])
def test_a_form_sent_in_chunks_arrives_whole_up_to_the_limit(server, padding, status):
    client = browser(server.url)
    fields = f"&csrf={csrf_of(client.get('/admin/login'))}&password={PASSWORD}"
    chunks = iter([b"x=", b"y" * padding, fields.encode()])
    kind = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/admin/login", content=chunks, headers=kind).status_code == status
