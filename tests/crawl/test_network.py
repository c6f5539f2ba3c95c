"""Certificates and proxies, all on loopback."""

import os
import select
import socket
import ssl
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

import httpx
import pytest
import trustme

from goaltext import InputError
from tests.crawl.website import page


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch, site):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    site.paths["/"] = page("Home")


@pytest.fixture
def authority(site, tmp_path):
    """The file of the private authority that has certified the site."""
    authority, site.tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(site.tls)
    authority.cert_pem.write_to_path(file := tmp_path / "authority.pem")
    return str(file)


def secure(site):
    return site.url.replace("http:", "https:")


def test_a_private_authority_is_trusted_once_the_system_has_it(
    site, crawler, authority, monkeypatch
):
    [warning] = crawler.crawl([secure(site)]).warnings
    assert "trust store" in warning
    # The variable moves OpenSSL's system store. httpx must not find it by itself.
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    monkeypatch.setattr(
        httpx, "create_ssl_context", lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    assert crawler.crawl().pages == 1


@pytest.mark.parametrize("order", [1, -1])
def test_of_twins_the_one_on_https_stays(site, crawler, index, authority, monkeypatch, order):
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    twins = [f"{site.url}/a", f"{secure(site)}/a"][::order]
    site.paths = {"/": page("Home", *twins), "/a": page}
    for _ in range(2):
        assert crawler.crawl([secure(site)]).warnings == []
        assert {page.url for page in index.pages()} == {f"{secure(site)}/", f"{secure(site)}/a"}


@pytest.mark.parametrize(
    ("exempt", "direct"),
    [("fd00::/8,.uni.example", False), ("[fd00::]/8, 127.0.0.0/8", True), ("127.0.0.1", True)],
)
def test_a_proxy_is_used_unless_the_host_is_exempt(
    site, other, crawler, monkeypatch, exempt, direct
):
    other.paths[f"{site.url}/"] = page("By proxy")
    monkeypatch.setenv("HTTP_PROXY", other.url)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert crawler.crawl([site.url]).pages == 1
    assert (bool(site.requests), bool(other.requests)) == (direct, not direct)


def test_a_socks_proxy_is_used(site, crawler, monkeypatch):
    relayed = []

    class Socks(StreamRequestHandler):
        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            relayed.append(port := int.from_bytes(self.rfile.read(10)[8:]))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", port)) as server:
                peer = {server: self.request, self.request: server}
                while data := (ready := select.select(list(peer), [], [])[0][0]).recv(65536):
                    peer[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        pages = crawler.crawl([site.url]).pages
        proxy.shutdown()
    assert (pages, set(relayed)) == (1, {httpx.URL(site.url).port})


def test_a_proxy_of_another_kind_is_explained(site, other, crawler, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", other.url.replace("http://", "socks4://ann:secret@"))
    with pytest.raises(InputError, match="socks5://") as refusal:
        crawler.crawl([site.url])
    assert "secret" not in str(refusal.value)
