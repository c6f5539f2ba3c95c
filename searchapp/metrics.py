"""Metrics for Prometheus: the requests that this machine's workers answered, and the status.

Each worker counts in a memory-mapped file of its own, and a scrape adds up the files. A new worker
takes over the file of one that has ended, so counters never fall and the files stay few.
"""

import os
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from mmap import mmap
from pathlib import Path
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import numpy as np
from filelock import FileLock, Timeout
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from goalstore.arrays import Array
from goaltext import fingerprint
from searchapp.installation import Installation

ROUTES = (
    "other",
    "/search",
    "/api/search",
    "/api/complete",
    "/dialog/results",
    "/choose",
    "/click",
    "/api/pages",
    "/api/pages/refresh",
)
STATUSES = ("2xx", "3xx", "4xx", "5xx")
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, float("inf"))

# A file has a row for each route: its seconds in all, a count by status, and a count by bucket.
_BY_STATUS, _BY_BUCKET = 1, 1 + len(STATUSES)
_WIDTH = _BY_BUCKET + len(BUCKETS)
_BYTES = 8 * _WIDTH * len(ROUTES)
_ROW_STARTS = {route: number * _WIDTH for number, route in enumerate(ROUTES)}
_SUFFIX = f".{fingerprint(repr((ROUTES, STATUSES, BUCKETS))):x}"  # no other layout is misread


class RequestCounts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._adding = threading.Lock()
        self._process: int | None = None
        self._in_memory = bytearray(_BYTES)

    def counting(self, app: WSGIApplication) -> WSGIApplication:
        def counted(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            def start(status: str, *rest: Any) -> Any:
                self.add(path, status, perf_counter() - began)
                return start_response(status, *rest)

            path, began = environ.get("PATH_INFO", ""), perf_counter()
            return app(environ, start)

        return counted

    def add(self, path: str, status: str, seconds: float) -> None:
        row = _ROW_STARTS.get(path, 0)
        with self._adding:
            if self._process != os.getpid():  # not at import, as a server may fork after that
                self._counts, self._process = memoryview(self._claim()).cast("d"), os.getpid()
            self._counts[row] += seconds
            self._counts[row + _BY_STATUS + int(status[0]) - 2] += 1
            self._counts[row + _BY_BUCKET + bisect_left(BUCKETS, seconds)] += 1

    def totals(self) -> Array:
        contents = [bytes(self._in_memory), *map(Path.read_bytes, self._folder.glob(f"*{_SUFFIX}"))]
        whole = [np.frombuffer(content) for content in contents if len(content) == _BYTES]
        totals: Array = np.sum(whole, axis=0)
        return totals.reshape(len(ROUTES), _WIDTH)

    def _claim(self) -> mmap | bytearray:
        """The first file that no living worker holds. On a full disk, memory has to do."""
        with suppress(OSError, ValueError):
            for number in count():
                with suppress(Timeout):
                    self._held = FileLock(self._folder / f"{number}.lock", thread_local=False)
                    self._held.acquire(blocking=False)
                    with (self._folder / f"{number}{_SUFFIX}").open("a+b", buffering=0) as file:
                        # Real zeros: a write to a sparse mapping on a full disk ends the process.
                        file.write(bytes(max(_BYTES - file.tell(), 0)))
                        return mmap(file.fileno(), _BYTES)
        return self._in_memory


class Metrics(Collector):
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self.requests = RequestCounts(installation.suggester.database.folder / "metrics")

    def scrape(self) -> Response:
        return Response(generate_latest(self), content_type=CONTENT_TYPE_LATEST)

    def collect(self) -> Iterator[Metric]:
        yield from self._request_metrics()
        yield from self._status_metrics()

    def _request_metrics(self) -> tuple[Metric, Metric]:
        requests = CounterMetricFamily(
            "goalsearch_requests", "Requests answered.", labels=["route", "status"]
        )
        durations = HistogramMetricFamily(
            "goalsearch_request_seconds", "Time taken to answer.", labels=["route"]
        )
        bounds = [str(bound).replace("inf", "+Inf") for bound in BUCKETS]
        for route, row in zip(ROUTES, self.requests.totals(), strict=True):
            for status, number in zip(STATUSES, row[_BY_STATUS:_BY_BUCKET], strict=True):
                requests.add_metric([route, status], number)
            buckets = zip(bounds, row[_BY_BUCKET:].cumsum(), strict=True)
            durations.add_metric([route], list(buckets), row[0])
        return requests, durations

    def _status_metrics(self) -> Iterator[Metric]:
        """What cannot be read just now is left out."""
        status, pages = self._installation.status(), self._installation.page_count()
        for name, about, value in (
            ("healthy", "1 if nothing needs attention.", status.healthy and pages is not None),
            ("pages", "Pages in the index.", pages),
            ("events_waiting", "Events that wait for the database.", status.log.waiting),
            ("events_dropped", "Events dropped in the last week.", status.log.dropped),
        ):
            if value is not None:
                yield GaugeMetricFamily(f"goalsearch_{name}", about, value)
        failed, succeeded, took = (
            GaugeMetricFamily(f"goalsearch_job_{name}", about, labels=["name"])
            for name, about in (
                ("failed", "1 if the job's last run failed."),
                ("success_timestamp_seconds", "When its last successful run ended."),
                ("duration_seconds", "How long that run took."),
            )
        )
        for name, job in status.jobs.items():
            failed.add_metric([name], bool(job.error))
            if job.last_success:
                succeeded.add_metric([name], job.last_success.timestamp())
                took.add_metric([name], job.duration or 0)
        yield from (failed, succeeded, took)
