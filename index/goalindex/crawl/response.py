"""What a response holds: a page with its links, a redirect, or a reason why there is neither."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePosixPath

import httpx

from goalindex.crawl.fetch import Download, http_time
from goalindex.crawl.reasons import NO_REASON, Code, Reason
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.sites import resolve
from goalindex.crawl.state import Links, UrlState
from goalindex.pages import Page
from goalindex.sources.dates import first_date
from goalindex.sources.document import Document
from goalindex.sources.formats import MEDIA_TYPES, SIGNATURES, SUFFIXES, sniff
from goalindex.sources.html import ROBOT_NAME, robot_rules
from goalindex.sources.markup import charset_in
from goalindex.sources.workers import extract
from goaltext import InputError

MAX_LINKS_PER_PAGE = 20_000

_JUST_NOW_SECONDS = 60
_MEDIA_TYPE = re.compile(r"(?:^|,)\s*([\w.+-]+/[\w.+-]+)")
# What servers call a file that they do not know, or know by an older name.
_VAGUE_TYPE = re.compile(r"octet|binary|download|unknown|pdf|acrobat|/(x-)?zip|msword|vnd\.ms-")
# `googlebot: noindex` speaks to one crawler; `max-snippet: 20` is an instruction with a value.
_ADDRESSED = re.compile(r"\s*(?!max-|unavailable_after)([a-z][\w-]*|\*)\s*:(.*)")
_MAX_ANCHOR_CHARACTERS = 100
_GENERIC_ANCHOR = re.compile(
    r"\W*((click |see )?here|(read |learn |see |find out )?more|next|prev(ious)?|up|back|top|home"
    r"|link|this( page| link)?|download|pdf|\d+|https?://\S+)?\W*",
    re.IGNORECASE,
)
# Not `?page=2` or an empty link, which depend on the page's own name.
_PLAIN_PATH = re.compile(r"[\w./]")


@dataclass(frozen=True, slots=True)
class Visit:
    state: UrlState
    reason: Reason = NO_REASON
    target: str = ""
    """Where it redirects or, for a page, what it names as its canonical URL."""
    page: Page | None = None
    links: Links = field(default_factory=dict)
    etag: str = ""
    modified: str = ""


def is_wanted(response: httpx.Response, start: bytes) -> bool:
    """A file of a vague type is read as long as it looks like a PDF or an Office file."""
    declared = _media_type(response)
    may_be_file = any(signature.startswith(start[:4]) for signature in SIGNATURES)
    return declared in MEDIA_TYPES or (may_be_file and bool(_VAGUE_TYPE.search(declared)))


def read_response(url: str, download: Download, settings: CrawlSettings) -> Visit | None:
    """None means that nothing has changed since the last visit."""
    response, status = download.response, download.response.status_code
    if status == 304:
        noindex = "noindex" in _header_rules(response)
        return Visit(UrlState.WITHDRAWN, Reason(Code.NOINDEX)) if noindex else None
    if response.has_redirect_location:
        return _redirect(resolve(url, response.headers["location"]))
    if status not in (200, 203):
        state = UrlState.WITHDRAWN if status == 410 else UrlState.MISSING
        return Visit(state, Reason(Code.STATUS, str(status)))
    type = sniff(download.content) or MEDIA_TYPES.get(_media_type(response))
    if not type:
        kind = _printable(_media_type(response))[:60]
        return Visit(UrlState.MISSING, Reason(Code.MEDIA_TYPE, kind))
    charset = charset_in(response.headers.get("content-type", ""))
    try:
        document = extract(download.content, type, charset, settings.crawl_timeout_seconds)
    except InputError as error:
        visit = Visit(UrlState.MISSING, Reason(Code.UNREADABLE, _printable(str(error))))
    else:
        visit = _read_document(url, document, response, settings.url_labels)
    etag, modified = (_printable(response.headers.get(n, "")) for n in ("etag", "last-modified"))
    return replace(visit, etag=etag, modified=modified)


def _read_document(
    url: str, document: Document, response: httpx.Response, url_labels: Sequence[str]
) -> Visit:
    base, rules = _base_of(document, url), document.robots | _header_rules(response)
    if document.refresh and (target := resolve(base, document.refresh)) != url:
        return _redirect(target)
    links = {} if "nofollow" in rules else _links_of(document, url)
    if "noindex" in rules:
        return Visit(UrlState.WITHDRAWN, Reason(Code.NOINDEX), links=links)
    no_text = Reason(Code.NEEDS_SCRIPT) if document.needs_script else NO_REASON
    if not (document.title or document.body):
        return Visit(UrlState.MISSING, no_text or Reason(Code.NO_TEXT), links=links)
    file_name = "" if document.type == "html" else PurePosixPath(response.url.path).stem
    named = document.canonical or response.links.get("canonical", {}).get("url")
    canonical = (named and resolve(base, named)) or ""
    page = replace(
        document,
        title=document.title or file_name,
        language=document.language or response.headers.get("content-language", ""),
        date=document.date or _last_modified(response),
    ).page(url, url_labels)
    return Visit(UrlState.PAGE, no_text, canonical, page, links)


def _last_modified(response: httpx.Response) -> date | None:
    """A page that is made for each request claims to have changed just now, which says nothing."""
    modified, now = (http_time(response.headers.get(n, "")) for n in ("last-modified", "date"))
    if modified and modified < (now or time.time()) - _JUST_NOW_SECONDS:
        return first_date(response.headers["last-modified"])
    return None


def _links_of(document: Document, url: str) -> Links:
    base = _base_of(document, url)
    # Resolving against the folder, not the page, lets a site's menus hit the cache of `resolve`.
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    links: dict[str, str] = {}
    for written, text in list(document.links.items())[:MAX_LINKS_PER_PAGE]:
        if written.startswith(("http://", "https://")):
            target = resolve("", written)
        else:
            target = resolve(folder if _PLAIN_PATH.match(written) else base, written)
        if target and target != url and not links.get(target):
            links[target] = text if _is_descriptive(text) else ""
    return links


def _base_of(document: Document, url: str) -> str:
    return (document.base and resolve(url, document.base)) or url


def _is_descriptive(text: str) -> bool:
    return 0 < len(text) <= _MAX_ANCHOR_CHARACTERS and not _GENERIC_ANCHOR.fullmatch(text)


def _redirect(target: str | None) -> Visit:
    if not target:
        return Visit(UrlState.MISSING, Reason(Code.BAD_REDIRECT))
    return Visit(UrlState.REDIRECT, Reason(Code.REDIRECT, target), target)


def _media_type(response: httpx.Response) -> str:
    """The last type declared. With none, or with octet-stream for a .html file, it is HTML."""
    types = _MEDIA_TYPE.findall(response.headers.get("content-type", "").lower())
    declared = types[-1] if types else ""
    is_named_html = SUFFIXES.get(PurePosixPath(response.url.path).suffix.lower()) == "html"
    return "text/html" if not declared or (is_named_html and "octet" in declared) else declared


def _header_rules(response: httpx.Response) -> frozenset[str]:
    """In each header, a crawler's name holds for the rules after it, up to the next name."""
    ours = []
    for value in response.headers.get_list("x-robots-tag"):
        crawler = ROBOT_NAME
        for rule in value.lower().split(","):
            if addressed := _ADDRESSED.match(rule):
                crawler, rule = addressed.groups()
            if crawler in (ROBOT_NAME, "robots", "*"):
                ours.append(rule)
    return robot_rules(ours)


def _printable(text: str) -> str:
    """What a server sent, fit to store, to print and to send back in a header."""
    return re.sub(r"[^ -~]", "", text)[:500]
