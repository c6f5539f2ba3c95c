"""What clicks teach: rankings from simulated visitors, and suggestions by replay.

$JUDGED is as in `judged`. $SHOP_CLICKS names the log of Best Buy's mobile site, in our format.
"""

import os
import random
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from bench import corpora, judged
from bench.logs import END
from bench.rows import Row
from goalindex import Page
from goalindex.analysis import analyzer_for
from goalsuggest import Suggester
from goalsuggest.log import Click, Search, search_id
from goalsuggest.model.wording import word_set
from goalsuggest.replay import replay
from goalsuggest.simulation import Interest, Visit, record, simulate
from goaltext import parse
from goaltext.units import DAY
from searchapp import evaluation
from searchapp.answer import answer_query
from searchapp.evaluation import Judged
from searchapp.installation import Installation

VISITORS, ROUNDS = 25, 5
CLICKS_RIGHT, CLICKS_WRONG = 0.9, 0.1

Attention = Callable[[int], float]
"""The chance that a visitor examines a rank."""
HABITS: dict[str, Attention] = {"1 / rank": lambda r: 1 / r, "0.8 a rank": lambda r: 0.8 ** (r - 1)}


def measure(work: Path, quick: bool) -> Iterator[Row]:
    if "JUDGED" in os.environ:
        _, site, queries = next(judged.collections(work))
        for habit in HABITS:
            with TemporaryDirectory(dir=work) as folder:
                shutil.copytree(site.folder / "index", Path(folder) / "index")
                yield from _ranking(Installation(folder), queries[:: 5 if quick else 1], habit)
    if "SHOP_CLICKS" in os.environ:
        yield from _shop(work, Path(os.environ["SHOP_CLICKS"]))
    yield from _docs(work, quick)


def _ranking(site: Installation, queries: Sequence[Judged], habit: str) -> Iterator[Row]:
    chance, results = random.Random(0), evaluation.results_page(site)
    before = evaluation.ranks(queries, results)
    for _ in range(ROUNDS):
        visits = [visit for one in queries for visit in _visits(site, one, HABITS[habit], chance)]
        record(site.suggester.log, visits)
        site.suggester.recompute()
    first = [one for one, rank in zip(queries, before, strict=True) if rank == 1]
    lower = [one for one, rank in zip(queries, before, strict=True) if rank not in (1, None)]
    reworded = [Judged(text, urls) for query, urls in lower for text in _rewordings(query, chance)]
    for name, some, aim in (
        (f"{len(lower)} that stood 2nd to 10th", lower, 0.9),
        (f"their {len(reworded)} rewordings", reworded, 0.75),
        (f"{len(first)} that stood first", first, 1),
    ):
        share = evaluation.scores(evaluation.ranks(some, results))["Success@1"]
        yield Row(
            f"Right page first, attention {habit}: {name}", "share", share, "aim", aim, 1, True
        )
    shown = [
        destination.url in urls
        for query, urls in (*queries, *reworded)
        if (destination := answer_query(site, parse(query)).search.advice.destination)
    ]
    name = f"Right destinations, attention {habit}: {len(shown)} shown"
    yield Row(name, "share", fmean(shown), "aim", 1, 1, True)


def _visits(
    site: Installation, judged: Judged, attention: Attention, chance: random.Random
) -> Iterator[Visit]:
    """One round's visitors. Each reads down the first page, and stops at a right click."""
    query, now = parse(judged.query), int(time.time())
    hits = answer_query(site, query).found.hits
    for _ in range(VISITORS // ROUNDS):
        visitor, clicks = chance.getrandbits(63), []
        search = Search(search_id(now, visitor, query.key), now, visitor, query.key)
        for rank, hit in enumerate(hits, 1):
            is_right = hit.url in judged.urls
            if chance.random() < attention(rank) * (CLICKS_RIGHT if is_right else CLICKS_WRONG):
                clicks.append(Click(search.id, now, hit.url, rank))
                if is_right:
                    break
        yield search, clicks


def _rewordings(query: str, chance: random.Random) -> set[str]:
    """In the other number, in reverse, with other punctuation, and with a typo."""
    plural = query[:-1] if query.endswith("s") else re.sub(r"y$", "ie", query) + "s"
    punctuated = re.sub(r"[^\w ]", "", query) + "?"
    reverse = " ".join(reversed(query.split()))
    return {plural, punctuated, reverse, _with_typo(query, chance)} - {query}


def _with_typo(text: str, chance: random.Random) -> str:
    """Two letters swapped within its longest word."""
    word = max(re.findall(r"[^\W\d_]+", text), key=len, default="")
    if len(word) < 5:
        return text
    at = chance.randrange(1, len(word) - 1)
    return text.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)


