"""A large simulated log, whose queries and clicks belong to the docs corpus."""

import random
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from bench import corpora
from goalindex import Page
from goalsuggest.log import Database, EventLog
from goalsuggest.simulation import Interest, record, simulate

END = 1_790_000_000
DAYS = 190
CLICKS = 10_000_000
INTERESTS = 1_400_000

_QUICK_SHARE = 100
_WORD = re.compile(r"\b[a-z]{3,}\b")


def interests(pages: Sequence[Page], size: int, seed: int = 0) -> list[Interest]:
    """Distinct runs of words from the pages, by Zipf's law. Each leads to its page, or near it."""
    chance = random.Random(seed)
    words = [_WORD.findall(f"{page.title} {page.body}".lower()) or ["page"] for page in pages]
    found: dict[str, Interest] = {}
    while len(found) < size:
        number = chance.randrange(len(pages))
        start, length = chance.randrange(len(words[number])), chance.randint(1, 4)
        query = " ".join(words[number][start : start + length])
        near = [pages[(number + step) % len(pages)].url for step in chance.sample(range(1, 9), 2)]
        clicks = dict(zip([pages[number].url, *near], (0.6, 0.25, 0.15), strict=True))
        found.setdefault(query, Interest(query, clicks, (len(found) + 20) ** -0.9, hits=1))
    return list(found.values())


def big_log(work: Path, quick: bool = False) -> tuple[str, int]:
    """The URL of a log of ten million clicks on over a million queries, and its last time."""
    path = work / ("log-quick.db" if quick else "log.db")
    if not path.exists():
        share, draft = _QUICK_SHARE if quick else 1, path.with_suffix(".draft")
        wanted = interests(corpora.docs(work, quick), INTERESTS // share)
        database = Database(f"sqlite:///{draft}")
        visits = simulate(wanted, END - DAYS * 86_400, END, CLICKS / share / DAYS)
        record(EventLog(database), visits)
        database.close()
        draft.rename(path)
    return f"sqlite:///{path}", END


def copy_of_big_log(work: Path, quick: bool, folder: Path) -> str:
    """The URL of a copy in `folder`, which may be written to."""
    source, copy = big_log(work, quick)[0].removeprefix("sqlite:///"), folder / "log.db"
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(copy)) as new:
        old.backup(new)
    return f"sqlite:///{copy}"
