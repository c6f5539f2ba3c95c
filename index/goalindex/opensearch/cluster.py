"""The connection to a cluster, and its failures as errors that an operator can act on."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opensearchpy import OpenSearch, SSLError, TransportError
from opensearchpy.helpers import BulkIndexError, ScanError

from goalindex.settings import IndexSettings
from goaltext import InputError, StorageError

READ_SECONDS, WRITE_SECONDS = 5, 120


class Cluster:
    def __init__(self, url: str, settings: IndexSettings) -> None:
        self._urls = [node.strip() for node in url.split(",")]
        self.address = ", ".join(re.sub("//.*@", "//", node) for node in self._urls)
        if not all(node.startswith(("http://", "https://")) for node in self._urls):
            raise InputError("Each address in index_url must start with http:// or https://.")
        self._settings = settings
        self._clients: dict[int, OpenSearch] = {}
        # We report each failure once; the client would log a traceback for every attempt.
        logging.getLogger("opensearch").setLevel(logging.ERROR)

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The client of this process: a forked worker must not share its parent's sockets."""
        try:
            yield self._clients.get(os.getpid()) or self._connect()
        except (TransportError, BulkIndexError, ScanError) as error:
            raise StorageError(f"OpenSearch at {self.address} {_explain(error)}") from error

    def _connect(self) -> OpenSearch:
        user, password = self._settings.index_user, self._settings.index_password
        self._clients[os.getpid()] = client = OpenSearch(
            self._urls,
            http_auth=(user, password) if user else None,
            verify_certs=True,
            ca_certs=self._settings.index_ca_file or None,
            timeout=READ_SECONDS,
            max_retries=len(self._urls),
            retry_on_timeout=len(self._urls) > 1,
            dead_timeout=5,
            pool_maxsize=32,
        )
        return client


def _explain(error: Any) -> str:
    if isinstance(error, BulkIndexError):
        (item,) = error.errors[0].values()
        return f"refused {len(error.errors):,} changes. The first: {_reason(item['error'])}"
    if isinstance(error, SSLError):
        return f"cannot be trusted: {error.error}. For a private authority, set index_ca_file."
    if isinstance(error, ScanError):
        return f"lost a shard while it was being read: {error}"
    if error.status_code in (401, 403) and "block" not in str(error.error):
        return "refused our credentials. Check index_user and index_password."
    if not isinstance(error.status_code, int):
        return "does not answer. Check that it is running, and index_url."
    details = error.info.get("error") if isinstance(error.info, dict) else error.error
    return f"failed: {_reason(details)}"


def _reason(error: Any) -> str:
    if not isinstance(error, dict):
        return f"{error}."
    if "index write" in str(error.get("reason")):
        return "`goalsearch reindex` holds the index. If that was interrupted, run it again."
    return f"{error.get('reason') or error.get('type')}."
