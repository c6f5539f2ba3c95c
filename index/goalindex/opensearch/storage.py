"""The OpenSearch index behind our alias: making it, filling it, and swapping it for a new one."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from time import monotonic
from typing import NamedTuple

from opensearchpy import helpers

from goalindex.analysis import Analyzer, analyzer_for
from goalindex.model import Page
from goalindex.opensearch.cluster import WRITE_SECONDS, Cluster
from goalindex.opensearch.documents import (
    FORMAT,
    MAPPINGS,
    PAGE_FIELDS,
    Json,
    document_id,
    to_document,
    to_page,
)
from goalindex.phrases.picking import pick_phrases
from goalindex.problems import future_format
from goalindex.settings import IndexSettings
from goaltext import StorageError

RESULT_WINDOW = 10_000

_BATCH_PAGES = 2_000
_MAX_BOILERPLATE = 2_000
_FACTS_SECONDS = 1.0


class Facts(NamedTuple):
    name: str | None
    """Of the index behind the alias, if there is one yet."""
    analyzer: Analyzer
    boilerplate: frozenset[str] = frozenset()


class Storage:
    def __init__(self, cluster: Cluster, settings: IndexSettings) -> None:
        self._cluster, self._settings, self._alias = cluster, settings, settings.index_name
        self._facts = Facts(None, analyzer_for(settings.language))
        self._facts_expire = 0.0

    def facts(self, fresh: bool = False) -> Facts:
        if fresh or monotonic() >= self._facts_expire:
            self._facts = self._read_facts()
            self._facts_expire = monotonic() + _FACTS_SECONDS
        return self._facts

    def add(self, pages: Iterable[Page]) -> None:
        if self.facts(fresh=True).name is None:
            self._create(f"{self._alias}-first", {self._alias: {}})
        self._fill(self._alias, self.facts(fresh=True), pages)
        self.facts(fresh=True)

    def remove(self, urls: Iterable[str]) -> int:
        if self.facts(fresh=True).name is None:
            return 0
        deletions = ({"_op_type": "delete", "_id": document_id(url)} for url in urls)
        return self._send(self._alias, deletions)

    def pages(self) -> Iterator[Page]:
        found = self._scroll()
        # The scroll's moment is that of its first request, so make that now.
        return chain(list(islice(found, 1)), found)

    def rebuild(self) -> None:
        if (old := self.facts(fresh=True).name) is None:
            return
        new = f"{self._alias}-{secrets.token_hex(4)}"
        # A change made to the old index from here on would be lost, so it must be refused.
        self._block_writes(old, True)
        try:
            self._create(new, {})
            self._fill(new, Facts(new, analyzer_for(self._settings.language)), self.pages())
            swap = [{"add": {"index": new, "alias": self._alias}}, {"remove_index": {"index": old}}]
            with self._cluster.client() as client:
                client.indices.update_aliases(body={"actions": swap}, request_timeout=WRITE_SECONDS)
        finally:
            with suppress(StorageError), self._cluster.client() as client:
                if self.facts(fresh=True).name != new:
                    client.indices.delete(index=new, ignore_unavailable=True)
                    self._block_writes(old, False)

    def _read_facts(self) -> Facts:
        with self._cluster.client() as client:
            mappings = client.indices.get_mapping(index=self._alias, ignore_unavailable=True)
        for name, found in mappings.items():
            meta, place = found["mappings"].get("_meta", {}), f"{self._cluster.address}/{name}"
            if meta.get("format", 0) > FORMAT:
                raise future_format(place, meta["format"], FORMAT)
            if "boilerplate" not in meta:
                raise StorageError(f"The index at {place} is not ours. Set another index_name.")
            return Facts(name, analyzer_for(meta["language"]), frozenset(meta["boilerplate"]))
        return Facts(None, analyzer_for(self._settings.language))

    def _create(self, name: str, aliases: Json) -> None:
        settings = {
            "number_of_shards": self._settings.index_shards,
            "number_of_replicas": self._settings.index_replicas,
            "max_result_window": RESULT_WINDOW,
        }
        mappings = MAPPINGS | {"_meta": _meta(analyzer_for(self._settings.language), ())}
        body = {"settings": settings, "mappings": mappings, "aliases": aliases}
        try:
            with self._cluster.client() as client:
                client.indices.create(index=name, body=body, request_timeout=WRITE_SECONDS)
        except StorageError:
            if self.facts(fresh=True).name != name:  # or else another node made it just now
                raise

    def _fill(self, target: str, facts: Facts, pages: Iterable[Page]) -> None:
        boilerplate = set(facts.boilerplate)
        self._send(target, _documents(iter(pages), facts.analyzer, boilerplate))
        if boilerplate != facts.boilerplate:
            meta = {"_meta": _meta(facts.analyzer, boilerplate)}
            with self._cluster.client() as client:
                client.indices.put_mapping(index=target, body=meta, request_timeout=WRITE_SECONDS)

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

    def _scroll(self) -> Iterator[Page]:
        with self._cluster.client() as client:
            found = helpers.scan(
                client,
                {"_source": PAGE_FIELDS},
                index=self._alias,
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
        picked = pick_phrases(batch, analyzer)
        boilerplate.update(picked.boilerplate[: max(_MAX_BOILERPLATE - len(boilerplate), 0)])
        phrases = defaultdict(list)
        for phrase in picked.phrases:
            phrases[phrase.page].append(phrase)
        for number, page in enumerate(batch):
            yield {
                "_id": document_id(page.url),
                "_source": to_document(page, phrases[number], analyzer),
            }


def _meta(analyzer: Analyzer, boilerplate: Iterable[str]) -> Json:
    return {"format": FORMAT, "language": analyzer.language, "boilerplate": sorted(boilerplate)}
