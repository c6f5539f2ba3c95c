"""Scoring the results page on judged queries."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from goalindex.pages import stored_url
from goalstore.tables import Columns, read_tables
from goaltext import InputError, parse
from searchapp.answer import answer_query
from searchapp.installation import Installation

Ranker = Callable[[str], Sequence[str]]
"""The URLs of a query's first ten hits."""

_COLUMNS = Columns(
    {"query": ("query", "q", "search"), "paths": ("paths", "path", "urls", "url", "pages", "page")},
    needed=[("query", "paths")],
    advice='Each line should be like {"query": "fees", "paths": ["fees.html"]}.',
)


class Judged(NamedTuple):
    query: str
    urls: set[str]
    """Those of its right pages that are in the index, under the URLs that they have now."""


def read_judged(
    path: Path, installation: Installation, base_url: str | None = None, encoding: str | None = None
) -> list[Judged]:
    """Without `base_url`, paths start from the folder that holds all the pages."""
    paths: dict[str, list[str]] = {}
    tables = read_tables(path, _COLUMNS, encoding)
    for line, cells, problem in (row for table in tables for row in table.rows):
        try:
            if problem or not (cells.get("query") and cells.get("paths")):
                raise InputError(f"{problem or 'it needs both a query and paths'}.")
            parse(cells["query"])
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        paths.setdefault(cells["query"], []).extend(cells["paths"].splitlines())
    if not base_url and any("://" not in name for listed in paths.values() for name in listed):
        base_url = _common_folder([page.url for page in installation.index.pages()])
    base = base_url and f"{base_url.rstrip('/')}/"
    judged = []
    for query, listed in paths.items():
        urls = (installation.suggester.locate(stored_url(name, base)) for name in listed)
        judged.append(Judged(query, {url for url in urls if url}))
    if not any(urls for _, urls in judged):
        raise InputError(f"No page that {path} names is in the index. Check --base-url.")
    return judged


def results_page(installation: Installation) -> Ranker:
    return lambda text: [hit.url for hit in answer_query(installation, parse(text)).found.hits]


def ranks(judged: Sequence[Judged], ranker: Ranker) -> list[int | None]:
    """For each query, the rank of the first right page, if one is among the hits."""
    return [
        next((rank for rank, url in enumerate(ranker(query), 1) if url in right), None)
        for query, right in judged
    ]


def scores(ranks: Sequence[int | None]) -> dict[str, float]:
    return {
        "MRR@10": fmean(1 / rank if rank else 0 for rank in ranks),
        "Success@1": fmean(rank == 1 for rank in ranks),
        "Success@3": fmean(rank in (1, 2, 3) for rank in ranks),
    }


def _common_folder(urls: Sequence[str]) -> str:
    levels = zip(*(url.split("/")[:-1] for url in urls), strict=False)
    return "/".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
