"""Part of revision 2: the English sentences that release 0.1.0's crawler stored become codes."""

import re
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, Connection, column, select, table, text, update

# The first match counts. A group is the code's detail.
_REASONS = {
    "": "",
    "outside": "it is outside the sites that are crawled",
    "excluded": "it matches the exclude pattern (.*)",
    "not_included": "it matches no include pattern",
    "file_extension": "by its name, .*",
    "repeating_path": "its path repeats itself, .*",
    "depth_limit": "it is more links away .*",
    "page_limit": "its site has reached crawl_max_pages",
    "redirect_limit": r"it is more than (\d+) redirects away",
    "disallowed": "robots.txt bars it",
    "other_host": "it is on another host",
    "timeout": r"the request failed \(it took more than (\S+) seconds\)",
    "request_failed": r"the request failed \((.*)\)",
    "long_pause": r"it answered (\d+) .*and asked for a long pause",
    "unasked_304": "it answered 304 .* to a first request",
    "stopped": "the crawl was stopped",
    "status": r"it answered (\d+).*",
    "bad_redirect": "it redirects to something .*",
    "self_redirect": "it redirects to itself",
    "redirect_loop": "it redirects in a circle",
    "redirect": "it redirects to (.*)",
    "too_large": r"it is larger than the limit of (\S+) MB",
    "media_type": "it is (?:of no known type|(.*)), not HTML or PDF",
    "bad_sitemap": r"it cannot be read as a sitemap \((.*)\)",
    "no_text": "it has no text",
    "noindex": "it is marked noindex",
    "canonical": "it names (.*) as its canonical URL",
    "same_text": "it has the same text as (.*)",
    "half_saved": "a crawl stopped while it was being indexed",
    "in_robots_txt": "for robots.txt, (.*)",
    "in_sitemap": "as a sitemap, (.*)",
    "unreadable": "(.*)",
}
_WARNINGS = {
    "dead": r"\S+ could not be crawled(?: since (?P<since>\S+))?: (?P<cause>.*)\. Its pages .*",
    "no_pages": r"\S+ gave no pages: (?P<cause>.*)\. If that is the wrong URL.*",
    "held_withdrawal": "Nearly all pages .*",
    "some_failed": r"Some URLs of \S+ failed \((?P<affected>[\d,]+)\).*",
    "page_limit": r"\S+ goes on past crawl_max_pages.*",
    "depth_limit": r"\S+ goes on past crawl_max_depth.*",
}


def replace_sentences(connection: Connection) -> None:
    _replace_reasons(connection)
    _replace_warnings(connection)


def _replace_reasons(connection: Connection) -> None:
    for name in ("reason", "failure"):
        rows = connection.execute(text(f"SELECT url, {name} FROM crawl_urls WHERE {name} != ''"))
        if coded := [{"url": url, **_reason(sentence)} for url, sentence in rows]:
            change = f"UPDATE crawl_urls SET {name} = :code, {name}_detail = :detail"
            connection.execute(text(f"{change} WHERE url = :url"), coded)


def _replace_warnings(connection: Connection) -> None:
    sites = table("crawl_sites", column("url"), column("problems", JSON))
    indexed = text("SELECT state FROM crawl_urls WHERE site = :url AND indexed = TRUE")
    for url, warnings in connection.execute(select(sites)).all():
        states = connection.scalars(indexed, {"url": url}).all()
        counts = {"url": url, "pages": len(states), "affected": len(states) - states.count("page")}
        problems = [counts | problem for problem in map(_problem, warnings) if problem]
        connection.execute(update(sites).where(sites.c.url == url).values(problems=problems))


def _reason(sentence: str) -> dict[str, str]:
    code, found = _first_match(_REASONS, sentence)
    detail = "".join(found.groups("")) if found else ""
    if code in ("in_robots_txt", "in_sitemap"):
        detail = " ".join(_reason(detail).values())
    return {"code": code, "detail": detail}


def _problem(warning: str) -> dict[str, Any] | None:
    kind, found = _first_match(_WARNINGS, warning)
    if not found:
        return None
    parts = found.groupdict()
    problem: dict[str, Any] = {"kind": kind, "cause": _reason(parts.get("cause", ""))}
    if parts.get("affected"):
        problem["affected"] = int(parts["affected"].replace(",", ""))
    if parts.get("since"):
        day = datetime.fromisoformat(parts["since"]).replace(tzinfo=UTC)
        problem["since"] = int(day.timestamp())
    return problem


def _first_match(patterns: dict[str, str], sentence: str) -> tuple[str, re.Match[str] | None]:
    for code, pattern in patterns.items():
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            return code, found
    return "", None
