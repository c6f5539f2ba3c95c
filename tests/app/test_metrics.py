import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from searchapp.app import build_app
from searchapp.installation import Installation
from searchapp.metrics import RequestCounts
from tests.support.campus import PAGES, Campus
from tests.support.server import BEARER, TOKEN

SEARCHES = ("goalsearch_requests_total", "/api/search", "2xx")


def samples(text):
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(s.name, *(s.labels[name] for name in sorted(s.labels))): s.value for s in found}


def scrape(app):
    return samples(app.test_client().get("/metrics", headers=BEARER).text)


def test_every_worker_reports_the_requests_of_all_and_the_status(tmp_path):
    campus = Campus(tmp_path, api_token=TOKEN)
    other = build_app(Installation(tmp_path), scheduler=False)
    for app in (campus.app, other, other):
        app.test_client().get("/api/search?q=fees")
    campus.get("/api/search", q="word " * 100)
    campus.get("/no/such/page")
    campus.suggester.recompute()
    with pytest.raises(OSError), campus.suggester.runs.leased("reports"):
        raise OSError
    for found in map(scrape, (campus.app, other)):
        assert all(name.startswith("goalsearch_") for name, *_ in found)
        assert found[SEARCHES] == 3
        assert found["goalsearch_requests_total", "/api/search", "4xx"] == 1
        assert found["goalsearch_requests_total", "other", "4xx"] == 1
        assert found["goalsearch_request_seconds_count", "/api/search"] == 4
        assert found["goalsearch_request_seconds_sum", "/api/search"] > 0
        assert (found["goalsearch_pages",], found["goalsearch_healthy",]) == (len(PAGES), 0)
        assert found["goalsearch_job_failed", "reports"] == 1
        assert found["goalsearch_job_success_timestamp_seconds", "recompute"] > 0


def count_and_die(counts, together):
    counts.add("/search", "200 OK", 0)
    together.wait(60)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: counts.add("/search", "200 OK", 0), range(999)))
    os.kill(os.getpid(), signal.SIGKILL)


def test_no_count_is_lost_between_processes_or_with_a_killed_one(tmp_path):
    counts, context = RequestCounts(tmp_path), multiprocessing.get_context("fork")
    for _ in range(2):
        arguments = (counts, context.Barrier(3))
        workers = [context.Process(target=count_and_die, args=arguments) for _ in range(3)]
        for step in (context.Process.start, context.Process.join):
            list(map(step, workers))
    assert counts.totals().max() == 6000
    assert len([file for file in tmp_path.iterdir() if file.stat().st_size > 100]) == 3


def test_a_worker_that_cannot_write_counts_for_itself(tmp_path):
    (tmp_path / "file").touch()
    counts = RequestCounts(tmp_path / "file" / "metrics")
    counts.add("/search", "200 OK", 0)
    assert counts.totals().max() == 1
