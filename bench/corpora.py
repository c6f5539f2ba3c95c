"""Real pages to measure on, from Debian's packages, and realistic queries for them."""

import os
import random
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import msgspec

from goalindex import Index, Page
from goalindex.analysis import analyzer_for
from goalindex.sources.html import read_html

PACKAGES = {
    "python": "python3.11-doc",
    "django": "python-django-doc",
    "postgresql": "postgresql-doc-15",
    "sqlite": "sqlite3-doc",
    "git": "git-doc",
    "apache": "apache2-doc",
    "linux": "linux-doc-6.1",
    "debian": "debian-reference-zh-cn",
}
_QUICK_SHARE = 20
_WORD = re.compile(r"\b[a-z]{3,}\b")


def docs_sites(work: Path) -> dict[str, Path]:
    """The folder of HTML for each of the eight hosts of the docs corpus."""
    sites = {}
    for name, package in PACKAGES.items():
        folder = work / "packages" / package
        if not folder.exists():
            _unpack(package, folder)
        sites[f"{name}.docs.example"] = Path(os.path.commonpath(_html_files(folder)))
    return sites


def docs(work: Path, quick: bool = False) -> list[Page]:
    """About 7,400 pages of software documentation."""

    def extract() -> Iterator[Page]:
        for host, root in docs_sites(work).items():
            for path in _html_files(root):
                url = f"https://{host}/{path.relative_to(root)}"
                yield read_html(path.read_bytes()).page(url)

    pages = _cached(work / "docs.json", extract)
    return pages[::_QUICK_SHARE] if quick else pages


def one_liners(work: Path, quick: bool = False) -> list[Page]:
    """About 63,000 package names with their descriptions, on a host for each archive section."""

    def extract() -> Iterator[Page]:
        for entry in _run("apt-cache", "dumpavail").strip().split("\n\n"):
            fields = dict(re.findall(r"^([\w-]+): (.*)", entry, re.MULTILINE))
            host = f"{fields['Section'].rpartition('/')[2]}.packages.example"
            name = fields["Package"]
            yield Page(f"https://{host}/{name}", name, fields.get("Description", ""))

    pages = _cached(work / "one-liners.json", extract)
    return pages[::_QUICK_SHARE] if quick else pages


def repeated(pages: Sequence[Page], size: int) -> Iterator[Page]:
    """`pages` over and over under new URLs, up to `size`. The vocabulary does not grow."""
    copies = (replace(page, url=f"{page.url}?copy={copy}") for copy in count() for page in pages)
    return islice(copies, size)


def docs_index(work: Path, quick: bool = False) -> Index:
    index = Index(work / ("docs-index-quick" if quick else "docs-index"))
    if not index.count():
        index.add(docs(work, quick))
    return index


def queries(pages: Sequence[Page], size: int, seed: int = 0) -> list[str]:
    """Distinct queries of one to three words that stand together in a title, heading or line."""
    rng = random.Random(seed)
    stop_words = analyzer_for("english").stop_words
    found: dict[str, None] = {}
    for _ in range(size * 50):
        page = rng.choice(pages)
        line = rng.choice([page.title, *page.headings[:3], rng.choice(page.body.split("\n"))])
        words = [word for word in _WORD.findall(line.lower()) if word not in stop_words]
        length = rng.choices((1, 2, 3), (4, 4, 2))[0]
        if len(words) >= length:
            start = rng.randrange(len(words) - length + 1)
            found[" ".join(words[start : start + length])] = None
        if len(found) == size:
            break
    return list(found)


def with_typos_and_questions(asked: list[str], pages: list[Page]) -> list[str]:
    """A fifth get two letters swapped, and a fifth give way to a question from a page's line."""
    rng, mixed = random.Random(0), []
    for number, text in enumerate(asked):
        if number % 5 == 0:
            at = rng.randrange(1, len(text) - 1)
            text = f"{text[:at]}{text[at + 1]}{text[at]}{text[at + 2 :]}"
        elif number % 5 == 1:
            words = re.findall("[a-z]+", rng.choice(pages).body.lower())
            start = rng.randrange(max(len(words) - 6, 1))
            text = " ".join(["how do i", *words[start : start + 6]])
        mixed.append(text)
    return mixed


def _cached(path: Path, extract: Callable[[], Iterator[Page]]) -> list[Page]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode([*{page.url: page for page in extract()}.values()]))
    return msgspec.json.decode(path.read_bytes(), type=list[Page])


def _unpack(package: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    _run("apt-get", "download", package, cwd=folder.parent)
    archive = max(folder.parent.glob(f"{package}_*.deb"))
    _run("dpkg", "-x", str(archive), str(folder))
    archive.unlink()


def _html_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.html") if not path.is_symlink())


def _run(*command: str, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout
