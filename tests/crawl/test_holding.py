"""A crawl is reviewed before it replaces good pages."""

import subprocess
import sys
from random import Random
from uuid import uuid4

import pytest

from goalindex.crawl.reasons import CRAWLS_HELD
from goalindex.crawl.traversal import FULL_CRAWL_EVERY
from goaltext import InputError
from tests.crawl.test_crawl_commands import HASTY_CRAWL
from tests.crawl.website import Reply, page, redirect
from tests.support.waiting import eventually

PATHS = ["/", *(f"/p/{number}" for number in range(1, 20))]
APRIL, MAY = "Mon, 13 Apr 2026 12:00:00 GMT", "Wed, 13 May 2026 12:00:00 GMT"
NOINDEX = "<meta name=robots content=noindex>"


def prose(seed):
    random = Random(seed)
    words = ("".join(random.choices("abcdefghij", k=4)) for _ in range(20))
    return " ".join(f"{random.choice(['the', 'of the', 'and', 'in'])} {word}" for word in words)


def dated(markup, date=MAY):
    return Reply(markup, headers={"ETag": None, "Last-Modified": date})


def article(path, text=None, title=None, prefix=""):
    links = "".join(f'<a href="{prefix}{p}">Story {p}</a> ' for p in PATHS if path == "/")
    return f"<title>{title or f'Page {path}'}</title><main><p>{text or prose(path)}</p>{links}"


def healthy(path):
    return dated(article(path), APRIL) if path in PATHS else Reply(status=404)


def notice(path):
    return dated(f"<title>Maintenance</title>We will be back soon. Request id: {uuid4()}")


def login(path):
    if path.startswith("/login"):
        return page(f"Sign in to see {path}")
    return redirect(f"/login?next={path}", 302)


def last(count, reply):
    return lambda path: reply(path) if path in PATHS[-count:] else healthy(path)


WITHDRAWALS = {
    "noindex": lambda _: dated(page("Back soon", head=NOINDEX)),
    "noindex header": lambda path: Reply(
        article(path), headers={"X-Robots-Tag": "noindex", "Last-Modified": APRIL}
    ),
    "login": login,
    "403": last(18, lambda _: Reply(status=403)),
    "410": lambda _: Reply(status=410),
    "robots.txt": lambda path: "User-agent: *\nDisallow: /" if "robots" in path else healthy(path),
    "to the home page": last(19, lambda _: redirect("/")),
}
NOTICES = {
    "one text": lambda _: dated(page("Back soon")),
    "request id": notice,
    "id in the title": lambda _: dated(page(f"Error {uuid4()}")),
    "path": lambda path: dated(f"<title>Oops</title>Sorry, {path} is unavailable."),
    "title kept": lambda path: dated(f"<title>Page {path}</title>Database error {uuid4()}"),
    "no body": lambda path: dated(f"<title>Page {path}</title><div id=app></div>"),
    "Chinese": lambda _: dated(f"<title>维护</title>系统维护中，请求编号：{uuid4()}"),
    "from midway": last(7, notice),
}
SWEEPING = WITHDRAWALS | NOTICES


def each(changes):
    return pytest.mark.parametrize("change", changes.values(), ids=changes)


@pytest.fixture
def pages(index):
    return lambda: {page.url: page for page in index.pages()}


@pytest.fixture(autouse=True)
def good(site, crawler, pages):
    site.otherwise = healthy
    crawler.crawl([site.url])
    assert len(pages()) == len(PATHS)
    return pages()


@each(SWEEPING)
def test_a_sweeping_change_is_held_and_a_healthy_crawl_ends_it(site, crawler, pages, good, change):
    site.otherwise = change
    for _ in range(2):
        [warning] = crawler.crawl().warnings
        assert f"--accept {site.url}/" in warning
        assert pages() == good
    site.otherwise = healthy
    report = crawler.crawl()
    assert (report.warnings, report.added, report.changed, crawler.faults()) == ([], 0, 0, {})
    assert pages() == good
    assert crawler.crawl().downloaded == 0


