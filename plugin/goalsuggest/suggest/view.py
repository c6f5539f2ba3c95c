"""One snapshot, one set of rules and one version of the catalog, and what follows from them."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from msgspec import Struct, field

from goalsuggest.model.snapshot import Snapshot
from goalsuggest.rules import Rules
from goalsuggest.settings import Settings
from goalsuggest.types import Catalog, Destination
from goaltext import InputError, Query, parse

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

_CACHE_SIZE = 50_000
_MAX_REDIRECTS = 5
_MISSING: Any = object()


def memoized(work: Callable[["View", *Arguments], T]) -> Callable[["View", *Arguments], T]:
    """Keep `work`'s answers in its view, so that they go when the view does."""

    @wraps(work)
    def cached(view: "View", /, *arguments: *Arguments) -> T:
        answer: T = view.cache.get(key := (work, *arguments), _MISSING)
        return view.remember(key, work(view, *arguments)) if answer is _MISSING else answer

    return cached


class View(Struct, frozen=True, eq=False):
    snapshot: Snapshot
    settings: Settings
    rules: Rules
    catalog: Catalog | None = None
    cache: dict[Hashable, Any] = field(default_factory=dict)

    def remember(self, key: Hashable, answer: T) -> T:
        if len(self.cache) >= _CACHE_SIZE:
            self.cache.clear()
        self.cache[key] = answer
        return answer

    def finds(self, query: str | Query, url: str | None = None) -> bool:
        """Whether `query` has hits, or finds this page. Without a catalog, the log is trusted."""
        try:
            parsed = parse(query)
        except InputError:  # too long, once a scope or a neighbour is added
            return False
        return self.catalog is None or self.catalog.has_hits(parsed, url)

    @memoized
    def locate(self, url: str) -> Destination | None:
        """The page that was at `url`, wherever it has moved. None if it is gone."""
        if self.catalog is None:
            return Destination(url, url)
        for _ in range(_MAX_REDIRECTS):
            if (title := self.catalog.title(url)) is not None:
                return Destination(url, title or url)
            if not (url := self.catalog.moved(url) or ""):
                break
        return None
