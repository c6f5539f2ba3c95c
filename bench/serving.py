"""The results page and the API over HTTP: against OpenSearch and Meilisearch, and beside jobs."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import quote_plus

import httpx
from sqlalchemy import func, select

from bench import corpora
from bench.crawling import served
from bench.load import Load, load
from bench.rows import Row
from bench.search_peers import Meilisearch
from goalindex import Page
from goalstore.schema import searches
from goalsuggest.simulation import Interest, record, simulate
from searchapp.installation import Installation
from tests.support.opensearch import OpenSearch
from tests.support.server import Server
from tests.support.waiting import eventually

CONNECTIONS = 16
WORKERS = os.cpu_count() or 1
ROUNDS = 5
DAY = 86_400

Requests = Sequence[tuple[str, str]]
Rounds = Sequence[Sequence[str]]


def measure(work: Path, quick: bool) -> Iterator[Row]:
    pages = corpora.docs(work, quick)
    queries = corpora.queries(pages, 3_000 if quick else 48_000, seed=7)
    seconds = 1 if quick else 5
    with TemporaryDirectory(dir=work) as folder:
        installation = _installation(Path(folder), work, queries, quick)
        random.Random(0).shuffle(queries)
        yield from _against_opensearch(installation, pages, queries, seconds)
        yield from _against_meilisearch(installation, pages, queries, seconds)
        yield from _beside_jobs(installation, work, _ours(queries), seconds)


def _ours(queries: Sequence[str], path: str = "/search") -> Requests:
    return [(f"{path}?q={quote_plus(query)}", "") for query in queries]


def _theirs(queries: Sequence[str], options: str = "") -> Requests:
    return [(f"/pages/_search{options}", json.dumps(_peer_search(query))) for query in queries]


def _repeating(queries: Sequence[str], seed: int) -> list[str]:
    """Drawn by Zipf's law, as the queries of a real log are."""
    weights = [1 / rank for rank in range(1, len(queries) + 1)]
    return random.Random(seed).choices(queries, weights, k=len(queries))


def _installation(folder: Path, work: Path, queries: Sequence[str], quick: bool) -> Installation:
    """The docs corpus, and two months of simulated traffic on every other query."""
    index = corpora.docs_index(work, quick)
    shutil.copytree(index.folder, folder / "index")
    interests = []
    for rank, query in enumerate(queries[::2]):
        urls = [hit.url for hit in index.search(query, snippets=False).hits]
        chances = dict(zip(urls, (0.4, 0.2, 0.1, 0.05), strict=False))
        interests.append(Interest(query, chances, popularity=1 / (rank + 20)))
    installation, now = Installation(folder), time.time()
    record(installation.suggester.log, simulate(interests, now - 60 * DAY, now, len(queries) / 10))
    installation.suggester.recompute()
    return installation


def _against_opensearch(
    installation: Installation,
    pages: Sequence[Page],
    queries: Sequence[str],
    seconds: int,
) -> Iterator[Row]:
    warm_up, *rounds = (queries[part :: ROUNDS + 1] for part in range(ROUNDS + 1))
    with OpenSearch(heap="2g") as peer, httpx.Client(base_url=peer.url, timeout=300) as client:
        _fill_peer(client, pages)
        _check_agreement(client, installation, warm_up[:200])
        _warm_up(peer.url, _theirs(warm_up), 4 * seconds)
        with Server(installation.folder, WORKERS) as server:

            def race(name: str, target: float, rounds: Rounds, options: str) -> Iterator[Row]:
                ours = (_logged_load(server, installation, _ours(q), seconds) for q in rounds)
                theirs = (load(peer.url, _theirs(q, options), CONNECTIONS, seconds) for q in rounds)
                return _by_turns(
                    f"Results page, logged, {name}", ours, "OpenSearch", theirs, target
                )

            load(server.url, _ours(warm_up), CONNECTIONS, seconds)
            yield from race("every query distinct", 3, rounds, "")
            cached, rounds = "?request_cache=true", [_repeating(queries, n) for n in range(ROUNDS)]
            load(server.url, _ours(_repeating(queries, -ROUNDS)), CONNECTIONS, seconds)
            load(peer.url, _theirs(_repeating(queries, -ROUNDS), cached), CONNECTIONS, seconds)
            yield from race("queries repeating, caches on", 5, rounds, cached)


def _against_meilisearch(
    installation: Installation, pages: Sequence[Page], queries: Sequence[str], seconds: int
) -> Iterator[Row]:
    titles = {"limit": 10, "attributesToRetrieve": ["url", "title"]}
    snippets = titles | {
        "attributesToCrop": ["body"],
        "attributesToHighlight": ["body"],
        "cropLength": 35,
    }
    rng = random.Random(0)
    typed = [query[: rng.randint(2, len(query))] for query in queries]
    with Meilisearch(pages) as peer, Server(installation.folder, WORKERS) as server:
        for name, path, asked, options, target in (
            ("/api/search, logged", "/api/search", queries, snippets, 15),
            (
                "Pages while typing",
                "/api/complete",
                list(dict.fromkeys(typed)),
                titles | {"limit": 5},
                2,
            ),
        ):
            rounds = [asked[part :: ROUNDS + 1] for part in range(ROUNDS + 1)]
            bodies = ([(peer.SEARCH, json.dumps(options | {"q": q})) for q in r] for r in rounds)
            ours = (load(server.url, _ours(some, path), CONNECTIONS, seconds) for some in rounds)
            theirs = (load(peer.url, some, CONNECTIONS, seconds) for some in bodies)
            next(ours), next(theirs)  # to warm up
            yield from _by_turns(name, ours, "Meilisearch", theirs, target)


