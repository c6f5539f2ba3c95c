"""Whether a worker's memory levels off over a million distinct searches, all logged."""

import random
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from werkzeug.test import create_environ

from bench import corpora
from bench.rows import Row
from searchapp.app import build_app
from searchapp.installation import Installation
from tests.support.server import BROWSER

_READINGS = 10


def measure(work: Path, quick: bool) -> Iterator[Row]:
    """The worker is a process of its own, as memory that this one has freed would hide growth."""
    size = 5_000 if quick else 1_000_000
    with TemporaryDirectory(dir=work) as folder:
        Path(folder, "goalsearch.toml").write_text('trusted_proxies = 1\nadmin_password = "unused"')
        Installation(folder).index.add(corpora.docs(work, quick=True))
        with ProcessPoolExecutor(1, get_context("spawn")) as worker:
            readings = worker.submit(_readings, folder, size).result()
    name = f"A worker's private memory after {size:,} distinct searches"
    yield Row(name, "MB", readings[-1], "after a fifth of them", readings[1], 0.95)


def _readings(folder: str, size: int) -> list[float]:
    installation, readings = Installation(folder), []
    pages = installation.index.pages()
    words = sorted({word for page in pages for word in re.findall(r"\b[a-z]{3,}\b", page.body)})
    app, environ = build_app(installation, scheduler=False), create_environ("/search")
    requests = _requests(words)
    for _ in range(_READINGS):
        for request in islice(requests, size // _READINGS):
            list(app(environ | request, _check))
        readings.append(_megabytes())
        print(f"{readings[-1]:.1f} MB", flush=True)
    return readings


def _requests(words: list[str]) -> Iterator[dict[str, str]]:
    """Every pair of words in a scrambled order, each from an address of its own."""
    rng, pairs = random.Random(0), len(words) ** 2
    for number in count():
        first, second = divmod(number * 1_000_003 % pairs, len(words))
        yield {
            "QUERY_STRING": urlencode({"q": f"{words[first]} {words[second]}"}),
            "HTTP_USER_AGENT": BROWSER,
            "HTTP_X_FORWARDED_FOR": ".".join(map(str, (11, *rng.randbytes(3)))),
        }


def _check(status: str, *_: object) -> None:
    assert status.startswith("200"), status


def _megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) / 1000
