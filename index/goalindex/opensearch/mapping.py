"""Pages as OpenSearch documents, and plans in its query language."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from msgspec import convert

from goalindex import keyphrases
from goalindex.analysis import LITERAL, Analyzer
from goalindex.backend import OTHER_LANGUAGE_POINTS, Order, factor
from goalindex.extraction import MAX_CHARACTERS, Keyphrase
from goalindex.pages import (
    DETAILS,
    FIELDS,
    Fields,
    Filters,
    Page,
    details_of,
    facets,
    folder_key,
    sort_key,
    top_folder,
)
from goalindex.query import Phrase, Plan, Word
from goalindex.ranking import FIELD_WEIGHTS, NAME_BOOST, TITLE_BOOST
from goalindex.spelling import is_word
from goalindex.titles import affixes
from goaltext import Scope, Site
from goaltext.text import BREAK, TOKEN, plain
from goaltext.urls import escaped, host_and_path

Json = dict[str, Any]

FORMAT = 2
PAGE_FIELDS = ["url", *FIELDS, *DETAILS]

_TERMS = {"type": "text", "analyzer": "whitespace"}
_KEYWORD = {"type": "keyword"}
_FILTER = {"type": "keyword", "doc_values": False}
_STORED = {"type": "binary", "store": True}
_DERIVED = {
    "title_terms": _TERMS,
    "text_terms": _TERMS,
    "phrase_terms": _TERMS,
    "variants": _TERMS | {"index_options": "freqs", "norms": False},
    "words": _TERMS | {"index_options": "docs", "norms": False},
    "plain_words": _KEYWORD,
    "affixes": _KEYWORD,
    "stream": _STORED,
    "offsets": _STORED,
    "host": _KEYWORD,
    "top_folder": _KEYWORD,
    "domains": _FILTER,
    "folders": _FILTER,
    "facets": _KEYWORD,
    "phrase_keys": _FILTER,
    "phrase_tails": _FILTER,
    "phrase_score": {"type": "float"},
}
MAPPINGS = {
    "dynamic": False,
    "properties": {"url": _KEYWORD, "language": _KEYWORD, "date": {"type": "date"}, **_DERIVED},
    "_source": {"excludes": list(_DERIVED)},
}


def document_id(url: str) -> str:
    """A URL may be longer than an id can be."""
    return blake2b(url.encode(), digest_size=16).hexdigest()


def to_document(page: Page, phrases: Sequence[Keyphrase], analyzer: Analyzer) -> Json:
    """`phrases` are the page's own, best first."""
    lines = {field: text.split(BREAK) for field, text in Fields.of(page)._asdict().items()}
    tokens = {field: [TOKEN.findall(line) for line in lines[field]] for field in FIELDS}
    terms = {f: [" ".join(map(analyzer.term, line)) for line in tokens[f]] for f in FIELDS}
    written = {token for field in FIELDS for line in tokens[field] for token in line}
    written.update(LITERAL.findall(" ".join(Fields.of(page))))
    words = sorted({word.lower() for word in written if is_word(word)})
    host, _ = host_and_path(page.url)
    path = sort_key(page.url).removeprefix(host)
    return {
        **{name: getattr(page, name) for name in ("url", *FIELDS)},
        **details_of(page),
        "title_terms": terms["title"],
        # No phrase matches across two items of a list, and an item said twice counts twice.
        "text_terms": [line for field in FIELDS for line in terms[field] * FIELD_WEIGHTS[field]],
        "facets": list(facets(page)),
        "words": " ".join(words),
        "plain_words": [f"{plain(word)} {word}" for word in words],
        "affixes": list(affixes(page)),
        "host": host,
        "top_folder": top_folder(page.url),
        "domains": [*_domains(host), *_domains(host.partition(":")[0])],
        "folders": [path[: end + 1] for end, character in enumerate(path) if character == "/"],
        "phrases": [[phrase.text, phrase.score] for phrase in phrases],
        "phrase_terms": [" ".join(analyzer.terms(phrase.text)) for phrase in phrases],
        "phrase_keys": [keyphrases.key(phrase.text) for phrase in phrases],
        "phrase_tails": [
            tail for phrase in phrases for tail in keyphrases.tails(keyphrases.key(phrase.text))
        ],
        "phrase_score": phrases[0].score if phrases else None,
    }


def to_page(source: Json) -> Page:
    return convert(source, Page)


