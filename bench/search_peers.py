"""The search libraries that we are measured against, each set up to do the same work."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tantivy
import whoosh.index
from whoosh import analysis, fields, qparser

from goalindex import Page
from goalindex.snippets import SNIPPET_BYTES
from goaltext.urls import host_and_path

_SITES = {"sites": {"terms": {"field": "host", "size": 1000}}}


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


class Tantivy:
    """One segment, stemming, and titles and URLs kept in a list, which beats its own store."""

    def __init__(self, folder: Path, pages: Iterable[Page]) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("host", fast=True, tokenizer_name="raw", index_option="basic")
        schema.add_text_field("title", tokenizer_name="en_stem")
        schema.add_text_field("body", stored=True, tokenizer_name="en_stem")
        self._schema = schema.build()
        self._index = tantivy.Index(self._schema, str(emptied(folder)))
        writer = self._index.writer(heap_size=2_000_000_000, num_threads=1)
        self._labels = []
        for page in pages:
            host, _ = host_and_path(page.url)
            writer.add_document(tantivy.Document(host=host, title=page.title, body=page.body))
            self._labels.append((page.url, page.title))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()
        assert self._searcher.num_segments == 1

    def search(
        self,
        text: str,
        snippets: bool = True,
        sites: bool = True,
        all_words: bool = True,
        **more: Any,
    ) -> tuple[int, list[Any], Any]:
        query = self._index.parse_query(text, ["title", "body"], conjunction_by_default=all_words)
        found: Any = self._searcher.search(query, 10, count=True, **more)
        hits = [self._labels[address.doc] for _, address in found.hits]
        if snippets and hits:
            marker = tantivy.SnippetGenerator.create(self._searcher, query, self._schema, "body")
            marker.set_max_num_chars(SNIPPET_BYTES)
            pages = (self._searcher.doc(address) for _, address in found.hits)
            hits = [
                (*hit, marker.snippet_from_doc(page).to_html())
                for hit, page in zip(hits, pages, strict=True)
            ]
        return found.count, hits, sites and self._searcher.aggregate(query, _SITES)


class StockWhoosh:
    """Whoosh as its manual sets it up, with stemming and a roomy writer."""

    def __init__(self, folder: Path, pages: Iterable[Page] | None = None) -> None:
        """Without `pages`, it opens what was built before."""
        if pages is not None:
            text = fields.TEXT(analysis.StemmingAnalyzer(cachesize=-1), stored=True)
            schema = fields.Schema(url=fields.ID(stored=True, unique=True), title=text, body=text)
            with whoosh.index.create_in(emptied(folder), schema).writer(limitmb=512) as writer:
                for page in pages:
                    writer.add_document(url=page.url, title=page.title, body=page.body)
        index = whoosh.index.open_dir(folder)
        self._searcher = index.searcher()
        self._parser = qparser.MultifieldParser(["title", "body"], index.schema)

    def search(self, text: str) -> tuple[int, list[Any]]:
        found = self._searcher.search(self._parser.parse(text), limit=10)
        return len(found), [
            (hit["url"], hit["title"], hit.highlights("body", top=1)) for hit in found
        ]
