"""How often the right page comes first, beside tantivy and Meilisearch on the same text."""

import random
import re
from collections.abc import Iterator
from math import log2
from pathlib import Path
from statistics import fmean

from bench.judged import Collection, collections
from bench.rows import Row
from bench.search_peers import Meilisearch, Tantivy
from searchapp import evaluation
from searchapp.evaluation import Judged, Ranker


def measure(work: Path, quick: bool) -> Iterator[Row]:
    for collection in collections(work):
        name, site, _ = collection
        ours, pages = score(collection, evaluation.results_page(site)), list(site.index.pages())
        tantivy = Tantivy(work / "ranking-tantivy", pages, snippets=False)
        with Meilisearch(pages) as meilisearch:
            for peer, ranker in (
                ("tantivy", _any_word(tantivy)),
                ("Meilisearch", meilisearch.urls),
            ):
                unit = "nDCG@10" if name == "Cranfield" else "MRR@10"
                yield Row(f"Ranking, {name}", unit, ours, peer, score(collection, ranker), 1, True)
            if name != "Cranfield":
                yield _while_typing(collection, meilisearch)


def _while_typing(collection: Collection, peer: Meilisearch) -> Row:
    """Each query is cut off somewhere in its second half."""
    name, site, judged = collection
    rng = random.Random(0)
    cut = [
        Judged(text[: rng.randint(len(text) // 2 + 1, len(text))], urls) for text, urls in judged
    ]

    def ours(text: str) -> list[str]:
        found = site.index.search(text, snippets=False, unfinished=not text.endswith(" "))
        return [hit.url for hit in found.hits]

    scores = [score(Collection(name, site, cut), ranker) for ranker in (ours, peer.urls)]
    return Row(
        f"Ranking while typing, {name}", "MRR@10", scores[0], "Meilisearch", scores[1], 1, True
    )


def score(collection: Collection, ranker: Ranker) -> float:
    """MRR@10 or, where a query has many right pages, nDCG@10."""
    if collection.name != "Cranfield":
        return evaluation.scores(evaluation.ranks(collection.judged, ranker))["MRR@10"]
    gains = [1 / log2(rank + 1) for rank in range(1, 11)]
    return fmean(
        sum(gain for gain, url in zip(gains, ranker(query), strict=False) if url in right)
        / (sum(gains[: len(right)]) or 1)
        for query, right in collection.judged
    )


def _any_word(peer: Tantivy) -> Ranker:
    def urls(text: str) -> list[str]:
        words = " ".join(re.findall(r"\w+", text.lower()))
        return [url.decode() for url, _ in peer.search(words, all_words=False)[0]]

    return urls