@each({name: SWEEPING[name] for name in ("noindex", "login", "403", "one text", "request id")})
def test_an_accepted_change_is_applied_unfetched_and_heals(site, crawler, pages, good, change):
    site.otherwise = change
    crawler.crawl()
    site.requests.clear()
    crawler.accept(site.url)
    assert sum(pages().get(url) == page for url, page in good.items()) <= 2
    assert site.requests == []
    with pytest.raises(InputError, match="nothing to accept"):
        crawler.accept(site.url)
    site.otherwise = healthy
    assert crawler.crawl().warnings == []
    assert {url: pages()[url] for url in good} == good


@each({name: WITHDRAWALS[name] for name in ("noindex", "login", "403", "robots.txt")})
def test_a_withdrawal_that_lasts_is_accepted_by_itself(site, crawler, pages, good, change):
    site.otherwise = change
    for _ in range(CRAWLS_HELD):
        assert crawler.crawl().removed == 0
    assert crawler.crawl().removed >= 18
    assert crawler.faults() == {}


def test_a_notice_waits_however_long_it_lasts(site, crawler, pages, good):
    for change in [notice] * (CRAWLS_HELD + 2) + [login]:
        site.otherwise = change
        crawler.crawl()
    assert pages() == good


@each(
    {
        "template": lambda p: article(p, f"{prose('menu')} {prose(p)} {prose('foot')}", "New"),
        "new texts": lambda p: article(p, prose(f"new {p}")),
        "new texts and titles": lambda p: article(p, prose(f"new {p}"), prose(p)[:30]),
    }
)
def test_a_redesign_goes_through(site, crawler, change):
    site.paths = dict.fromkeys(PATHS, change)
    report = crawler.crawl()
    assert (report.changed, report.warnings) == (len(PATHS), [])


@pytest.mark.parametrize("old", [lambda p: redirect(f"/new{p}"), lambda _: Reply(status=404)])
def test_a_move_to_new_urls_goes_through(site, crawler, indexed, old):
    moved = {f"/new{path}": article(path, prose(f"new {path}")) for path in PATHS[1:]}
    site.paths = dict.fromkeys(PATHS, old) | moved | {"/": article("/", prefix="/new")}
    assert crawler.crawl().warnings == []
    assert indexed() == {"/", *moved}


def test_what_the_operator_excludes_leaves_even_during_a_hold(site, crawler, indexed):
    site.otherwise = notice
    crawler.remember(site.url, exclude=["/p/1"])
    assert crawler.crawl().removed == 11
    assert crawler.faults()


@each({name: SWEEPING[name] for name in ("noindex", "request id")})
def test_a_held_answer_is_not_applied_when_its_url_fails_later(site, crawler, pages, good, change):
    site.otherwise = change
    crawler.crawl()
    site.otherwise = last(1, lambda _: Reply(status=500))
    crawler.crawl()
    assert pages() == good


@pytest.mark.parametrize(("lasting", "healing"), [(1, 1), (2, FULL_CRAWL_EVERY)])
def test_a_notice_on_one_page_gives_way_to_the_older_text(
    site, crawler, pages, good, lasting, healing
):
    site.paths["/p/1"] = dated(page("Back soon"))
    for _ in range(lasting):
        crawler.crawl()
    assert pages() != good
    site.paths = {}
    for _ in range(healing):
        crawler.crawl()
    assert pages() == good


def kill_a_crawl(site, folder):
    site.requests.clear()
    (folder / "goalsearch.toml").write_text("crawl_delay_seconds = 0.05")
    with subprocess.Popen([sys.executable, "-c", HASTY_CRAWL, folder]) as crawl:
        eventually(lambda: len(site.asked()) >= 8)
        crawl.kill()


def test_a_crawl_that_is_killed_during_a_notice_leaves_no_trace(
    site, crawler, pages, good, tmp_path
):
    site.otherwise = notice
    kill_a_crawl(site, tmp_path)
    assert pages() == good
    site.otherwise = healthy
    assert crawler.crawl().warnings == []
    assert pages() == good


def test_a_killed_crawl_keeps_its_pending_pages(site, crawler, pages, tmp_path):
    site.paths = {path: article(path, f"{prose(path)} updated") for path in PATHS}
    kill_a_crawl(site, tmp_path)
    crawler.crawl()
    assert all("updated" in page.body for page in pages().values())
    assert len(site.asked()) <= len(PATHS) + 2
