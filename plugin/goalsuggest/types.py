"""What the plugin asks of a search engine, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Protocol, get_args

from goaltext import Query


class Catalog(Protocol):
    """Subclass this and write `has_hits` and `title`. The rest have defaults."""

    def has_hits(self, query: Query, url: str | None = None) -> bool:
        """Whether some page in the query's scope, or the page at `url`, matches every word."""

    def title(self, url: str) -> str | None:
        """The page's title, or None if the page is gone."""

    def sites(self, query: Query) -> Mapping[str, int]:
        """The query's hits per host or section, under names that suit `site:`."""
        return {}

    def phrases(self, query: Query, limit: int) -> Sequence[tuple[str, str]]:
        """Phrases that narrow `query` and have hits in its scope, best first, each with its URL."""
        return ()

    def completions(self, prefix: Query, limit: int) -> Sequence[str]:
        """Phrases that complete `prefix` and have hits in its scope, best first."""
        return ()

    def is_misspelt(self, query: Query, url: str | None = None) -> bool:
        """Whether a query that has hits owes them to a word that is cut short, or split in two."""
        return False

    def first_hits(self, query: Query) -> Sequence[str] | None:
        """The URLs on the first page of results, as it would be without clicks."""
        return None

    def moved(self, url: str, /) -> str | None:
        """Where the URL of a page that is gone redirects to."""
        return None

    def version(self) -> object:
        """A value that changes whenever an answer above may. With None, nothing is cached."""
        return None


Intent = Literal["hot", "navigational", "other"]
Kind = Literal["related", "trending", "site", "pinned"]
Strategy = Literal["baseline", "paper", "goal"]
Arm = Literal[Strategy, "with_clicks", "without_clicks"]
"""Of an experiment: a strategy, or the configured one with `click_ranking` on or off."""

INTENTS: tuple[Intent, ...] = get_args(Intent)
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
ARMS: tuple[Arm, ...] = get_args(Arm)


class Suggestion(NamedTuple):
    query: str
    """The whole query to search for, with its scope."""
    kind: Kind
    source: str = ""
    """Where it came from, in words for the operator."""
    logged_as: str | None = None
    """The logged query that it was made from, if any."""


class Destination(NamedTuple):
    url: str
    title: str


@dataclass(frozen=True, slots=True)
class Advice:
    intent: Intent = "other"
    suggestions: Sequence[Suggestion] = ()
    destination: Destination | None = None
    destination_is_pinned: bool = False


class NearMiss(NamedTuple):
    query: str
    reason: str


@dataclass(frozen=True, slots=True)
class Trend:
    """A query's last 24 hours against the days before."""

    query: str
    today: int
    history: Sequence[int]
    """One count for each day that the log covers, oldest first."""
    threshold: float
    """The query is hot above this count."""


class Likelihood(NamedTuple):
    url: str
    likelihood: float
    visitors: float
    """How many stand behind the estimate."""
    boost: float


class RankedHit(NamedTuple):
    """A hit of the host's search, for the inspector."""

    url: str
    title: str
    score: float
    reasons: Mapping[str, float]
    """What each signal adds to the score."""


class Ranking(NamedTuple):
    hits: Sequence[RankedHit]
    corrected: str | None = None


@dataclass(frozen=True, slots=True)
class Explanation:
    strategy: Strategy
    advice: Advice
    evidence: Sequence[str]
    """Whether the query is shown to others, and why it has this intent."""
    clicks: Mapping[str, int]
    """The query's most clicked pages."""
    near_misses: Sequence[NearMiss]
    pages: Sequence[Likelihood]
    sources: Sequence[str]
    """The logged queries that the estimate draws on, in words."""
    as_of: datetime | None
    """The moment that the snapshot shows. None before the first recompute."""


@dataclass(frozen=True, slots=True)
class Recomputed:
    """What a recompute published."""

    as_of: datetime
    events_read: int
    intents: Mapping[Intent, int]
    """Queries per intent under the configured strategy."""
