"""Search by meaning: what it adds to ranking, and what it costs at 50,000 pages."""

from collections.abc import Iterator
from pathlib import Path

from bench import corpora
from bench.indexing import large_index, reader_megabytes
from bench.judged import collections
from bench.ranking import score
from bench.rows import Row, latencies, seconds
from bench.search_peers import emptied
from goalindex.semantic.meaning import Meaning
from searchapp.evaluation import results_page

MODEL = "Xenova/all-MiniLM-L6-v2"


def measure(work: Path, quick: bool) -> Iterator[Row]:
    for collection in collections(work):
        name, site, _ = collection
        if name not in ("django", "sqlite"):
            words = score(collection, results_page(site))
            site.index.meaning = Meaning(MODEL, work / "judged" / f"{site.folder.name}-vectors")
            site.index.meaning.update(site.index.pages())
            unit = "nDCG@10" if name == "Cranfield" else "MRR@10"
            ours = score(collection, results_page(site))
            yield Row(f"Ranking with meaning, {name}", unit, ours, "words", words, 1, True)

    # The large index repeats the corpus, and a text is embedded once. So the time is scaled up.
    docs, index = corpora.docs(work, quick), large_index(work, quick)
    meaning, size = Meaning(MODEL, emptied(work / "vectors")), index.count()
    minutes = seconds(lambda: meaning.update(docs)) / 60 * size / len(docs)
    yield Row(
        f"Embedding {size:,} pages, scaled from {len(docs):,}", "min", minutes, "limit", 15, 1
    )
    meaning.update(index.pages())
    asked = corpora.with_typos_and_questions(corpora.queries(docs, 1000), docs)
    index.meaning = meaning
    median, _ = latencies(index.search, asked)
    yield Row(f"Search with meaning, {size:,} pages, median", "ms", median, "limit", 6, 1)
    more = reader_megabytes(index, asked, MODEL, work / "vectors") - reader_megabytes(index, asked)
    yield Row("Private memory that meaning adds to a reader", "MB", more, "limit", 150, 1)
