"""Real OpenSearch nodes on loopback, from the distribution in the folder OPENSEARCH_HOME."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import httpx
import pytest

from tests.support.needs import need
from tests.support.waiting import eventually


@pytest.fixture(scope="session")
def opensearch():
    # Java's optimising compiler costs more than it gains in so short a run.
    with OpenSearch(java_options="-XX:TieredStopAtLevel=1") as server:
        yield server


class OpenSearch:
    """Use it in a `with` block. `url` is a value for the setting `index_url`."""

    def __init__(self, nodes=1, heap="512m", java_options=""):
        self._home = Path(need(os.environ.get("OPENSEARCH_HOME"), "OpenSearch in OPENSEARCH_HOME"))
        self._numbers = count(1)
        self._java_options = f"-Xms{heap} -Xmx{heap} {java_options}"
        ports = _free_ports(2 * nodes)
        self._ports = list(zip(ports[::2], ports[1::2], strict=True))

    def __enter__(self):
        with ExitStack() as stack:
            self.nodes = []
            for http_port, transport_port in self._ports:
                folder = Path(
                    stack.enter_context(tempfile.TemporaryDirectory(prefix="opensearch-"))
                )
                node = Node(
                    self._home,
                    folder,
                    self._settings(http_port, transport_port),
                    self._java_options,
                )
                stack.callback(node.stop)
                self.nodes.append(node)
            self.url = ",".join(node.url for node in self.nodes)
            self.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def new_name(self):
        """A value for the setting `index_name` that has not been used."""
        return f"test-{next(self._numbers)}"

    def start(self):
        """Start whichever nodes are stopped, and wait until they all serve."""
        for node in self.nodes:
            node.launch()
        for node in self.nodes:
            eventually(lambda node=node: node.is_ready(len(self.nodes)), seconds=300)

    def stop(self):
        for node in self.nodes:
            node.stop()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def _settings(self, http_port, transport_port):
        # Two nodes make no majority, so the first alone manages the cluster.
        manager = self._ports[0][1]
        return {
            "node.name": f"node-{transport_port}",
            "node.roles": ["data", "ingest"] + ["cluster_manager"] * (transport_port == manager),
            "network.host": "127.0.0.1",
            "http.port": http_port,
            "transport.port": transport_port,
            "discovery.seed_hosts": [f"127.0.0.1:{manager}"],
            "cluster.initial_cluster_manager_nodes": [f"node-{manager}"],
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }


class Node:
    def __init__(self, home, folder, settings, java_options):
        self.url = f"http://127.0.0.1:{settings['http.port']}"
        self._folder, self._process = folder, None
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._environment = {"PATH": os.environ["PATH"], "OPENSEARCH_TMPDIR": str(folder / "tmp")}
        self._environment["OPENSEARCH_JAVA_OPTS"] = java_options
        for java in (home / "jdk", home / "../../lib/jvm"):  # as upstream or conda-forge has it
            if java.exists():
                self._environment["OPENSEARCH_JAVA_HOME"] = str(java.resolve())
        self._make_home(home, settings)

    def launch(self):
        if self._process is None:
            with (self._folder / "output.log").open("w") as output:
                self._process = subprocess.Popen(
                    [self._folder / "bin/opensearch"],
                    user=self._user,
                    cwd=self._folder,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )

    def stop(self):
        """As in a crash."""
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def is_ready(self, nodes):
        assert self._process.poll() is None, (self._folder / "output.log").read_text()[-3000:]
        wanted = {"wait_for_status": "yellow", "wait_for_nodes": nodes, "timeout": "1s"}
        try:
            return httpx.get(
                f"{self.url}/_cluster/health", params=wanted, trust_env=False
            ).is_success
        except httpx.TransportError:
            return False

    def _make_home(self, home, settings):
        """A home of its own, so that the distribution is only read."""
        for name in ("bin", "config", "agent"):
            shutil.copytree(home / name, self._folder / name)
        for name in ("lib", "modules"):
            (self._folder / name).symlink_to(home / name)
        for name in ("logs", "plugins", "tmp"):
            (self._folder / name).mkdir()
        (self._folder / "config/opensearch.yml").write_text(json.dumps(settings))
        if self._user:
            for path in (self._folder, *self._folder.glob("*"), *self._folder.glob("config/*")):
                if not path.is_symlink():
                    shutil.chown(path, self._user)


def _free_ports(how_many):
    with ExitStack() as stack:
        probes = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(how_many)
        ]
        return [probe.getsockname()[1] for probe in probes]
