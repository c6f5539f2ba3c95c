"""Ranking quality on a judged collection: pages.jsonl, queries.tsv and qrels.txt in $CRANFIELD."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import bm25s
import ir_measures
import Stemmer

from bench.rows import Row
from bench.search_peers import Tantivy, emptied
from goalindex import Index, Page
from goalindex.sources import read_pages

Ranker = Callable[[str], list[str]]


def measure(work: Path, quick: bool) -> Iterator[Row]:
    if "CRANFIELD" not in os.environ:
        print("Ranking is skipped: set CRANFIELD to the collection's folder.", file=sys.stderr)
        return
    folder = Path(os.environ["CRANFIELD"])
    pages = list(read_pages(folder / "pages.jsonl"))
    index = Index(emptied(work / "ranking"))
    index.add(pages)
    ours = _ndcg(folder, lambda text: [hit.url for hit in index.search(text).hits])
    for peer, ranker in (("tantivy", _tantivy(work, pages)), ("bm25s", _bm25s(pages))):
        yield Row("Ranking on Cranfield", "nDCG@10", ours, peer, _ndcg(folder, ranker), 1, True)


def _ndcg(folder: Path, rank: Ranker) -> float:
    run = {}
    for line in (folder / "queries.tsv").read_text().splitlines():
        number, question = line.split("\t")
        # Every engine gets the bare words, so that none takes punctuation for its syntax.
        urls = rank(" ".join(re.findall(r"\w+", question)))
        run[number] = {url: -float(place) for place, url in enumerate(urls)}
    judgements = ir_measures.read_trec_qrels(str(folder / "qrels.txt"))
    ndcg = ir_measures.nDCG @ 10
    return float(ir_measures.calc_aggregate([ndcg], judgements, run)[ndcg])


def _tantivy(work: Path, pages: list[Page]) -> Ranker:
    peer = Tantivy(work / "ranking-tantivy", pages, snippets=False)
    return lambda text: [url.decode() for url, _ in peer.search(text, all_words=False)[0]]


def _bm25s(pages: list[Page]) -> Ranker:
    def tokens(texts: list[str]) -> object:
        return bm25s.tokenize(
            texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
        )

    peer = bm25s.BM25()
    peer.index(tokens([f"{page.title} {page.body}" for page in pages]), show_progress=False)
    return lambda text: [
        pages[number].url
        for number in peer.retrieve(tokens([text]), k=10, show_progress=False)[0][0]
    ]
