"""The index on OpenSearch: filling the index behind our alias, and swapping it for a new one."""

import logging
import re
import secrets
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from time import monotonic
from typing import NamedTuple

import msgspec
from opensearchpy import helpers

from goalindex.analysis import Analyzer, analyzer_for
from goalindex.extraction import extract_keyphrases
from goalindex.index import SearchIndex
from goalindex.opensearch.cluster import WRITE_SECONDS, Cluster
from goalindex.opensearch.mapping import (
    FORMAT,
    MAPPINGS,
    PAGE_FIELDS,
    Json,
    document_id,
    to_document,
    to_page,
)
from goalindex.opensearch.searcher import RESULT_WINDOW, Searcher
from goalindex.opensearch.streams import stored_streams
from goalindex.pages import Page, stored_url, tidy
from goalindex.settings import IndexSettings
from goalindex.tokens import read_stream
from goaltext import StorageError
from goaltext.errors import other_format

_BATCH_PAGES = 1_000
_MAX_BOILERPLATE = 2_000
_META_SECONDS = 1.0

logger = logging.getLogger("goalindex")


class Meta(NamedTuple):
    name: str | None
    """Of the index behind the alias, if there is one yet."""
    analyzer: Analyzer
    boilerplate: frozenset[str] = frozenset()
    format: int = FORMAT


