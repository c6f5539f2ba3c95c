"""Library search beside tantivy and stock Whoosh: ten hits, the total and the hits per site."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench import corpora
from bench.rows import Row, latencies
from bench.search_peers import StockWhoosh, Tantivy, emptied
from goalindex import Index, Page
from goaltext import parse

Search = Callable[[str], Any]


def measure(work: Path, quick: bool) -> Iterator[Row]:
    yield from _on_docs(work, quick)
    one_liners = corpora.one_liners(work, quick)
    for size in (len(one_liners), 10_000 if quick else 500_000):
        pages = list(corpora.repeated(one_liners, size))
        index = Index(emptied(work / "one-liners-index"))
        index.add(pages)
        peer = Tantivy(work / "one-liners-tantivy", pages)
        asked = corpora.queries(one_liners, 200 if quick else 3000)
        _check_agreement(index, peer, asked)
        yield from _race(f"{size:,} one-line pages", index.search, peer.search, asked, 1)


def _on_docs(work: Path, quick: bool) -> Iterator[Row]:
    pages, index = corpora.docs(work, quick), corpora.docs_index(work, quick)
    peer = Tantivy(work / "docs-tantivy", pages)
    asked = corpora.queries(pages, 200 if quick else 2000)
    _check_agreement(index, peer, asked)
    yield from _race("Search with snippets", index.search, peer.search, asked, 5)
    bare, bare_peer = partial(index.search, snippets=False), Tantivy(work / "bare", pages, False)
    yield from _race("Search without snippets", bare, bare_peer.search, asked, 2)
    name = "The same, with tantivy giving no URLs, titles or site counts"
    yield from _race(name, bare, bare_peer.rank, asked, None)

    stock = work / ("docs-whoosh-quick" if quick else "docs-whoosh")
    whoosh = StockWhoosh(stock, None if any(stock.glob("*.seg")) else pages)
    ours, theirs = (_timed(search, asked[:300])[0] for search in (index.search, whoosh.search))
    yield Row("Search with snippets, median", "ms", ours, "stock Whoosh", theirs, 30)

    for kind, (texts, our_search, peer_search) in _kinds(pages, asked[:300], index, peer).items():
        if peer_search == peer.search:
            _check_agreement(index, peer, texts)
        yield from _race(kind, our_search, peer_search, texts, 1)
    yield from _extras(index, asked)


def _kinds(
    pages: list[Page], asked: list[str], index: Index, peer: Tantivy
) -> dict[str, tuple[list[str], Search, Search]]:
    """Kinds of query that might be a cliff, and how each engine is asked them."""
    pairs = [text.split()[:2] for text in asked if " " in text]
    sample = " ".join(page.body[:2000] for page in pages[::10]).lower()
    common = [word for word, _ in Counter(re.findall("[a-z]+", sample)).most_common(12)]
    host = pages[len(pages) // 2].url.split("/")[2]
    both = index.search, peer.search
    return {
        "Phrases": ([f'"{a} {b}"' for a, b in pairs], *both),
        "OR": ([f"{a} OR {b}" for a, b in pairs], *both),
        "Exclusions": ([f"{a} -{b}" for a, b in pairs], *both),
        "Very common words": ([f"{a} {b}" for a in common for b in common if a < b], *both),
        "Phrases of very common words": ([f'"{a} {b}"' for a in common for b in common], *both),
        "site:": (
            asked,
            lambda text: index.search(f"{text} site:{host}"),
            lambda text: peer.search(f"{text} host:{host}"),
        ),
        "Partial matches": (
            [f"{text} zzqa" for text in asked],
            index.search,
            partial(peer.search, all_words=False),
        ),
        "Page 50 of the results": (
            [f"{a} OR {b} OR the" for a, b in pairs],
            partial(index.search, page=50),
            partial(peer.search, offset=490),
        ),
    }


def _extras(index: Index, asked: list[str]) -> Iterator[Row]:
    """What tantivy has no like of, beside an ordinary search of our own."""

    def catalog(text: str) -> None:
        query = parse(text)
        for phrase, url in index.phrases(query, 3):
            index.has_hits(parse(phrase))
            index.title(url)

    rng = random.Random(0)
    chinese = re.findall("[\u4e00-\u9fff]{4}", " ".join(page.body for page in index.pages()))
    slips = [(text, rng.randrange(len(text))) for text in asked]
    tasks: dict[str, tuple[Search, list[str], float | None]] = {
        "Chinese search": (index.search, [*{run[: rng.randint(1, 4)]: 0 for run in chinese}], None),
        "Did you mean": (
            index.correct,
            [f"{text[:at]}q{text[at + 1 :]}" for text, at in slips],
            None,
        ),
        "Completions from pages": (
            lambda text: index.completions(parse(text), 8),
            [*{text[: at + 1]: 0 for text, at in slips}],
            1,
        ),
        "Page phrases, checked and titled": (catalog, asked, 1),
    }
    search, _ = _timed(index.search, asked)
    for name, (task, texts, target) in tasks.items():
        if texts:
            yield Row(
                f"{name}, median", "ms", _timed(task, texts[:2000])[0], "our search", search, target
            )


def _race(
    name: str, ours: Search, theirs: Search, asked: Sequence[str], target: float | None
) -> Iterator[Row]:
    times = zip(
        ("median", "99th percentile"), _timed(ours, asked), _timed(theirs, asked), strict=True
    )
    for statistic, our_time, their_time in times:
        yield Row(f"{name}, {statistic}", "ms", our_time, "tantivy", their_time, target)


def _timed(search: Search, asked: Sequence[str]) -> tuple[float, float]:
    """The first tenth of the queries warms up, and the rest are timed."""
    latencies(search, asked[: len(asked) // 10 + 1])
    return latencies(search, asked[len(asked) // 10 + 1 :])


def _check_agreement(index: Index, peer: Tantivy, asked: list[str]) -> None:
    """The tokenizers and stemmers differ a little, so totals are near, and not always equal."""
    agreeing = 0
    for text in asked:
        ours, theirs = index.search(text, snippets=False), peer.rank(text)[1].count
        agreeing += abs(ours.total * (not ours.partial) - theirs) <= 0.05 * theirs
    assert agreeing >= 0.9 * len(asked), f"Only {agreeing} of {len(asked)} totals agree."
