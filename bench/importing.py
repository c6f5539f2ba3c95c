"""A million rows of simulated traffic through `goalsearch log import`, in each kind of file."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from typing import NamedTuple
from urllib.parse import quote_plus

import numpy as np
import psutil

from bench.rows import Row

SITE = "https://uni.example"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

Visit = tuple[datetime, str, str, str]


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def measure(work: Path, quick: bool) -> Iterator[Row]:
    rows = 20_000 if quick else 1_000_000
    for kind, write in _WRITERS.items():
        with TemporaryDirectory(dir=work) as folder:
            file = Path(folder, "log")
            with file.open("w") as lines:
                lines.writelines(write(rows))
            run = run_command(f"{folder}/data", "log", "import", str(file), "--site", SITE)
        assert f"took {rows:,} of {rows:,} rows" in run.output, run.output
        name = f"Import {rows:,} rows of {kind}"
        yield Row(name, "s", run.seconds, "limit", 30, target=1)
        yield Row(f"{name}, memory", "MB", run.megabytes, "limit", 500, target=1)


def run_command(data: str, *arguments: str, **environment: str) -> Run:
    """Run `goalsearch` from start to exit, and watch the memory of it and its children."""
    command = [Path(sys.executable).with_name("goalsearch"), "--data", data, *arguments]
    start, peak = perf_counter(), 0
    with psutil.Popen(command, stdout=PIPE, text=True, env=os.environ | environment) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            sleep(0.05)
        output = process.communicate()[0]
    assert process.returncode == 0, output
    return Run(output, perf_counter() - start, peak / 2**20)


def _visits(count: int) -> Iterator[Visit]:
    """Over 90 days, with about a third of the queries distinct and a long tail of pages."""
    random = np.random.default_rng(1)
    times = np.sort(random.integers(1_770_000_000, 1_770_000_000 + 90 * 86_400, count))
    visitors = random.integers(0, max(count // 4, 1), count)
    queries = random.zipf(1.1, count) % 1_000_003
    pages = (queries * 7 + random.integers(0, 3, count)) % 50_000
    for time, who, query, page in zip(times, visitors, queries, pages, strict=True):
        address = f"10.{who >> 16}.{who >> 8 & 255}.{who & 255}"
        yield datetime.fromtimestamp(time, UTC), address, f"Course {query:x} fees", f"/page/{page}"


def _csv(rows: int) -> Iterator[str]:
    yield "time,visitor,query,url\n"
    for time, address, query, path in _visits(rows):
        yield f"{time.isoformat()},{address},{query},{SITE}{path}\n"


def _access_log(rows: int) -> Iterator[str]:
    for time, address, query, path in _visits(rows // 2):
        search = f"/search?q={quote_plus(query)}"
        for target, referrer in ((search, "-"), (path, SITE + search)):
            request = f'[{time:%d/%b/%Y:%H:%M:%S %z}] "GET {target} HTTP/1.1" 200 512'
            yield f'{address} - - {request} "{referrer}" "{BROWSER}"\n'


def _insights(rows: int) -> Iterator[str]:
    for number, (time, address, query, path) in enumerate(_visits(rows // 2)):
        common = {"query_id": f"q{number}", "client_id": address, "timestamp": time.isoformat()}
        attributes = {"object": {"object_id": path}, "position": {"ordinal": 1}}
        yield json.dumps(common | {"user_query": query}) + "\n"
        yield json.dumps(common | {"action_name": "click", "event_attributes": attributes}) + "\n"


_WRITERS: dict[str, Callable[[int], Iterator[str]]] = {
    "CSV": _csv,
    "access log": _access_log,
    "User Behavior Insights": _insights,
}
