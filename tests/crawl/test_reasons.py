"""Reasons are stored as codes. Release 0.1.0 stored them as sentences."""

import httpx
import pytest
from sqlalchemy import MetaData, insert

from goalindex import Page
from goalindex.crawl.crawler import Crawler
from goalindex.crawl.reasons import Code, ProblemKind, Reason, SiteProblem
from goalindex.crawl.settings import CrawlSettings
from goalindex.crawl.staging import text_digest
from goalindex.crawl.state import CrawlStore
from goalstore.database import Database
from goalstore.migrations import upgrade
from tests.crawl.website import page

SITE = "https://uni.example/"
OLD_REASONS = {
    "it is outside the sites that are crawled": Code.OUTSIDE,
    "it matches the exclude pattern /a {b}/*": Code.EXCLUDED,
    "it matches no include pattern": Code.NOT_INCLUDED,
    "by its name, it is neither HTML nor PDF": Code.FILE_EXTENSION,
    "its path repeats itself, as an endless chain of links does": Code.REPEATING_PATH,
    "it is more links away than crawl_max_depth allows": Code.DEPTH_LIMIT,
    "its site has reached crawl_max_pages": Code.PAGE_LIMIT,
    "it is more than 10 redirects away": Code.REDIRECT_LIMIT,
    "robots.txt bars it": Code.DISALLOWED,
    "the request failed ([Errno 111] Connection refused)": Code.REQUEST_FAILED,
    "it answered 503 Service Unavailable and asked for a long pause": Code.LONG_PAUSE,
    "it answered 304 Not Modified to a first request": Code.UNASKED_304,
    "the crawl was stopped": Code.STOPPED,
    "it answered 404 Not Found": Code.STATUS,
    "it answered 599": Code.STATUS,
    f"it redirects to {SITE}new": Code.REDIRECT,
    "it redirects to something that is not a web page": Code.BAD_REDIRECT,
    "it redirects to itself": Code.SELF_REDIRECT,
    "it is larger than the limit of 0.5 MB": Code.TOO_LARGE,
    "it is application/json, not HTML or PDF": Code.MEDIA_TYPE,
    "it is of no known type, not HTML or PDF": Code.MEDIA_TYPE,
    "the PDF is damaged or needs a password (EOF marker not found)": Code.UNREADABLE,
    "it has no text": Code.NO_TEXT,
    "it is marked noindex": Code.NOINDEX,
    f"it names {SITE}a as its canonical URL": Code.CANONICAL,
    f"it has the same text as {SITE}a": Code.SAME_TEXT,
    "a crawl stopped while it was being indexed": Code.HALF_SAVED,
    "for robots.txt, it answered 500 Internal Server Error": Code.IN_ROBOTS_TXT,
    "as a sitemap, it is on another host": Code.IN_SITEMAP,
    "as a sitemap, it redirects in a circle": Code.IN_SITEMAP,
    "as a sitemap, it cannot be read as a sitemap (no element found)": Code.IN_SITEMAP,
}
OLD_WARNINGS = {
    f"{SITE} could not be crawled since 2026-04-13: for robots.txt, it answered 502 Bad Gateway. "
    "Its pages (1) stay in the index.": ProblemKind.DEAD,
    f"{SITE} gave no pages: it is marked noindex. If that is the wrong URL, run "
    f"`goalsearch crawl --forget {SITE}`.": ProblemKind.NO_PAGES,
    f"Some URLs of {SITE} failed (1,200). Their pages stay. `goalsearch crawl --skipped {SITE}` "
    "lists the reasons.": ProblemKind.SOME_FAILED,
    f"{SITE} goes on past crawl_max_pages. Raise it, or exclude what is endless.": "page_limit",
    f"{SITE} goes on past crawl_max_depth. Raise it, or exclude what is endless.": "depth_limit",
}


