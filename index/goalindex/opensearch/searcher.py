"""Retrieval from the cluster."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goalindex import keyphrases
from goalindex.analysis import Analyzer
from goalindex.opensearch import mapping
from goalindex.opensearch.cluster import Cluster
from goalindex.opensearch.mapping import PAGE_FIELDS, Json, document_id, to_page
from goalindex.opensearch.passages import passages
from goalindex.pages import Page
from goalindex.query import Phrase, Plan
from goalindex.spelling import MIN_LETTERS
from goalstore.arrays import Array
from goaltext import Scope

RESULT_WINDOW = 10_000

_PAGES_FOR_PHRASES = 40
_SITES = {field: {"terms": {"field": field, "size": 10_000}} for field in ("host", "top_folder")}


@dataclass
class Candidates:
    searcher: "Searcher"
    urls: list[str]
    total: int
    sites: Mapping[str, int]
    scores: Array
    wanted: Mapping[str, int]

    def describe(
        self, places: list[int], marked: list[Phrase] | None
    ) -> Iterable[tuple[str, str, str]]:
        urls = [self.urls[place] for place in places]
        fields = ["url", "title"] if marked is None else ["url", "title", "body"]
        answer = self.searcher.ask(query=_at(*urls), size=len(urls), _source=fields)
        found = {source["url"]: source for source in _sources(answer)}
        sources = [found.get(url, {}) for url in urls]  # it may have been removed just now
        quoted = [""] * len(urls)
        if marked is not None:
            quoted = passages([s.get("body", "") for s in sources], marked, self.searcher.analyzer)
        return zip(urls, [source.get("title", "") for source in sources], quoted, strict=True)


class Searcher:
    def __init__(
        self, cluster: Cluster, alias: str, analyzer: Analyzer, boilerplate: Collection[str]
    ) -> None:
        self._cluster, self._alias, self._boilerplate = cluster, alias, boilerplate
        self.analyzer, self.max_depth = analyzer, RESULT_WINDOW

    def retrieve(self, plan: Plan, depth: int, wanted: Collection[str]) -> Candidates:
        ranked = {"query": mapping.matching(plan), "sort": ["_score", "url"], "_source": False}
        answer = self.ask(**ranked, size=depth, track_total_hits=True, aggs=_SITES)
        scores = {hit["sort"][1]: hit["_score"] for hit in answer["hits"]["hits"]}
        if others := [url for url in wanted if url not in scores and len(scores) < _total(answer)]:
            further = self.ask(**ranked, post_filter=_at(*others), size=len(others))
            scores |= {hit["sort"][1]: hit["_score"] for hit in further["hits"]["hits"]}
        places = {url: place for place, url in enumerate(scores) if url in wanted}
        total, sites = _total(answer), self._tally(answer)
        return Candidates(self, list(scores), total, sites, np.array([*scores.values()]), places)

    def has_match(self, plan: Plan, url: str | None) -> bool:
        return self._exists(mapping.matching(plan), *([] if url is None else [_at(url)]))

    def count(self) -> int:
        return _total(self.ask(size=0, track_total_hits=True))

    def get(self, url: str) -> Page | None:
        return next(map(to_page, _sources(self.ask(query=_at(url), _source=PAGE_FIELDS))), None)

    def title(self, url: str) -> str | None:
        found = _sources(self.ask(query=_at(url), _source=["title"]))
        return next((page["title"] for page in found), None)

    def pages_with(self, token: str) -> int:
        holding = {"match_phrase": {"text_terms": self.analyzer.term(token)}}
        return _total(self.ask(query=holding, size=0))

    def similar_words(self, word: str, edits: int) -> Mapping[str, int]:
        # To the server an accent is an edit too, so we ask for the most that it allows.
        like = {"field": "words", "max_edits": 2, "size": 50, "suggest_mode": "always"}
        like |= {"prefix_length": 0, "min_word_length": MIN_LETTERS, "accuracy": 0.3}
        suggest = {"like": {"text": word, "term": like}}
        answer = self.ask(query={"term": {"words": word}}, size=0, suggest=suggest)
        entries = answer.get("suggest", {}).get("like", ())
        counts = {one["text"]: one["freq"] for entry in entries for one in entry["options"]}
        return counts | {word: _total(answer)} if _total(answer) else counts

    def keyphrases_holding(self, terms: Sequence[str], scope: Scope) -> list[tuple[str, str]]:
        found = self._phrases(mapping.with_keyphrase_holding(terms, scope))
        return [(text, url) for text, url in found if set(terms) <= set(self.analyzer.terms(text))]

    def keyphrases_starting(self, key: str, scope: Scope) -> list[str]:
        found = self._phrases(mapping.with_keyphrase_starting(key, scope))
        texts = [text for text, _ in found if key in keyphrases.key(text)]
        return sorted(texts, key=lambda text: not keyphrases.key(text).startswith(key))

    def _phrases(self, query: Json) -> list[tuple[str, str]]:
        """Every phrase on the best pages for `query`, best first, with its URL."""
        order = ["_score", {"phrase_score": "desc"}, "url"]
        answer = self.ask(
            query=query, size=_PAGES_FOR_PHRASES, sort=order, _source=["url", "phrases"]
        )
        found = [
            (-score, text, page["url"])
            for page in _sources(answer)
            for text, score in page["phrases"]
        ]
        return [(text, url) for _, text, url in sorted(found) if text not in self._boilerplate]

    def _tally(self, answer: Json) -> dict[str, int]:
        hosts = _counts(answer, "host")
        elsewhere = {"bool": {"must_not": {"terms": {"host": [*hosts]}}}}
        if len(hosts) == 1 and not self._exists(elsewhere):
            return _counts(answer, "top_folder")
        return hosts

    def _exists(self, *clauses: Json) -> bool:
        query = {"bool": {"filter": clauses}}
        return _total(self.ask(query=query, size=0, terminate_after=1)) > 0

    def ask(self, **body: Any) -> Json:
        with self._cluster.client() as client:
            # A missing shard must be an error, and not a smaller total.
            answer: Json = client.search(
                index=self._alias,
                body=body,
                ignore_unavailable=True,
                allow_partial_search_results=False,
            )
        return answer


def _at(*urls: str) -> Json:
    return {"ids": {"values": [document_id(url) for url in urls]}}


def _total(answer: Json) -> int:
    return int(answer["hits"]["total"]["value"])


def _sources(answer: Json) -> Iterator[Json]:
    return (hit["_source"] for hit in answer["hits"]["hits"])


def _counts(answer: Json, field: str) -> dict[str, int]:
    buckets = answer["aggregations"][field]["buckets"] if _total(answer) else ()
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}
