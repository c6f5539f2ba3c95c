"""What suggestions and completions cost, on a log of over a million distinct queries."""

import random
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from werkzeug.test import create_environ

from bench import corpora, logs
from bench.rows import Row, latencies
from goalsuggest import Advice, Suggester
from searchapp.app import build_app
from searchapp.installation import Installation
from tests.support.server import PASSWORD, visitor

ASKED, ASKED_AGAIN = 4000, 300


def measure(work: Path, quick: bool) -> Iterator[Row]:
    with TemporaryDirectory(dir=work) as folder:
        shutil.copytree(corpora.docs_index(work, quick).folder, Path(folder) / "index")
        logs.copy_of_big_log(work, quick, Path(folder))
        (Path(folder) / "goalsearch.toml").write_text(f'admin_password = "{PASSWORD}"')
        installation = Installation(Path(folder))
        installation.suggester.recompute(datetime.fromtimestamp(logs.END, UTC))
        app = build_app(installation, scheduler=False)

        def timed(path: str, queries: list[str], first_visitor: int) -> tuple[float, float]:
            requests = [
                create_environ(path, query_string={"q": query}, headers=visitor(first_visitor + n))
                for n, query in enumerate(queries)
            ]
            return latencies(lambda request: b"".join(app(request, _expect_success)), requests)

        warm_up, asked = _queries(work, quick)
        timed("/search", warm_up, 0)
        with patch.multiple(Suggester, suggest=lambda *_, **__: Advice(), boosts=lambda *_: {}):
            bare, _ = timed("/search", asked, ASKED)
        whole, _ = timed("/search", asked, 2 * ASKED)
        timed("/search", asked[:ASKED_AGAIN], 4 * ASKED)
        again, _ = timed("/search", asked[:ASKED_AGAIN], 5 * ASKED)
        search, _ = timed("/api/search", asked, 3 * ASKED)
        chance = random.Random(0)
        prefixes = list({query[: chance.randint(2, len(query))]: None for query in asked})
        completion, _ = timed("/api/complete", prefixes, 0)
    yield Row(
        "Results page with suggestions, median", "ms", whole, "1.25 × without", 1.25 * bare, 1
    )
    yield Row("The same for a query asked before", "ms", again, "1.25 × without", 1.25 * bare, 1)
    yield Row("Completion, median", "ms", completion, "a search", search, 1)


def _queries(work: Path, quick: bool) -> tuple[list[str], list[str]]:
    """Two sets of distinct queries. Half come from the log's commonest, and half are made anew."""
    pages = corpora.docs(work, quick)
    logged = [interest.query for interest in logs.interests(pages, ASKED)]
    mixed = list(dict.fromkeys(logged + corpora.queries(pages, ASKED, seed=11)))
    random.Random(0).shuffle(mixed)
    return mixed[ASKED:], mixed[:ASKED]


def _expect_success(status: str, *_: object) -> None:
    assert status.startswith("200"), status
