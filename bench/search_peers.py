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
    """One segment, with stemming.

    Without `snippets` it stores no bodies, so that reading a hit's URL and title is quick.
    """

    def __init__(self, folder: Path, pages: Iterable[Page], snippets: bool = True) -> None:
        schema = tantivy.SchemaBuilder()
        schema.add_bytes_field("url", stored=True, indexed=False)
        schema.add_text_field("host", fast=True, tokenizer_name="raw", index_option="basic")
        schema.add_text_field("title", stored=True, tokenizer_name="en_stem")
        schema.add_text_field("body", stored=snippets, tokenizer_name="en_stem")
        self._schema, self._snippets = schema.build(), snippets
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