class OpenSearchIndex(SearchIndex):
    """An index on the cluster at `url`. It connects when used, and again after an outage."""

    def __init__(self, url: str, settings: IndexSettings | None = None) -> None:
        self._settings = settings or IndexSettings()
        super().__init__(self._settings.language)
        self._cluster, self._alias = Cluster(url, self._settings), self._settings.index_name
        self._meta, self._meta_expires = Meta(None, self._analyzer), 0.0
        self._latest: tuple[Meta, Searcher] | None = None
        self._upgrading = threading.Lock()

    def add(self, pages: Iterable[Page]) -> int:
        # OpenSearch cannot roll back, so nothing is sent until every page has been read.
        with tempfile.TemporaryFile() as spool:
            urls = set()
            for page in map(tidy, pages):
                spool.write(msgspec.json.encode(page) + b"\n")
                urls.add(page.url)
            spool.seek(0)
            if self._current(fresh=True).name is None:
                self._create(f"{self._alias}-first", self._analyzer, {self._alias: {}})
            spooled = (msgspec.json.decode(line, type=Page) for line in spool)
            self._fill(self._alias, self._current(fresh=True), spooled)
        self._current(fresh=True)
        return len(urls)

    def remove(self, urls: Iterable[str]) -> int:
        if self._current(fresh=True).name is None:
            return 0
        ids = {document_id(stored_url(url)) for url in urls}
        removed = self._send(self._alias, ({"_op_type": "delete", "_id": id} for id in ids))
        self._current(fresh=True)  # for a new `version`
        return removed

    def pages(self) -> Iterator[Page]:
        self._current()
        found = self._scroll(self._alias)
        # The scroll's moment is that of its first request, so make that now.
        return chain(list(islice(found, 1)), found)

    def reindex(self) -> int:
        if old := self._current(fresh=True).name:
            self._rebuild(old, self._analyzer)
        return 0

    def _searcher(self) -> Searcher:
        meta, latest = self._current(), self._latest
        if latest is None or latest[0] is not meta:
            searcher = Searcher(self._cluster, self._alias, meta.analyzer, meta.boilerplate)
            self._latest = latest = meta, searcher
        return latest[1]

    def _check(self) -> None:
        self._current(fresh=True)
        self.count()

    def _current(self, fresh: bool = False) -> Meta:
        if fresh or monotonic() >= self._meta_expires:
            meta = self._read_meta()
            self._meta = self._upgraded(meta) if meta.format < FORMAT else meta
            self._meta_expires = monotonic() + _META_SECONDS
        return self._meta

    def _upgraded(self, old: Meta) -> Meta:
        """Several nodes may try at once. The first swap wins, and the others' copies go."""
        with self._upgrading:
            if self._read_meta().name == old.name:
                logger.warning("Upgrading the index on OpenSearch to format %s.", FORMAT)
                try:
                    self._rebuild(str(old.name), old.analyzer)
                except StorageError:
                    if self._read_meta().name == old.name:
                        raise
        return self._read_meta()

    def _rebuild(self, old: str, analyzer: Analyzer) -> None:
        new = f"{self._alias}-{secrets.token_hex(4)}"
        # A change made to the old index from here on would be lost, so it must be refused.
        self._block_writes(old, True)
        try:
            self._create(new, analyzer, {})
            self._fill(new, Meta(new, analyzer), self._scroll(old))
            swap = [{"add": {"index": new, "alias": self._alias}}, {"remove_index": {"index": old}}]
            with self._cluster.client() as client:
                client.indices.update_aliases(body={"actions": swap}, request_timeout=WRITE_SECONDS)
        finally:
            with suppress(StorageError), self._cluster.client() as client:
                if self._read_meta().name != new:
                    client.indices.delete(index=new, ignore_unavailable=True)
                    self._block_writes(old, False)
        self._meta_expires = 0.0
        self._delete_abandoned()

    def _delete_abandoned(self) -> None:
        """The copies that killed rebuilds left, and those that can no longer be swapped in."""
        live, copy = self._read_meta().name, re.compile(f"{re.escape(self._alias)}-[0-9a-f]{{8}}")
        with suppress(StorageError), self._cluster.client() as client:
            for name, found in client.indices.get_alias(index=f"{self._alias}-*").items():
                if name != live and copy.fullmatch(name) and not found["aliases"]:
                    client.indices.delete(index=name, ignore_unavailable=True)

    def _read_meta(self) -> Meta:
        with self._cluster.client() as client:
            mappings = client.indices.get_mapping(index=self._alias, ignore_unavailable=True)
        for name, found in mappings.items():
            meta, place = found["mappings"].get("_meta", {}), f"{self._cluster.address}/{name}"
            if meta.get("format", 0) > FORMAT:
                raise StorageError(other_format(f"The index at {place}", meta["format"], FORMAT))
            if "boilerplate" not in meta:
                raise StorageError(f"The index at {place} is not ours. Set another index_name.")
            return Meta(
                name, analyzer_for(meta["language"]), frozenset(meta["boilerplate"]), meta["format"]
            )
        return Meta(None, self._analyzer)

    def _create(self, name: str, analyzer: Analyzer, aliases: Json) -> None:
        settings = {
            "number_of_shards": self._settings.index_shards,
            "number_of_replicas": self._settings.index_replicas,
            "max_result_window": RESULT_WINDOW,
        }
        mappings = MAPPINGS | {"_meta": _stored_meta(analyzer, ())}
        body = {"settings": settings, "mappings": mappings, "aliases": aliases}
        try:
            with self._cluster.client() as client:
                client.indices.create(index=name, body=body, request_timeout=WRITE_SECONDS)
        except StorageError:
            if self._read_meta().name != name:  # or else another node made it just now
                raise

    def _fill(self, target: str, meta: Meta, pages: Iterable[Page]) -> None:
        boilerplate = set(meta.boilerplate)
        self._send(target, _documents(iter(pages), meta.analyzer, boilerplate))
        if boilerplate != meta.boilerplate:
            body = {"_meta": _stored_meta(meta.analyzer, boilerplate)}
            with self._cluster.client() as client:
                client.indices.put_mapping(index=target, body=body, request_timeout=WRITE_SECONDS)

    def _send(self, target: str, actions: Iterable[Json]) -> int:
        """Apply `actions`, checking the answer to each, and say how many took effect."""
        with self._cluster.client() as client:
            answers = helpers.streaming_bulk(
                client,
                actions,
                index=target,
                require_alias=target == self._alias,
                max_chunk_bytes=10_000_000,
                max_retries=5,
                raise_on_error=False,
                request_timeout=WRITE_SECONDS,
            )
            done, refused = 0, []
            for succeeded, answer in answers:
                done += succeeded
                if any("error" in item for item in answer.values()):
                    refused.append(answer)
            client.indices.refresh(index=target, request_timeout=WRITE_SECONDS)
            if refused:
                raise helpers.BulkIndexError("Some changes were refused.", refused)
        return done

    def _scroll(self, name: str) -> Iterator[Page]:
        with self._cluster.client() as client:
            found = helpers.scan(
                client,
                {"_source": PAGE_FIELDS},
                index=name,
                size=200,
                ignore_unavailable=True,
                request_timeout=WRITE_SECONDS,
            )
            yield from (to_page(hit["_source"]) for hit in found)

    def _block_writes(self, name: str, blocked: bool) -> None:
        with self._cluster.client() as client:
            client.indices.put_settings(index=name, body={"blocks.write": blocked})
            client.indices.refresh(index=name, request_timeout=WRITE_SECONDS)


def _documents(pages: Iterator[Page], analyzer: Analyzer, boilerplate: set[str]) -> Iterator[Json]:
    """Bulk actions for `pages`. What is found to be boilerplate is added to `boilerplate`."""
    while batch := list(islice(pages, _BATCH_PAGES)):
        extracted = extract_keyphrases(batch, analyzer)
        boilerplate.update(extracted.boilerplate[: max(_MAX_BOILERPLATE - len(boilerplate), 0)])
        phrases = defaultdict(list)
        for phrase in extracted.phrases:
            phrases[phrase.page].append(phrase)
        streams = stored_streams(read_stream(batch, analyzer))
        for number, (page, stream) in enumerate(zip(batch, streams, strict=True)):
            yield {
                "_id": document_id(page.url),
                "_source": to_document(page, phrases[number], analyzer) | stream,
            }


def _stored_meta(analyzer: Analyzer, boilerplate: Iterable[str]) -> Json:
    return {"format": FORMAT, "language": analyzer.language, "boilerplate": sorted(boilerplate)}