def matching(plan: Plan) -> Json:
    if plan.is_empty:
        return {"match_none": {}}
    words = {"bool": {"should": [*map(holding, plan.words)], "minimum_should_match": plan.least}}
    return {
        "bool": {
            "must": _any([words, {"terms": {"url": plan.also, "boost": 1e-6}}])
            if plan.also
            else words,
            "should": [
                *(_phrase(word.phrases[0], "title_terms", TITLE_BOOST) for word in plan.words),
                _variant(plan.name, NAME_BOOST),
            ],
            "must_not": [*map(anywhere, plan.excluded)],
            "filter": [within(plan.scope), *_passing(plan.filters)],
        }
    }


def ranked(plan: Plan, order: Order) -> Json:
    """Each hit's last two sort values are its score and its URL."""
    boosts: list[tuple[Json, float]] = [
        (_url_matching(pattern), points) for pattern, points in order.tuning.boosts
    ]
    query = matching(plan)
    if order.language:
        own = {"term": {"language": order.language}}
        other = {"filter": {"exists": {"field": "language"}}, "must_not": own}
        boosts.append(({"bool": other}, OTHER_LANGUAGE_POINTS))
        named = {"bool": other | {"_name": "other language", "boost": 0}}
        query = {"bool": {"must": query, "should": named}}
    functions = [{"filter": pages, "weight": float(factor(points))} for pages, points in boosts]
    return {
        "query": {"function_score": {"query": query, "functions": functions}},
        "sort": [*([{"date": "desc"}] if order.by_date else []), "_score", "url"],
        "_source": False,
    }


def counted(plan: Plan, order: Order) -> Json:
    """The aggregations behind `Counts`, but for the sites."""
    words = [*map(holding, plan.words)]
    aggs: Json = {
        "full": {"filter": {"bool": {"filter": words}}},
        "index": {"global": {}, "aggs": {str(n): {"filter": word} for n, word in enumerate(words)}},
    }
    if order.facet_dates is not None:
        ranges = [{"key": f"since={day}", "from": str(day)} for day in order.facet_dates]
        aggs["facets"] = {"terms": {"field": "facets", "size": 10_000}}
        aggs["since"] = {"date_range": {"field": "date", "ranges": ranges}}
    return aggs


def holding(word: Word) -> Json:
    return {"dis_max": {"queries": [*map(anywhere, word.phrases)]}}


def anywhere(phrase: Phrase) -> Json:
    variants = [_variant(phrase)] if len(phrase.tokens) == 1 else []
    return {"dis_max": {"queries": [_phrase(phrase, "text_terms"), *variants]}}


def with_keyphrase_holding(terms: Sequence[str], scope: Scope) -> Json:
    # The slop lets the terms stand in any order, yet is too small to reach the next phrase.
    loosely = {"match_phrase": {"phrase_terms": {"query": " ".join(terms), "slop": MAX_CHARACTERS}}}
    return {"bool": {"filter": [loosely, within(scope)]}}


def with_keyphrase_starting(key: str, scope: Scope) -> Json:
    """Pages on which `key` starts a whole phrase score 1, and the rest 0."""
    return {
        "bool": {
            "filter": [{"prefix": {"phrase_tails": key[: 2 * MAX_CHARACTERS]}}, within(scope)],
            "should": {"prefix": {"phrase_keys": key[: 2 * MAX_CHARACTERS]}},
        }
    }


def within(scope: Scope) -> Json:
    inside = _any([_site(site) for site in scope.sites]) if scope.sites else {"match_all": {}}
    return {"bool": {"filter": inside, "must_not": [_site(site) for site in scope.excluded]}}


def _passing(filters: Filters) -> Iterator[Json]:
    yield from ({"term": {"facets": facet}} for facet in facets(filters))
    if filters.since:
        yield {"range": {"date": {"gte": filters.since.isoformat()}}}


def _site(site: Site) -> Json:
    domain = {"term": {"domains": site.host}}
    if not site.path:
        return domain
    return {"bool": {"filter": [domain, {"term": {"folders": folder_key(site)}}]}}


def _phrase(phrase: Phrase, field: str, boost: float = 1) -> Json:
    return {"match_phrase": {field: {"query": " ".join(phrase.tokens), "boost": boost}}}


def _variant(phrase: Phrase, boost: float = 1) -> Json:
    return {"term": {"variants": {"value": phrase.tokens[0], "boost": boost}}}


def _any(clauses: list[Json]) -> Json:
    return clauses[0] if len(clauses) == 1 else {"bool": {"should": clauses}}


def _domains(host: str) -> Iterator[str]:
    """The host, and each domain that it is under."""
    while host:
        yield host
        host = host.partition(".")[2]


def _url_matching(pattern: str) -> Json:
    """As `urls.matches`."""
    wildcard = escaped(pattern).replace("?", r"\?")
    return {"wildcard": {"url": f"*{wildcard[:-1]}" if pattern.endswith("$") else f"*{wildcard}*"}}