@pytest.fixture
def upgraded(database_url, tmp_path):
    """A database in which 0.1.0 stored one site and its URLs."""
    database = Database(database_url, tmp_path)
    texts = dict.fromkeys(["source", "target", "etag", "modified", "digest", "anchors"], "")
    usual = texts | {"site": SITE, "round": 1, "depth": 1, "reason": "", "failure": ""}
    site = {"url": SITE, "include": [], "exclude": [], "round": 1, "interrupted": False}

    def upgraded(warnings, records, **more):
        with database.engine.begin() as connection:
            upgrade(connection, "1")
            (old := MetaData()).reflect(connection, only=["crawl_sites", "crawl_urls"])
            connection.execute(
                insert(old.tables["crawl_sites"]), site | more | {"warnings": warnings}
            )
            connection.execute(insert(old.tables["crawl_urls"]), [usual | r for r in records])
        return database

    yield upgraded
    database.close()


def test_stored_sentences_become_codes_that_read_the_same(upgraded):
    missing = {"outcome": "missing", "indexed": False}
    records = [
        missing | {"url": f"{SITE}{number:02}", "reason": sentence, "failure": sentence}
        for number, sentence in enumerate(OLD_REASONS)
    ]
    records.append({"url": f"{SITE}page", "outcome": "page", "indexed": True})
    store = CrawlStore(upgraded(list(OLD_WARNINGS), records))
    *skipped, kept = store.records()
    assert [record.reason.code for record in skipped] == list(OLD_REASONS.values())
    for record, sentence in zip(skipped, OLD_REASONS, strict=True):
        assert str(record.reason) == sentence or "HTML" in sentence  # more is read by now
    assert all(record.failure == record.reason for record in skipped)
    assert (kept.reason, kept.failure) == (Reason(), Reason())
    [site] = store.sites()
    assert {str(problem): problem.kind for problem in site.problems} == OLD_WARNINGS


def test_pages_that_vanished_under_the_last_release_are_a_held_crawl(upgraded, index):
    warning = f"Nearly all pages of {SITE} have vanished at once, so they stay in the index."
    gone = {"url": SITE, "outcome": "missing", "reason": "it answered 404", "indexed": True}
    index.add([Page(SITE, "Home")])
    crawler = Crawler(upgraded([warning], [gone]), index, CrawlSettings())
    held = SiteProblem(SITE, ProblemKind.HELD_WITHDRAWAL, pages=1, affected=1)
    assert crawler.faults() == {SITE: held}
    assert crawler.accept(SITE).removed == 1


def test_the_first_crawl_after_the_upgrade_renews_every_page_and_is_not_held(upgraded, index, site):
    words = ["moss", "ferns", "lichen", "fungi", "algae", "grass", "reeds"]
    site.paths = {"/": page("Home", *words)} | {
        f"/{word}": f"<html lang=en><title>{word}</title><h2 id=a>On {word}</h2>" for word in words
    }
    old = [Page(f"{site.url}/{word}", word, f"On {word}") for word in words]
    index.add(old)
    stored = {"site": f"{site.url}/", "outcome": "page", "indexed": True}
    records = [
        stored | {"url": p.url, "etag": httpx.get(p.url).headers["etag"], "digest": text_digest(p)}
        for p in old
    ]
    database = upgraded([], records, url=f"{site.url}/", crawled=1, interrupted=True)
    crawler = Crawler(database, index, CrawlSettings(crawl_delay_seconds=0))
    report = crawler.crawl()
    assert (report.changed, report.warnings) == (len(words), [])
    renewed = [index.get(p.url) for p in old]
    assert {(p.type, p.language, len(p.sections)) for p in renewed} == {("html", "en", 1)}
    assert crawler.crawl().downloaded == 0


def test_every_code_has_a_sentence():
    for code in set(Code) - {Code.NONE, Code.IN_ROBOTS_TXT, Code.IN_SITEMAP}:
        assert str(Reason(code, "404"))
    for kind in ProblemKind:
        assert SITE in str(SiteProblem(SITE, kind, pages=1))
