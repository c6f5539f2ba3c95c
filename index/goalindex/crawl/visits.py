"""What an answer says about its URL."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import httpx

from goalindex.crawl.fetching import Answer, answered
from goalindex.crawl.links import base_of, links_of, resolve
from goalindex.crawl.records import Links, Outcome
from goalindex.pages import Page
from goalindex.sources.document import Document
from goalindex.sources.formats import MEDIA_TYPES
from goalindex.sources.html import ROBOT_NAME, robot_rules
from goalindex.sources.workers import extract
from goaltext import InputError

NOINDEX = "it is marked noindex"

_INDEXED_TYPES = ("text/html", "application/xhtml+xml", "application/pdf")
_UNTYPED = ("", "application/octet-stream", "application/x-pdf")
# `googlebot: noindex` speaks to one crawler; `max-snippet: 20` is an instruction with a value.
_ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Visit:
    outcome: Outcome
    reason: str = ""
    target: str = ""
    """Where it redirects or, for a page, what it names as its canonical URL."""
    page: Page | None = None
    links: Links = field(default_factory=dict)
    etag: str = ""
    modified: str = ""


def is_indexable(response: httpx.Response) -> bool:
    return _media_type(response) in _INDEXED_TYPES


def read_answer(url: str, answer: Answer, seconds: float) -> Visit | None:
    """None means that nothing has changed since the last visit. Reading may take `seconds`."""
    response, status = answer.response, answer.response.status_code
    if status == 304:
        return Visit(Outcome.WITHDRAWN, NOINDEX) if "noindex" in _header_rules(response) else None
    if response.has_redirect_location:
        return _redirect(resolve(url, response.headers["location"]))
    if status not in (200, 203):
        return Visit(Outcome.WITHDRAWN if status == 410 else Outcome.MISSING, answered(status))
    if not is_indexable(response):
        kind = _printable(_media_type(response))[:60]
        return Visit(Outcome.MISSING, f"it is {kind or 'of no known type'}, not HTML or PDF")
    try:
        document = extract(
            answer.content, _media_type(response), response.charset_encoding, seconds
        )
    except InputError as error:
        visit = Visit(Outcome.MISSING, _printable(str(error)))
    else:
        visit = _read(url, document, response)
    etag, modified = (_printable(response.headers.get(n, "")) for n in ("etag", "last-modified"))
    return replace(visit, etag=etag, modified=modified)


def _read(url: str, document: Document, response: httpx.Response) -> Visit:
    base, rules = base_of(document, url), document.robots | _header_rules(response)
    if document.refresh and (target := resolve(base, document.refresh)) != url:
        return _redirect(target)
    links = {} if "nofollow" in rules else links_of(document, url)
    if "noindex" in rules:
        return Visit(Outcome.WITHDRAWN, NOINDEX, links=links)
    if not (document.title or document.body):
        return Visit(Outcome.MISSING, "it has no text", links=links)
    named = document.canonical or response.links.get("canonical", {}).get("url")
    canonical = (named and resolve(base, named)) or ""
    return Visit(Outcome.PAGE, target=canonical, page=document.page(url), links=links)


def _redirect(target: str | None) -> Visit:
    if not target:
        return Visit(Outcome.MISSING, "it redirects to something that is not a web page")
    return Visit(Outcome.REDIRECT, f"it redirects to {target}", target)


def _media_type(response: httpx.Response) -> str:
    declared = str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()
    if declared not in _UNTYPED:
        return declared
    return MEDIA_TYPES.get(PurePosixPath(response.url.path).suffix.lower(), declared or "text/html")


def _header_rules(response: httpx.Response) -> frozenset[str]:
    lists = []
    for value in response.headers.get_list("x-robots-tag"):
        addressed = _ADDRESSED.match(value)
        if not addressed or addressed[1].lower() == ROBOT_NAME:
            lists.append(addressed[2] if addressed else value)
    return robot_rules(lists)


def _printable(text: str) -> str:
    """What a server sent, fit to store, to print and to send back in a header."""
    return re.sub(r"[^ -~]", "", text)[:500]
