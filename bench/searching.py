"""Library search beside tantivy: ten hits, the total and the hits per site."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import corpora
from bench.rows import Row, latencies
from bench.search_peers import Tantivy, emptied
from goalindex import Index, Page

Search = Callable[[str], Any]


def measure(work: Path, quick: bool) -> Iterator[Row]:
    yield from _on_docs(work, quick)
    one_liners = corpora.one_liners(work, quick)
    index = Index(emptied(work / "one-liners-index"))
    index.add(one_liners)
    peer = Tantivy(work / "one-liners-tantivy", one_liners)
    asked = corpora.queries(one_liners, 200 if quick else 3000)
    yield from _race(f"{len(one_liners):,} one-line pages", index.search, peer.search, asked, 1)
    _check_agreement(index, peer, asked)
    yield from _other_shapes(work, one_liners, asked)


def _other_shapes(work: Path, pages: list[Page], asked: list[str]) -> Iterator[Row]:
    """Counting hits should cost little more where there are thousands of folders or labels."""

    def slowest(shaped: Iterable[Page]) -> float:
        index = Index(emptied(work / "shaped-index"))
        index.add(shaped)
        return _timed(partial(index.search, facets=True), asked)[1]

    plain = slowest(pages)
    blog = (replace(page, url=f"https://blog.example/{n}/") for n, page in enumerate(pages))
    tagged = (
        replace(page, labels=(("author", str(n % 800)), ("tag", str(n % 3001))))
        for n, page in enumerate(pages)
    )
    for name, shaped in {"A folder for each page": blog, "Authors and tags": tagged}.items():
        yield Row(f"{name}, 99th percentile", "ms", slowest(shaped), "neither", plain)


def _on_docs(work: Path, quick: bool) -> Iterator[Row]:
    pages, index = corpora.docs(work, quick), corpora.docs_index(work, quick)
    peer = Tantivy(work / "docs-tantivy", pages)
    asked = corpora.queries(pages, 200 if quick else 2000)
    yield from _race("Search with snippets", index.search, peer.search, asked, 8)
    _check_agreement(index, peer, asked)
    mixed = corpora.with_typos_and_questions(corpora.queries(pages, len(asked) // 2, seed=1), pages)
    forgiving = partial(_forgiving, peer)
    yield from _race("The same, with typos and questions", index.search, forgiving, mixed, 5)
    for kind, (texts, our_search, peer_search) in _kinds(pages, asked[:300], index, peer).items():
        yield from _race(kind, our_search, peer_search, texts, 1)
        if peer_search == peer.search:
            _check_agreement(index, peer, texts)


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
            [f"{text} zzqaxv" for text in asked],
            index.search,
            partial(peer.search, all_words=False),
        ),
        "Page 50 of the results": (
            [f"{a} OR {b} OR the" for a, b in pairs],
            partial(index.search, page=50),
            partial(peer.search, offset=490),
        ),
    }


def _forgiving(peer: Tantivy, text: str) -> Any:
    """Any word will do for a question, or where no page has all. It corrects no typo."""
    found = None if text.startswith("how do i") else peer.search(text)
    return found if found and found[0] else peer.search(text, all_words=False)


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
    """We also match parts of words and other languages' stems, so our totals may be higher.

    It follows the timing, or the words of the timed queries would all be in our cache.
    """
    agreeing = 0
    for text in asked:
        ours, theirs = index.search(text, snippets=False, exact=True), peer.rank(text)[1].count
        agreeing += 0.95 * theirs <= ours.full_matches <= 1.5 * theirs + 1
    assert agreeing >= 0.85 * len(asked), f"Only {agreeing} of {len(asked)} totals agree."
