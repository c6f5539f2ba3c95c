"""The search engines that we are measured against, each set up to do the same work."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx
import tantivy
import whoosh.index

from goalindex import Page
from goalindex.embedded.whoosh_store import document, schema
from goalindex.snippets import SNIPPET_BYTES
from goaltext.urls import host_and_path
from tests.support.server import free_port
from tests.support.waiting import eventually

_SITES = {"sites": {"terms": {"field": "host", "size": 1000}}}


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


class Tantivy:
    """One segment, with stemming.

    Without `snippets` it stores no bodies, so that reading a hit's URL and title is quick.
    """

    def __init__(self, folder: Path, pages: Iterable[Page], snippets: bool = True) -> None:
        fields = tantivy.SchemaBuilder()
        fields.add_bytes_field("url", stored=True, indexed=False)
        fields.add_text_field("host", fast=True, tokenizer_name="raw", index_option="basic")
        fields.add_text_field("title", stored=True, tokenizer_name="en_stem")
        fields.add_text_field("body", stored=snippets, tokenizer_name="en_stem")
        self._schema, self._snippets = fields.build(), snippets
        self._index = tantivy.Index(self._schema, str(emptied(folder)))
        writer = self._index.writer(heap_size=2_000_000_000, num_threads=1)
        for page in pages:
            texts = {"host": host_and_path(page.url)[0], "title": page.title, "body": page.body}
            writer.add_document(tantivy.Document(url=page.url.encode(), **texts))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        assert self._searcher.num_segments == 1

    def search(self, text: str, all_words: bool = True, offset: int = 0) -> tuple[list[Any], Any]:
        """Ten hits and the hits per site."""
        query, found = self.rank(text, all_words, offset)
        pages = [self._searcher.doc(address) for _, address in found.hits]
        hits: list[Any] = [(page.get_first("url"), page.get_first("title")) for page in pages]
        if self._snippets and hits:
            marker = tantivy.SnippetGenerator.create(self._searcher, query, self._schema, "body")
            marker.set_max_num_chars(SNIPPET_BYTES)
            quoted = (marker.snippet_from_doc(page).to_html() for page in pages)
            hits = [(*hit, snippet) for hit, snippet in zip(hits, quoted, strict=True)]
        return hits, self._searcher.aggregate(query, _SITES)

    def rank(self, text: str, all_words: bool = True, offset: int = 0) -> tuple[Any, Any]:
        """Only the total and the numbers of the best pages."""
        query = self._index.parse_query(text, ["title", "body"], conjunction_by_default=all_words)
        return query, self._searcher.search(query, 10, count=True, offset=offset)


def write_with_whoosh(folder: Path, pages: Iterable[Page]) -> None:
    """Whoosh's own writer, with plenty of memory, on our schema."""
    with whoosh.index.create_in(emptied(folder), schema("english")).writer(limitmb=512) as writer:
        for page in pages:
            writer.add_document(**document(page))


class Meilisearch:
    """A server with default ranking, for use in a `with`. $MEILISEARCH is its program."""

    SEARCH = "/indexes/pages/search"

    def __init__(self, pages: Iterable[Page]) -> None:
        self._pages, self._stack = pages, ExitStack()
        self.url = f"http://127.0.0.1:{free_port()}"
        self._client = httpx.Client(base_url=self.url, trust_env=False, timeout=300)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            program = os.environ.get("MEILISEARCH", "meilisearch")
            options = ["--no-analytics", "--log-level=OFF", f"--http-addr={self.url[7:]}"]
            folder = stack.enter_context(TemporaryDirectory())
            server = subprocess.Popen(
                [program, *options], cwd=folder, stdout=DEVNULL, stderr=DEVNULL
            )
            stack.enter_context(server)
            stack.callback(server.kill)
            eventually(self._answers)
            self._fill()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def urls(self, text: str) -> list[str]:
        asked = {"q": text, "limit": 10, "attributesToRetrieve": ["url"]}
        return [hit["url"] for hit in self._client.post(self.SEARCH, json=asked).json()["hits"]]

    def _answers(self) -> bool:
        with suppress(httpx.TransportError):
            return self._client.get("/health").is_success
        return False

    def _fill(self) -> None:
        fields = ["title", "headings", "body"]
        self._client.patch("/indexes/pages/settings", json={"searchableAttributes": fields})
        documents = [
            {"id": number, **{name: getattr(page, name) for name in ("url", *fields)}}
            for number, page in enumerate(self._pages)
        ]
        for start in range(0, len(documents), 4000):
            batch = documents[start : start + 4000]
            self._client.post("/indexes/pages/documents", json=batch).raise_for_status()
        waiting = "/tasks?statuses=enqueued,processing"
        eventually(lambda: not self._client.get(waiting).json()["results"], seconds=900)
        held = self._client.get("/indexes/pages/stats").json()["numberOfDocuments"]
        assert held == len(documents)
