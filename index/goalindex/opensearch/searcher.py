"""The questions that we put to the cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from goalindex.analysis import Analyzer
from goalindex.model import Found, Hit, Page
from goalindex.opensearch import queries
from goalindex.opensearch.cluster import Cluster
from goalindex.opensearch.documents import PAGE_FIELDS, Json, document_id, to_page
from goalindex.opensearch.passages import passages
from goalindex.opensearch.storage import RESULT_WINDOW, Facts
from goalindex.pages import stored_url
from goalindex.paging import nearest_page
from goalindex.phrases import offers
from goalindex.plan import Plan, exact_plan, partial_plan
from goalindex.spelling import MIN_LETTERS
from goaltext import Query, Scope

_PAGES_FOR_PHRASES = 40
_PLACES = {field: {"terms": {"field": field, "size": 10_000}} for field in ("host", "section")}


class Searcher:
    def __init__(self, cluster: Cluster, alias: str, facts: Facts) -> None:
        self._cluster, self._alias, self._boilerplate = cluster, alias, facts.boilerplate
        self.analyzer: Analyzer = facts.analyzer

    def search(self, query: Query, page: int, per_page: int, with_snippets: bool) -> Found:
        reach = max(RESULT_WINDOW - RESULT_WINDOW % max(per_page, 1), 1)
        asked, _ = nearest_page(page, reach, per_page)
        plan, partial = exact_plan(query, self.analyzer), False
        answer = self._ranked(plan, asked, per_page, with_snippets)
        if not _total(answer) and (looser := partial_plan(query, self.analyzer)):
            plan, answer = looser, self._ranked(looser, asked, per_page, with_snippets)
            partial = _total(answer) > 0
        page, last_page = nearest_page(asked, min(_total(answer), reach), per_page)
        if page != asked:
            answer = self._ranked(plan, page, per_page, with_snippets)
        hits = self._hits(answer, plan, with_snippets)
        return Found(_total(answer), hits, partial, self._tally(answer), page, last_page)

    def sites(self, query: Query) -> Mapping[str, int]:
        matching = queries.matching(exact_plan(query, self.analyzer))
        return self._tally(self._ask(query=matching, size=0, aggs=_PLACES))

    def has_hits(self, query: Query, url: str | None) -> bool:
        clauses = [queries.matching(exact_plan(query, self.analyzer))]
        return self._exists(*clauses, *([] if url is None else [_at(url)]))

    def count(self) -> int:
        return _total(self._ask(size=0, track_total_hits=True))

    def get(self, url: str) -> Page | None:
        return next(map(to_page, _sources(self._ask(query=_at(url), _source=PAGE_FIELDS))), None)

    def title(self, url: str) -> str | None:
        found = _sources(self._ask(query=_at(url), _source=["title"]))
        return next((page["title"] for page in found), None)

    def pages_with(self, token: str) -> int:
        holding = {"match_phrase": {"text_terms": self.analyzer.term(token)}}
        return _total(self._ask(query=holding, size=0))

    def like_words(self, word: str, edits: int) -> Mapping[str, int]:
        # To the server an accent is an edit too, so we ask for the most that it allows.
        like = {"field": "words", "max_edits": 2, "size": 50, "suggest_mode": "always"}
        like |= {"prefix_length": 0, "min_word_length": MIN_LETTERS, "accuracy": 0.3}
        suggest = {"like": {"text": word, "term": like}}
        answer = self._ask(query={"term": {"words": word}}, size=0, suggest=suggest)
        entries = answer.get("suggest", {}).get("like", ())
        counts = {one["text"]: one["freq"] for entry in entries for one in entry["options"]}
        return counts | {word: _total(answer)} if _total(answer) else counts

    def phrases_holding(self, terms: Sequence[str], scope: Scope) -> list[tuple[str, str]]:
        found = self._phrases(queries.with_phrase_holding(terms, scope))
        return [(text, url) for text, url in found if set(terms) <= set(self.analyzer.terms(text))]

    def phrases_starting(self, key: str, scope: Scope) -> list[str]:
        found = self._phrases(queries.with_phrase_starting(key, scope))
        texts = [text for text, _ in found if key in offers.key(text)]
        return sorted(texts, key=lambda text: not offers.key(text).startswith(key))

    def _phrases(self, query: Json) -> list[tuple[str, str]]:
        """Every phrase on the best pages for `query`, best first, with its URL."""
        order = ["_score", {"worth": "desc"}, "url"]
        answer = self._ask(
            query=query, size=_PAGES_FOR_PHRASES, sort=order, _source=["url", "phrases"]
        )
        found = [
            (-worth, text, page["url"])
            for page in _sources(answer)
            for text, worth in page["phrases"]
        ]
        return [(text, url) for _, text, url in sorted(found) if text not in self._boilerplate]

    def _ranked(self, plan: Plan, page: int, per_page: int, with_snippets: bool) -> Json:
        return self._ask(
            query=queries.matching(plan),
            sort=["_score", "url"],
            size=min(per_page, RESULT_WINDOW),
            track_total_hits=True,
            aggs=_PLACES,
            _source=["url", "title", "body"] if with_snippets else ["url", "title"],
            **{"from": (page - 1) * per_page},
        )

    def _hits(self, answer: Json, plan: Plan, with_snippets: bool) -> list[Hit]:
        pages = list(_sources(answer))
        quoted = [""] * len(pages)
        if with_snippets:
            quoted = passages([page["body"] for page in pages], plan, self.analyzer)
        return [
            Hit(page["url"], page["title"], snippet, hit["_score"])
            for page, snippet, hit in zip(pages, quoted, answer["hits"]["hits"], strict=True)
        ]

    def _tally(self, answer: Json) -> dict[str, int]:
        hosts = _counts(answer, "host")
        elsewhere = {"bool": {"must_not": {"terms": {"host": [*hosts]}}}}
        if len(hosts) == 1 and not self._exists(elsewhere):
            return _counts(answer, "section")
        return hosts

    def _exists(self, *clauses: Json) -> bool:
        query = {"bool": {"filter": clauses}}
        return _total(self._ask(query=query, size=0, terminate_after=1)) > 0

    def _ask(self, **body: Any) -> Json:
        with self._cluster.client() as client:
            # A missing shard must be an error, and not a smaller total.
            answer: Json = client.search(
                index=self._alias,
                body=body,
                ignore_unavailable=True,
                allow_partial_search_results=False,
            )
        return answer


def _at(url: str) -> Json:
    return {"ids": {"values": [document_id(stored_url(url))]}}


def _total(answer: Json) -> int:
    return int(answer["hits"]["total"]["value"])


def _sources(answer: Json) -> Iterator[Json]:
    return (hit["_source"] for hit in answer["hits"]["hits"])


def _counts(answer: Json, field: str) -> dict[str, int]:
    buckets = answer["aggregations"][field]["buckets"] if _total(answer) else ()
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}
