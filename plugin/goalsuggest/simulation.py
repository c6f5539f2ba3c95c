"""Simulated traffic, for demonstrations, tests and benchmarks. No person made these searches."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate

import numpy as np

from goalsuggest.log import Click, EventLog, Search, search_id
from goaltext import fold
from goaltext.units import DAY, HOUR

__all__ = ["Interest", "Visit", "record", "simulate"]

_WEEKDAY_RHYTHM = (1.2, 1.25, 1.2, 1.15, 1.0, 0.55, 0.65)  # from Monday; the mean is 1

Visit = tuple[Search, list[Click]]


@dataclass(frozen=True)
class Interest:
    """Something that simulated visitors search for."""

    query: str
    pages: Mapping[str, float]
    """The chance of a click on each URL. What is left of 1 is the chance of no click."""
    popularity: float = 1.0
    hits: int | None = None


def simulate(
    interests: Sequence[Interest], start: float, end: float, searches_per_day: float, seed: int = 0
) -> Iterator[Visit]:
    """Steady traffic between two Unix times, with a weekday rhythm, in order of time."""
    chance, arrivals = random.Random(seed), np.random.default_rng(seed)
    popularity = list(accumulate(interest.popularity for interest in interests))
    for hour in range(int(start), int(end), HOUR):
        seconds = min(HOUR, int(end) - hour)
        rhythm = _WEEKDAY_RHYTHM[datetime.fromtimestamp(hour, UTC).weekday()]
        count = arrivals.poisson(searches_per_day * rhythm * seconds / DAY)
        times = sorted(arrivals.integers(hour, hour + seconds, count).tolist())
        chosen = chance.choices(interests, cum_weights=popularity, k=count)
        for time, interest in zip(times, chosen, strict=True):
            yield _visit(interest, time, chance)


def record(log: EventLog, visits: Iterable[Visit]) -> None:
    """Add simulated visits to a log, as a batch that says what they are."""
    with log.batch("simulated traffic", simulated=True) as batch:
        for search, clicks in visits:
            batch.add([search], clicks)


def _visit(interest: Interest, time: int, chance: random.Random) -> Visit:
    visitor, query = chance.getrandbits(63), fold(interest.query)
    search = Search(search_id(time, visitor, query, ""), time, visitor, query, hits=interest.hits)
    draw = chance.random()
    for url, threshold in zip(interest.pages, accumulate(interest.pages.values()), strict=True):
        if draw < threshold:
            return search, [Click(search.id, time, url)]
    return search, []
