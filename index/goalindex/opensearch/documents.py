"""A page as an OpenSearch document."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from goalindex import sites
from goalindex.analysis import BREAK, TOKEN, Analyzer
from goalindex.model import Page
from goalindex.pages import parts
from goalindex.phrases import offers
from goalindex.phrases.picking import Phrase
from goalindex.scoring import PART_WEIGHTS
from goalindex.spelling import is_word
from goaltext.urls import host_and_path

Json = dict[str, Any]

FORMAT = 1
PAGE_FIELDS = ["url", "title", "body", "headings", "anchors"]

_TERMS = {"type": "text", "analyzer": "whitespace"}
_KEYWORD = {"type": "keyword"}
_FILTER = {"type": "keyword", "doc_values": False}
_DERIVED = {
    "title_terms": _TERMS,
    "text_terms": _TERMS,
    "phrase_terms": _TERMS,
    "words": _TERMS | {"index_options": "docs", "norms": False},
    "host": _KEYWORD,
    "section": _KEYWORD,
    "domains": _FILTER,
    "folders": _FILTER,
    "phrase_keys": _FILTER,
    "phrase_tails": _FILTER,
    "worth": {"type": "float"},
}
MAPPINGS = {
    "dynamic": False,
    "properties": {"url": _KEYWORD, **_DERIVED},
    "_source": {"excludes": list(_DERIVED)},
}


def document_id(url: str) -> str:
    """A URL may be longer than an id can be."""
    return blake2b(url.encode(), digest_size=16).hexdigest()


def to_document(page: Page, phrases: Sequence[Phrase], analyzer: Analyzer) -> Json:
    """`phrases` are the page's own, best first."""
    texts = parts(page)
    tokens = [[TOKEN.findall(line) for line in text.split(BREAK)] for text in texts]
    terms = [[" ".join(map(analyzer.term, line)) for line in part] for part in tokens]
    written = {token for part in tokens for line in part for token in line}
    host, _ = host_and_path(page.url)
    path = sites.place(page.url).removeprefix(host)
    return {field: getattr(page, field) for field in PAGE_FIELDS} | {
        "title_terms": terms[0],
        # No phrase matches across two items of a list, and an item said twice counts twice.
        "text_terms": [
            line for part, weight in zip(terms, PART_WEIGHTS, strict=True) for line in part * weight
        ],
        "words": " ".join(filter(is_word, written)).lower(),
        "host": host,
        "section": sites.section(page.url),
        "domains": [*_domains(host), *_domains(host.partition(":")[0])],
        "folders": [path[: end + 1] for end, character in enumerate(path) if character == "/"],
        "phrases": [[phrase.text, phrase.worth] for phrase in phrases],
        "phrase_terms": [" ".join(analyzer.terms(phrase.text)) for phrase in phrases],
        "phrase_keys": [offers.key(phrase.text) for phrase in phrases],
        "phrase_tails": [
            tail for phrase in phrases for tail in offers.tails(offers.key(phrase.text))
        ],
        "worth": phrases[0].worth if phrases else None,
    }


def to_page(source: Json) -> Page:
    headings, anchors = tuple(source["headings"]), tuple(source["anchors"])
    return Page(source["url"], source["title"], source["body"], headings, anchors)


def _domains(host: str) -> Iterator[str]:
    """The host, and each domain that it is under."""
    while host:
        yield host
        host = host.partition(".")[2]
