"""How long the command line makes one wait, start-up included."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import corpora
from bench.rows import Row, latencies, seconds
from searchapp.installation import Installation
from tests.support.server import Server

RUNS = 7


def measure(work: Path, quick: bool) -> Iterator[Row]:
    queries = corpora.queries(corpora.docs(work, quick), RUNS)
    with TemporaryDirectory(dir=work) as folder:
        shutil.copytree(corpora.docs_index(work, quick).folder, Path(folder, "index"))
        Installation(folder).suggester.recompute()
        helping, _ = latencies(_run, [["--help"]] * RUNS)
        searching, _ = latencies(_run, [["search", query, "--data", folder] for query in queries])
        demo = Server(Path(folder, "demo"), command=["demo"])
        starting = seconds(demo.start)
        demo.stop()
    yield Row("goalsearch --help", "s", helping / 1000, "limit", 0.3, target=1)
    yield Row("goalsearch search, on the docs corpus", "s", searching / 1000, "limit", 1, target=1)
    yield Row("goalsearch demo, until it serves", "s", starting, "limit", 30, target=1)


def _run(arguments: list[str]) -> None:
    subprocess.run([sys.executable, "-m", "searchapp", *arguments], check=True, capture_output=True)
