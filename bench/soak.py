"""Whether a worker's memory levels off over a million distinct searches, all logged."""

import random
import re
from collections.abc import Iterator
from itertools import count, islice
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
    pages, size = corpora.docs(work, quick=True), 5_000 if quick else 1_000_000
    words = sorted({word for page in pages for word in re.findall(r"\b[a-z]{3,}\b", page.body)})
    with TemporaryDirectory(dir=work) as folder:
        Path(folder, "goalsearch.toml").write_text("trusted_proxies = 1")
        installation = Installation(folder)
        installation.index.add(pages)
        app, environ = build_app(installation, scheduler=False), create_environ("/search")
        readings, requests = [], _requests(words)
        for _ in range(_READINGS):
            for request in islice(requests, size // _READINGS):
                list(app(environ | request, _check))
            readings.append(_megabytes())
            print(f"{readings[-1]:.0f} MB", flush=True)
    name = f"Private memory after {size:,} distinct searches"
    yield Row(name, "MB", readings[-1], "after a fifth of them", readings[1], 0.95)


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
