"""Retrieval from the cluster."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from goalindex import keyphrases
from goalindex.analysis import Analyzer
from goalindex.backend import OTHER_LANGUAGE_POINTS, Counts, Order, Shown, factor
from goalindex.occurrences import StreamPositions
from goalindex.opensearch import mapping
from goalindex.opensearch.cluster import Cluster
from goalindex.opensearch.mapping import PAGE_FIELDS, Json, document_id, to_page
from goalindex.opensearch.streams import NO_BODY, body_of, source_of
from goalindex.pages import FIELDS, Page
from goalindex.query import Phrase, Plan, WordCache, single
from goalindex.ranking import idf
from goalindex.spelling import MAX_LETTERS, MIN_LETTERS
from goalindex.titles import LEAST_REPEATS, SiteNames
from goalstore.arrays import Array
from goaltext import Scope
from goaltext.urls import FOLDER_PAGE

RESULT_WINDOW = 10_000

_PAGES_FOR_PHRASES = 40
_HOSTS, _FOLDERS = ({"field": field, "size": 10_000} for field in ("host", "top_folder"))
_OVERVIEW = {
    "host": {"terms": _HOSTS},
    "within folders": {
        "filter": {"bool": {"must_not": {"regexp": {"url": FOLDER_PAGE}}}},
        "aggs": {"section": {"terms": _FOLDERS}},
    },
    "language": {"terms": {"field": "language", "size": 1000}},
    "affixes": {"terms": {"field": "affixes", "size": 10_000, "min_doc_count": LEAST_REPEATS}},
}


@dataclass
class Candidates:
    searcher: "Searcher"
    _urls: list[str]
    counts: Counts
    scores: Array
    points: Array | None
    wanted: Mapping[str, int]

    def sources(
        self, places: Array, phrases: Sequence[Phrase]
    ) -> tuple[Array, list[StreamPositions]]:
        bounds, sources = np.zeros((len(places), len(FIELDS) + 1), np.uint32), []
        for at, hit in enumerate(self._fetch(places, "stream", False)):
            if hit:
                bounds[at], source = source_of(at, hit["fields"]["stream"][0], phrases)
                sources.append(source)
        return bounds, sources

    def urls(self, places: Array) -> list[str]:
        return [self._urls[place] for place in places]

    def shown(self, places: Array, focuses: Sequence[int]) -> list[Shown]:
        hits = self._fetch(places, "offsets", ["title", "body", "sections", "type", "date"])
        return [*map(_shown, self.urls(places), hits, focuses)]

    def _fetch(self, places: Array, stored: str, source: object) -> list[Json | None]:
        """None for a page that has been removed just now."""
        urls = self.urls(places)
        answer = self.searcher.ask(
            query=_at(*urls), size=len(urls), stored_fields=[stored], _source=source
        )
        found = {hit["_id"]: hit for hit in answer["hits"]["hits"]}
        return [found.get(document_id(url)) for url in urls]


class Searcher:
    def __init__(
        self, cluster: Cluster, alias: str, analyzer: Analyzer, boilerplate: Collection[str]
    ) -> None:
        self._cluster, self._alias, self._boilerplate = cluster, alias, boilerplate
        self.analyzer, self.max_depth = analyzer, RESULT_WINDOW
        self.cache = WordCache(self)
        overview = self.ask(size=0, aggs=_OVERVIEW)
        hosts = _counts(overview, "host")
        self.site_names = SiteNames(_counts(overview, "affixes"), hosts)
        self._sites: Json = {"host": {"terms": _HOSTS}}
        if len(hosts) == 1:
            sections = overview["aggregations"]["within folders"]["section"]["buckets"]
            self._sites["section"] = {"terms": _FOLDERS | {"include": [s["key"] for s in sections]}}
        self.page_languages = set(_counts(overview, "language"))
        self.languages = tuple(sorted(filter(analyzer.is_foreign, self.page_languages)))

    def retrieve(self, plan: Plan, order: Order) -> Candidates:
        ranked = mapping.ranked(plan, order)
        aggs = self._sites | mapping.counted(plan, order)
        answer = self.ask(**ranked, size=order.depth, track_total_hits=True, aggs=aggs)
        hits = {hit["sort"][-1]: hit for hit in answer["hits"]["hits"]}
        if others := [
            url for url in order.wanted if url not in hits and len(hits) < _total(answer)
        ]:
            further = self.ask(**ranked, post_filter=_at(*others), size=len(others))
            hits |= {hit["sort"][-1]: hit for hit in further["hits"]["hits"]}
        points = np.array([order.tuning.points(url) for url in hits], np.float32)
        is_foreign = ["other language" in hit.get("matched_queries", ()) for hit in hits.values()]
        points += np.multiply(is_foreign, OTHER_LANGUAGE_POINTS)
        scores = [hit["sort"][-2] for hit in hits.values()] / factor(points)
        places = {url: place for place, url in enumerate(hits) if url in order.wanted}
        counts = self._counted(answer, len(plan.words))
        return Candidates(self, list(hits), counts, scores, points, places)

    def has_match(self, plan: Plan, url: str | None) -> bool:
        return self._exists(mapping.matching(plan), *([] if url is None else [_at(url)]))

    def count(self) -> int:
        return _total(self.ask(size=0, track_total_hits=True))

    def get(self, url: str) -> Page | None:
        return next(map(to_page, _sources(self.ask(query=_at(url), _source=PAGE_FIELDS))), None)

    def title(self, url: str) -> str | None:
        found = _sources(self.ask(query=_at(url), _source=["title"]))
        return next((page["title"] for page in found), None)

    def pages_with(self, term: str) -> int:
        return _total(self.ask(query=mapping.anywhere(single(term)), size=0))

    def adds_to(self, variant: str, term: str) -> bool:
        return True  # to search for it costs less than to ask

    def has_word(self, word: str) -> bool:
        return self._exists({"prefix": {"plain_words": f"{word} "}})

    def words_starting(self, prefix: str, limit: int) -> list[str]:
        return self._words(f"{_escaped(prefix)}.*", limit)

    def words_ending(self, suffix: str, limit: int) -> list[str]:
        return self._words(f".*{_escaped(suffix)} .*", limit)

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

    def _words(self, pattern: str, limit: int) -> list[str]:
        aggs = {"words": {"terms": {"field": "plain_words", "include": pattern, "size": limit}}}
        answer = self.ask(query={"regexp": {"plain_words": pattern}}, size=0, aggs=aggs)
        return [key.rpartition(" ")[2] for key in _counts(answer, "words")]

    def _counted(self, answer: Json, words: int) -> Counts:
        if "aggregations" not in answer:  # there is no index yet
            return Counts(0, 0, {}, [0] * words, [1] * words, {})
        index, full = answer["aggregations"]["index"], answer["aggregations"]["full"]["doc_count"]
        holders = [index[str(number)]["doc_count"] for number in range(words)]
        idfs = [idf(count, index["doc_count"]) for count in holders]
        facets = _counts(answer, "facets") | _counts(answer, "since")
        return Counts(_total(answer), full, self._tally(answer), holders, idfs, facets)

    def _tally(self, answer: Json) -> dict[str, int]:
        hosts = _counts(answer, "host")
        is_one_host = "section" in self._sites and hosts.keys() <= self.site_names.host_sizes.keys()
        return _counts(answer, "section") if is_one_host else hosts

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


def _shown(url: str, hit: Json | None, focus: int) -> Shown:
    if hit is None:
        return Shown(url, "", None, NO_BODY)
    page = hit["_source"]
    body, starts = body_of(page["body"], hit["fields"]["offsets"][0])
    at = starts.searchsorted(focus, "right") - 1
    heading, fragment, _ = page["sections"][at] if at >= 0 and starts[at] else ("", "", 0)
    section, day = (heading, fragment) if fragment else None, page.get("date")
    return Shown(
        url, page["title"], section, body, page.get("type", ""), day and date.fromisoformat(day)
    )


def _escaped(text: str) -> str:
    """For Lucene's regular expressions."""
    return re.sub(r"\W", r"\\\g<0>", text[:MAX_LETTERS])


def _at(*urls: str) -> Json:
    return {"ids": {"values": [document_id(url) for url in urls]}}


def _total(answer: Json) -> int:
    return int(answer["hits"]["total"]["value"])


def _sources(answer: Json) -> Iterator[Json]:
    return (hit["_source"] for hit in answer["hits"]["hits"])


def _counts(answer: Json, field: str) -> dict[str, int]:
    buckets = answer.get("aggregations", {}).get(field, {}).get("buckets", ())
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}