def _shop(work: Path, log: Path) -> Iterator[Row]:
    with TemporaryDirectory(dir=work) as folder:
        suggester = Suggester(f"sqlite:///{folder}/log.db")
        suggester.import_log(log)
        yield from _replayed("the shop's log", suggester, date(2011, 9, 20), (0.735, 0.55, 0.16))


def _replayed(
    name: str, suggester: Suggester, first: date, aims: Sequence[float] = ()
) -> Iterator[Row]:
    """Against the aims or, without any, against `baseline`."""
    scores = replay(suggester.database, suggester.settings, first, None, ["goal", "baseline"])
    ours, baseline = (
        [rate.estimate for rate in (score.mrr, score.rescue_rate, score.yield_)]
        for score in scores
        if score.group == "all"
    )
    for unit, figure, other in zip(
        ("MRR@5", "rescue rate", "yield"), ours, aims or baseline, strict=True
    ):
        yield Row(f"Replay of {name}", unit, figure, "aim" if aims else "baseline", other, 1, True)


def _docs(work: Path, quick: bool) -> Iterator[Row]:
    """Six weeks at 500 searches a day. What each query's visitors want is known."""
    topics = _topics(corpora.docs(work, quick))
    with TemporaryDirectory(dir=work) as folder:
        suggester = Suggester(f"sqlite:///{folder}/log.db", catalog=corpora.docs_index(work, quick))
        record(suggester.log, simulate(list(_interests(topics)), END - 42 * DAY, END, 500))
        first = datetime.fromtimestamp(END - 14 * DAY, UTC).date()
        yield from _replayed("simulated traffic on the docs", suggester, first)
        suggester.recompute(datetime.fromtimestamp(END, UTC))
        on_topic = [
            word_set(suggestion.logged_as) & word_set(query) != set()
            or suggester.pages(suggestion.logged_as)[0][0] in narrower.values()
            for word, narrower in topics.items()
            for query in (word, *narrower)
            for suggestion in suggester.suggest(query).suggestions
            if suggestion.logged_as
        ]
    name = f"Learned suggestions on the docs that keep their topic: {len(on_topic)} shown"
    yield Row(name, "share", fmean(on_topic), "aim", 1, None, True)


def _topics(pages: Sequence[Page]) -> dict[str, dict[str, str]]:
    """Words of a few titles. Each has, for each of those pages, a query of two of its words."""
    stop_words, topics = analyzer_for("english").stop_words, defaultdict(dict)
    for page in pages:
        title = re.findall(r"\b[a-z]{4,}\b", re.split(" [—–-] ", page.title.lower())[0])
        for pair in pairwise(word for word in title if word not in stop_words):
            for word in pair:
                if page.url not in topics[word].values() and pair[0] != pair[1]:
                    topics[word].setdefault(" ".join(pair), page.url)
    fit = sorted(word for word, narrower in topics.items() if 2 <= len(narrower) <= 6)
    return {word: topics[word] for word in random.Random(0).sample(fit, min(len(fit), 300))}


def _interests(topics: dict[str, dict[str, str]]) -> Iterator[Interest]:
    """By Zipf's law. Of the searches, 30% get no click, 10% stray to five pages, 5% have a typo."""
    chance = random.Random(0)
    strays = {next(iter(narrower.values())): 0.02 for narrower in list(topics.values())[:5]}
    for rank, (word, narrower) in enumerate(topics.items(), 3):
        shares = {url: 1 / place for place, url in enumerate(narrower.values(), 1)}
        shares = {url: share / sum(shares.values()) for url, share in shares.items()}
        wishes = [(word, shares, 1), *((q, {url: 1}, shares[url]) for q, url in narrower.items())]
        for query, wanted, popularity in wishes:
            clicks = {url: strays.get(url, 0) + 0.6 * wanted.get(url, 0) for url in wanted | strays}
            yield Interest(query, clicks, 0.95 * popularity / rank)
            yield Interest(_with_typo(query, chance), clicks, 0.05 * popularity / rank)