def _by_turns(
    name: str, ours: Iterator[Load], peer: str, theirs: Iterator[Load], target: float
) -> Iterator[Row]:
    """One side and then the other, so that both meet the same noise."""
    sides = list(zip(*zip(ours, theirs, strict=True), strict=True))
    rates = [median(run.per_second for run in runs) for runs in sides]
    yield Row(name, "requests/s", rates[0], peer, rates[1], target, more_is_better=True)
    tails = [median(run.p99_ms for run in runs) for runs in sides]
    yield Row(f"{name}, 99th percentile", "ms", tails[0], peer, tails[1])


def _warm_up(url: str, requests: Requests, seconds: int) -> None:
    """The JVM gains speed for minutes. Go on until two rounds in a row have brought nothing."""
    rates: list[float] = []
    while len(rates) < 3 or (max(rates[-2:]) > 1.03 * max(rates[:-2]) and len(rates) < 10):
        rates.append(load(url, requests, CONNECTIONS, seconds).per_second)


def _logged_load(
    server: Server, installation: Installation, requests: Requests, seconds: int
) -> Load:
    def logged() -> int:
        with installation.suggester.database.reading() as connection:
            return connection.scalar(select(func.count()).select_from(searches)) or 0

    before = logged()
    run = load(server.url, requests, CONNECTIONS, seconds)
    assert logged() - before >= run.requests, "Some searches were answered but not logged."
    return run


def _fill_peer(client: httpx.Client, pages: Sequence[Page]) -> None:
    """One merged shard with term vectors, for the fast vector highlighter: its quickest."""
    text = {"type": "text", "analyzer": "english"}
    properties = {
        "url": {"type": "keyword", "index": False, "store": True},
        "title": text | {"store": True},
        "body": text | {"store": True, "term_vector": "with_positions_offsets"},
    }
    definition = {
        "settings": {"number_of_shards": 1, "number_of_replicas": 0},
        "mappings": {"_source": {"enabled": False}, "properties": properties},
    }
    client.put("/pages", json=definition).raise_for_status()
    documents = ({name: getattr(page, name) for name in properties} for page in pages)
    while batch := list(islice(documents, 500)):
        lines = "".join(f'{{"index": {{}}}}\n{json.dumps(document)}\n' for document in batch)
        headers = {"Content-Type": "application/x-ndjson"}
        assert not client.post("/pages/_bulk", content=lines, headers=headers).json()["errors"]
    client.post("/pages/_forcemerge?max_num_segments=1").raise_for_status()
    client.post("/pages/_refresh").raise_for_status()


def _peer_search(query: str) -> dict[str, object]:
    fields = ["title^3", "body"]
    match = {"query": query, "fields": fields, "type": "cross_fields", "operator": "and"}
    snippet = {"type": "fvh", "number_of_fragments": 1, "fragment_size": 200}
    return {
        "query": {"multi_match": match},
        "stored_fields": ["url", "title"],
        "highlight": {"fields": {"body": snippet}},
    }


def _check_agreement(
    client: httpx.Client, installation: Installation, queries: Sequence[str]
) -> None:
    """The analyzers differ a little, so totals should be close, not equal."""
    ratios = []
    for query in queries:
        hits = client.post("/pages/_search", json=_peer_search(query)).json()["hits"]
        ratios.append(hits["total"]["value"] / max(installation.index.search(query).total, 1))
    assert 0.8 < median(ratios) < 1.25, "OpenSearch finds other pages than we do."


def _beside_jobs(
    installation: Installation, work: Path, requests: Requests, seconds: int
) -> Iterator[Row]:
    """One searcher, on an idle machine and then on a busy one. No query is asked twice."""
    parts = iter([requests[part::6] for part in range(6)])

    def median_ms(server: Server) -> float:
        load(server.url, next(parts), 1, 1)
        return load(server.url, next(parts), 1, seconds).median_ms

    with Server(installation.folder, recompute_seconds=DAY) as server:
        idle = median_ms(server)
        with ExitStack() as stack:
            _start_crawl(stack, installation, work)
            crawling = median_ms(server)
    with Server(installation.folder, recompute_seconds=0.01) as server:  # one run after another
        recomputing = median_ms(server)
    for job, busy in (("recompute", recomputing), ("crawl", crawling)):
        yield Row(f"Results page during a {job}, median", "ms", busy, "twice idle", 2 * idle, 1)


def _start_crawl(stack: ExitStack, installation: Installation, work: Path) -> None:
    sites = [stack.enter_context(served(folder)) for folder in corpora.docs_sites(work).values()]
    arguments = ["crawl", "--data", str(installation.folder), *(site.url for site in sites)]
    crawl = subprocess.Popen(
        [sys.executable, "-m", "searchapp", *arguments],
        env=os.environ | {"GOALSEARCH_CRAWL_DELAY_SECONDS": "0"},
        stderr=subprocess.DEVNULL,
    )
    stack.enter_context(crawl)
    stack.callback(crawl.kill)
    eventually(lambda: any(site.downloads for site in sites))
