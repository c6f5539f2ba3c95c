"""What only OpenSearch can get wrong: outages, refusals, its result window and its certificates."""

import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from goalindex.opensearch import OpenSearchIndex, searcher
from goalindex.settings import IndexSettings
from goaltext import StorageError
from tests.index.sample import page
from tests.support.needs import need
from tests.support.waiting import eventually


@pytest.fixture
def name(opensearch):
    return opensearch.new_name()


@pytest.fixture
def index(opensearch, name):
    settings = IndexSettings(index_name=name, index_shards=2, index_replicas=0)
    index = OpenSearchIndex(opensearch.url, settings)
    index.add(page(number, "text") for number in range(45))
    return index


@pytest.fixture
def put(opensearch, name):
    def put(path, body):
        httpx.put(f"{opensearch.url}/{name}/{path}", json=body, trust_env=False).raise_for_status()

    return put


def test_shards_and_replicas_are_as_set(index, opensearch, name):
    (found,) = httpx.get(f"{opensearch.url}/{name}/_settings", trust_env=False).json().values()
    settings = found["settings"]["index"]
    assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("2", "0")


def test_paging_stops_at_the_result_window_and_the_total_stays_true(index, put, monkeypatch):
    put("_settings", {"max_result_window": 25})
    monkeypatch.setattr(searcher, "RESULT_WINDOW", 25)
    found = index.search("text", page=5)
    assert (found.total, found.page, found.last_page, len(found.hits)) == (45, 2, 2, 10)


def test_one_refused_item_in_a_bulk_request_is_an_error(index, put):
    put("_mapping", {"properties": {"title": {"type": "integer"}}})
    with pytest.raises(StorageError, match=r"refused 1 .*title"):
        index.add([page("good", title="1"), page("bad", title="one")])


def test_an_interrupted_reindex_is_named_and_a_second_one_ends_it(index, put):
    put("_settings", {"blocks.write": True})
    with pytest.raises(StorageError, match="goalsearch reindex"):
        index.add([page("new")])
    index.reindex()
    index.add([page("new")])
    assert index.count() == 46


def test_a_future_format_is_refused(index, put):
    put("_mapping", {"_meta": {"format": 99}})
    assert "format 99" in index.problem()
    with pytest.raises(StorageError, match="Upgrade"):
        index.add([page("new")])


@pytest.mark.soak
def test_an_outage_is_a_clear_error_and_ends_by_itself(index, opensearch):
    with opensearch.stopped():
        with pytest.raises(StorageError, match="does not answer"):
            index.search("text")
        assert opensearch.url in index.problem()
    eventually(lambda: index.problem() is None)
    assert index.search("text").total == 45


@pytest.fixture
def guarded(tmp_path):
    """A TLS server with a certificate of its own, which turns every login down."""
    certificate, key, logins = tmp_path / "certificate.pem", tmp_path / "key.pem", []
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [need(shutil.which("openssl"), "openssl"), *making.split()]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(401)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", str(certificate), logins
        server.shutdown()


def test_credentials_go_only_to_a_verified_server_and_into_no_message(guarded):
    address, certificate, logins = guarded
    problem = OpenSearchIndex(f"https://ann:secret@{address}").problem()
    assert ("index_ca_file" in problem, "secret" in problem, logins) == (True, False, [])
    settings = IndexSettings(index_user="ann", index_password="secret", index_ca_file=certificate)
    assert "refused our credentials" in OpenSearchIndex(f"https://{address}", settings).problem()
    assert logins == ["Basic YW5uOnNlY3JldA=="]
