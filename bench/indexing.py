"""Indexing time, disk and memory beside stock Whoosh and tantivy."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import time_ns

from bench import corpora
from bench.rows import Row, latencies, seconds
from bench.search_peers import Tantivy, emptied, write_with_whoosh
from goalindex import Index, Page

# Mapped files are shared by all workers, so what counts is the anonymous memory.
_WORKER = """
import re, sys
from pathlib import Path
from goalindex import Index
from goalindex.semantic.meaning import Meaning
from goaltext import parse
index = Index(sys.argv[1])
index.meaning = Meaning(sys.argv[2], Path(sys.argv[3])) if sys.argv[2:] else None
for text in sys.stdin:
    index.search(text), index.correct(f"q{text}"), index.phrases(parse(text), 5)
print(re.search(r"RssAnon:\\s+(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def measure(work: Path, quick: bool) -> Iterator[Row]:
    docs, suffix = corpora.docs(work, quick), "-quick" * quick
    yield from _build("the docs corpus", docs, work / "docs", suffix)
    yield from _build(
        "one-line pages", corpora.one_liners(work, quick), work / "one-liners", suffix
    )

    large = large_index(work, quick)
    size = large.count()
    asked = corpora.queries(docs, 1000)
    yield Row(
        f"Private memory of a reader, {size:,} pages",
        "MB",
        reader_megabytes(large, asked),
        "limit",
        150,
        1,
    )
    changed = [
        replace(page, body=f"{page.body} zzqa{n}x{time_ns()}")
        for n, page in enumerate(corpora.repeated(docs, 30))
    ]
    reader = Index(large.folder)
    reader.count()
    _, slowest = latencies(lambda page: _change(large, reader, page), changed)
    yield Row(f"One changed page of {size:,} until it is found", "ms", slowest, "limit", 1000, 1)
    median, _ = latencies(reader.search, asked)
    yield Row(f"Search at {size:,} pages, median", "ms", median, "limit", 6, 1)


def large_index(work: Path, quick: bool) -> Index:
    index = Index(work / f"large-index{'-quick' * quick}")
    if not index.count():
        index.add(corpora.repeated(corpora.docs(work, quick), 1_000 if quick else 50_000))
    return index


def _build(name: str, pages: list[Page], stem: Path, suffix: str) -> Iterator[Row]:
    ours, whoosh, tantivy = (
        Path(f"{stem}-{kind}{suffix}") for kind in ("index", "whoosh", "tantivy")
    )
    index = Index(emptied(ours))
    took = seconds(lambda: index.add(pages))
    assert index.count() == len(pages)
    stock = seconds(lambda: write_with_whoosh(whoosh, pages))
    yield Row(f"Indexing {name}", "s", took, "stock Whoosh", stock, 1.5)
    yield Row(f"Indexing {name}", "s", took, "tantivy", seconds(lambda: Tantivy(tantivy, pages)))
    yield Row(f"Disk for {name}", "MB", _megabytes(ours), "stock Whoosh", _megabytes(whoosh))


def _change(writer: Index, reader: Index, page: Page) -> None:
    writer.add([page])
    assert reader.search(page.body.split()[-1]).total == 1


def reader_megabytes(index: Index, asked: list[str], *meaning: object) -> float:
    command = [sys.executable, "-c", _WORKER, str(index.folder), *map(str, meaning)]
    done = subprocess.run(
        command, input="\n".join(asked), capture_output=True, text=True, check=True
    )
    return int(done.stdout) / 1000


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6
