"""Sites with queries whose right pages are known, crawled from loopback as an operator would.

$JUDGED names a folder with postgresql.jsonl, postgresql-typos.jsonl and git-tasks.jsonl, and
$CRANFIELD one with pages.jsonl, queries.tsv and qrels.txt. The queries for Django and SQLite are
entries of those manuals' own indexes.
"""

import os
import random
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from bench import corpora
from bench.crawling import served
from bench.importing import run_command
from goalindex.sources import read_pages
from searchapp.evaluation import Judged, read_judged
from searchapp.installation import Installation

_SAMPLE = 250
# A manual's own index would give the answers away.
_LEFT_OUT = (
    "bookindex* genindex* py-modindex* _modules keyword_index* *_crossref* sitemap* doclist*"
)


class Collection(NamedTuple):
    name: str
    installation: Installation
    judged: list[Judged]


def collections(work: Path) -> Iterator[Collection]:
    if folder := os.environ.get("JUDGED"):
        for name in ("postgresql", "postgresql-typos", "git-tasks"):
            site, _ = _crawled(work, name.partition("-")[0])
            yield Collection(name, site, read_judged(Path(folder, f"{name}.jsonl"), site))
    if folder := os.environ.get("CRANFIELD"):
        yield _cranfield(work, Path(folder))
    yield _from_own_index(work, "django", "genindex.html", _sphinx_entries)
    yield _from_own_index(work, "sqlite", "keyword_index.html", _listed_links)


def _crawled(work: Path, name: str) -> tuple[Installation, Path]:
    """The site's data folder, and the folder of its pages."""
    source, folder = corpora.docs_sites(work)[f"{name}.docs.example"], work / "judged" / name
    home = {"git": "git-add.html", "postgresql": "sql-select.html"}.get(name, "index.html")
    source = min(source.rglob(home), key=lambda path: len(path.parts)).parent
    if not folder.exists():
        copy = work / "judged" / f"{name}-pages"
        shutil.rmtree(copy, ignore_errors=True)
        ignored = shutil.ignore_patterns(*_LEFT_OUT.split(), "*.txt", "*.pdf")
        shutil.copytree(source, copy, ignore=ignored, ignore_dangling_symlinks=True)
        with served(copy) as site:
            run_command(folder, "crawl", site.url, GOALSEARCH_CRAWL_DELAY_SECONDS="0")
    return Installation(folder), source


def _from_own_index(
    work: Path,
    name: str,
    file: str,
    entries: Callable[[LexborHTMLParser], Iterator[tuple[str, str]]],
) -> Collection:
    site, source = _crawled(work, name)
    origin = "/".join(next(site.index.pages()).url.split("/")[:3])
    urls = defaultdict(set)
    for text, link in entries(LexborHTMLParser((source / file).read_bytes())):
        url = f"{origin}/{link.partition('#')[0].removeprefix('./')}"
        if re.match(r"[^\W\d]", text) and site.index.title(url) is not None:
            urls[text].add(url)
    sample = random.Random(0).sample(sorted(urls), _SAMPLE)
    return Collection(name, site, [Judged(text, urls[text]) for text in sample])


def _sphinx_entries(page: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    """`save() (Model method)` becomes `Model save`, and `Q (class in db)` becomes `Q`."""
    for link in page.css("table.genindextable td > ul > li > a"):
        name, _, note = link.text().replace("()", "").partition(" (")
        owner = re.fullmatch(r"(?:\w+\.)*(\w+) (?:class )?(?:method|attribute)\)", note)
        yield f"{owner[1]} {name}" if owner else name, link.attrs.sget("href")


def _listed_links(page: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    for link in page.css("li > a"):
        if not link.text().lower().startswith("version"):
            yield link.text().strip(), link.attrs.sget("href")


def _cranfield(work: Path, folder: Path) -> Collection:
    site = Installation(work / "judged" / "cranfield")
    if not site.index.count():
        site.index.add(read_pages(folder / "pages.jsonl"))
    right = defaultdict(set)
    for number, _, url, grade in map(str.split, (folder / "qrels.txt").read_text().splitlines()):
        if int(grade):
            right[number].add(url)
    lines = (line.split("\t") for line in (folder / "queries.tsv").read_text().splitlines())
    # Every engine gets the bare words, so that none takes punctuation for its syntax.
    judged = [Judged(" ".join(re.findall(r"\w+", text)), right[n]) for n, text in lines]
    return Collection("Cranfield", site, judged)
