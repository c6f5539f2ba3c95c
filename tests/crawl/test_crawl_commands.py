import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from goalindex import Page
from goalsuggest.jobs import Scheduler
from goalsuggest.status import status
from searchapp.cli import main
from searchapp.installation import CRAWL_JOB, Installation, recrawl
from tests.crawl.website import Reply, page
from tests.support.campus import Campus, csrf_of
from tests.support.html import attributes
from tests.support.waiting import eventually

# A crawl that saves after every page, so that a kill is likely to land inside a save.
HASTY_CRAWL = """
import sys, goalindex.crawl.staging
from searchapp.installation import Installation
goalindex.crawl.staging.SAVE_SECONDS = 0
Installation(sys.argv[1]).crawler.crawl(sys.argv[2:])
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("GOALSEARCH_CRAWL_DELAY_SECONDS", "0")
    return lambda *arguments: CliRunner().invoke(main, ["--data", str(tmp_path), *arguments])


def test_pages_are_added_from_files_all_or_nothing_and_removed(run, tmp_path, indexed):
    (good := tmp_path / "good.csv").write_text(
        "url,title\nhttps://a.example/,A\nhttps://b.example,B"
    )
    (bad := tmp_path / "bad.csv").write_text("url,title\nnowhere,C")
    assert "bad.csv, line 2" in run("add", str(good), str(bad)).output
    assert indexed() == set()
    assert run("add", str(good)).output == "Added 2 pages. The index holds 2.\n"
    removal = run("remove", "https://A.example/?utm_source=x", "https://c.example/")
    assert removal.output == "Removed 1 page.\nhttps://c.example/ was not in the index.\n"
    assert indexed() == {"https://b.example/"}


def test_a_site_is_crawled_listed_explained_and_forgotten(run, site, indexed):
    site.paths = {"/": page("Home", "/a", "/calendar/1"), "/a": page("A")}
    crawled = run("crawl", site.url, "--exclude", "/calendar/")
    assert crawled.output.startswith("2 pages from 1 site: 2 added, 0 changed, 0 removed.")
    reason = "it matches the exclude pattern /calendar/"
    assert reason in crawled.output
    assert run("crawl", "--skipped").output == f"{site.url}/calendar/1\t{reason}\n"
    assert reason in run("crawl", "--why", f"{site.url}/calendar/1").output
    assert f"{site.url}/  2 pages, crawled 2" in run("crawl", "--list").output
    assert "0 added" in run("crawl").output
    assert "removed 2 pages" in run("crawl", "--forget", site.url).output
    assert indexed() == set()
    assert "No site is remembered" in run("crawl").output


def test_a_page_within_a_known_site_is_only_refreshed(run, site, index):
    site.paths = {"/": page("Home", "/a.html", "/law/"), "/a.html": page, "/law/": page}
    run("crawl", site.url)
    site.paths |= {"/a.html": page("A anew"), "/law/": page("Law anew")}
    site.requests.clear()
    assert run("crawl", f"{site.url}/a.html", f"{site.url}/law/").exit_code == 0
    assert site.asked() == ["/a.html", "/law/"]
    assert {page.title for page in index.pages()} == {"Home", "A anew", "Law anew"}
    assert run("crawl", "--list").output.split()[:2] == [f"{site.url}/", "3"]
    site.paths["/a.html"] = Reply(status=500)
    assert run("crawl", f"{site.url}/a.html").exit_code == 1
    run("crawl", "--site", f"{site.url}/law/")
    assert len(run("crawl", "--list").output.splitlines()) == 2


def test_added_pages_get_the_labels_of_their_urls(run, tmp_path, index, monkeypatch):
    (table := tmp_path / "a.csv").write_text("url,title\nhttps://a.example/law/x,X")
    monkeypatch.setenv("GOALSEARCH_URL_LABELS", "faculty")
    assert "a label and a pattern" in run("add", str(table)).output
    monkeypatch.setenv("GOALSEARCH_URL_LABELS", "Faculty=Law school /law/,faculty=Arts /arts/")
    run("add", str(table))
    assert [page.labels for page in index.pages()] == [(("faculty", "Law school"),)]


def test_help_and_a_search_load_no_reader_of_documents(run, site, tmp_path):
    site.paths["/"] = page("Home")
    run("crawl", site.url)
    heavy = {"ada_url", "docx", "httpx", "pptx", "pypdfium2", "python_calamine", "socksio"}
    for arguments in (["--help"], ["--data", tmp_path, "search", "home"]):
        command = [sys.executable, "-X", "importtime", "-m", "searchapp", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert heavy & set(imports.split()) == set()


def test_a_crawl_that_finds_no_page_fails_and_says_why(run, site):
    site.answer_all(Reply(status=503))
    result = run("crawl", site.url)
    assert result.exit_code == 1
    assert "503 Service Unavailable" in result.output


def test_the_scheduler_crawls_again_and_the_status_shows_an_outage(run, site, tmp_path, indexed):
    site.paths["/"] = page("Home")
    run("crawl", site.url)
    site.answer_all(Reply(status=503))
    installation = Installation(tmp_path)
    suggester = installation.suggester
    suggester.runs.request(CRAWL_JOB)
    (scheduler := Scheduler(suggester.database, installation.jobs())).start()
    try:
        [warning] = eventually(lambda: suggester.runs.status(CRAWL_JOB).report.get("warnings"))
    finally:
        scheduler.stop()
    assert any(warning in shown for shown in status(suggester, jobs=[CRAWL_JOB]).warnings)
    assert indexed() == {"/"}


@pytest.fixture
def unscheduled(run, site, tmp_path, monkeypatch):
    """The app with crawl_hours = 0, after one crawl of a healthy site."""
    monkeypatch.setenv("GOALSEARCH_CRAWL_HOURS", "0")
    site.paths = {"/": page("Home", "/a", "/b"), "/a": page("A"), "/b": page("B")}
    assert run("crawl", site.url).exit_code == 0
    return Campus(tmp_path, pages=[])


@pytest.mark.parametrize(
    ("broken", "in_full", "in_public"),
    [
        (lambda _: Reply(status=503), "could not be crawled", "cannot be crawled"),
        (lambda p: "" if "." in p else Reply(status=500), "answered 500", "cannot be crawled"),
        (lambda _: Reply(status=403), "is held", "is held"),
    ],
    ids=["down", "pages fail", "held"],
)
def test_every_status_names_a_site_in_trouble(run, site, unscheduled, broken, in_full, in_public):
    working, site.paths, site.otherwise = site.paths, {}, broken
    assert run("crawl").exit_code == 1
    overview, health = unscheduled.admin().get("/admin/").text, unscheduled.get("/healthz")
    assert in_full in overview
    assert "Healthy" not in overview
    assert in_full in run("status").output
    assert (health.json["status"], site.url in health.text) == ("degraded", False)
    assert in_public in health.json["problems"][0]
    site.paths, site.otherwise = working, lambda _: Reply(status=404)
    assert run("crawl").exit_code == 0
    assert unscheduled.get("/healthz").json["status"] == "ok"


def test_one_dead_site_does_not_fail_the_crawl_of_another(run, site, other, unscheduled):
    other.answer_all(Reply(status=503))
    assert [run("crawl", *urls).exit_code for urls in ([other.url], [site.url], [])] == [1, 0, 1]
    run("crawl", "--forget", other.url)
    assert unscheduled.get("/healthz").json["status"] == "ok"


@pytest.mark.parametrize("way", ["command", "button"])
def test_the_operator_accepts_a_held_crawl(run, site, unscheduled, indexed, way):
    assert run("crawl", "--accept", site.url).exit_code == 1
    site.paths |= dict.fromkeys(["/a", "/b"], Reply(status=403))
    run("crawl")
    assert len(indexed()) == 3
    if way == "command":
        assert run("crawl", "--accept", site.url).exit_code == 0
    else:
        overview = (admin := unscheduled.admin()).get("/admin/")
        [name] = attributes(overview, "[action='/admin/button'] [name=name]", "value")
        form = {"csrf": csrf_of(overview), "name": name}
        assert (admin.post("/admin/button", data=form).status_code, len(indexed())) == (303, 3)
        recrawl(str(unscheduled.installation.folder))
        assert admin.post("/admin/button", data=form).status_code == 400
    eventually(lambda: indexed() == {"/"})
    assert unscheduled.get("/healthz").json["status"] == "ok"


def test_clicks_pool_on_a_crawled_page_and_its_destination_goes_with_it(run, site, tmp_path):
    site.paths = {"/": page("Home", "/fees", "/fees?utm_source=x#top"), "/fees": page("Fees")}
    run("crawl", site.url)
    urls = [f"{site.url}/fees", f"{site.url}/fees?utm_source=x#top"] * 4
    rows = [
        {"time": f"2026-04-1{n}", "visitor": n, "query": "fees", "url": u}
        for n, u in enumerate(urls)
    ]
    (log := tmp_path / "log.json").write_text(json.dumps(rows))
    suggester = Installation(tmp_path).suggester
    suggester.import_log(log)
    suggester.recompute(as_of=datetime(2026, 4, 20, tzinfo=UTC))
    assert suggester.suggest("fees").destination.url == f"{site.url}/fees"
    site.paths["/fees"] = Reply(status=410)
    run("crawl")
    eventually(lambda: suggester.suggest("fees").destination is None)


def test_a_page_can_be_removed_and_searched_for_during_a_crawl(site, crawler, index, indexed):
    index.add([Page("https://a.example/", "Old"), Page("https://b.example/", "Kept")])
    asked, release = threading.Event(), threading.Event()
    site.paths["/"] = lambda _: (asked.set(), release.wait(), page("Home"))[-1]
    with ThreadPoolExecutor() as pool:
        crawling = pool.submit(crawler.crawl, [site.url])
        assert asked.wait(60)
        removed, found = index.remove(["https://a.example/"]), index.search("kept").total
        release.set()
    assert (removed, found, crawling.result().pages) == (1, 1, 1)
    assert indexed() == {"/", "https://b.example/"}


@pytest.mark.parametrize(
    "progress", [8, *(pytest.param(n, marks=pytest.mark.soak) for n in (3, 13))]
)
def test_a_killed_crawl_resumes_and_ends_as_a_whole_one_does(run, site, tmp_path, index, progress):
    site.otherwise = lambda path: page(path, *((f"/{n}", f"Page {n}") for n in range(20)))
    with subprocess.Popen([sys.executable, "-c", HASTY_CRAWL, tmp_path, site.url]) as crawl:
        eventually(lambda: len(site.asked()) >= progress)
        crawl.kill()
    assert index.problem() is None
    assert index.count() >= progress - 2
    assert run("crawl").output.startswith("21 pages from 1 site")
    assert {index.get(f"{site.url}/{n}").anchors for n in range(20)} == {
        (f"Page {n}",) for n in range(20)
    }
    assert len(site.asked(200)) <= 21 + 2
