"""One line of the results table, and the timing behind it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from time import perf_counter
from typing import TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    ours: float
    peer: str
    """Who or what we are compared with: a peer, or "limit" for a fixed figure."""
    theirs: float
    target: float | None = None
    """The ratio that we aim for, if any."""
    more_is_better: bool = False

    @property
    def ratio(self) -> float:
        """Above 1, we are ahead."""
        more, less = (self.ours, self.theirs) if self.more_is_better else (self.theirs, self.ours)
        return more / less if less else inf

    @property
    def is_met(self) -> bool:
        return self.target is None or self.ratio >= self.target


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def latencies(work: Callable[[T], object], inputs: Iterable[T]) -> tuple[float, float]:
    """The median and 99th percentile of `work` over `inputs`, in milliseconds."""
    times = [seconds(lambda item=item: work(item)) * 1000 for item in inputs]
    return float(np.median(times)), float(np.percentile(times, 99))
