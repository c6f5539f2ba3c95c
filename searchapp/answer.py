"""One answer to a query, which the page, the API and the command line each present."""

import dataclasses
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache, cached
from msgspec.structs import replace

from goalindex import Found, Hit, SearchIndex, Tuning
from goalsuggest import Advice, Destination, RankedHit, Ranking
from goalsuggest.rules import Rules
from goalsuggest.web import ShownSearch, attempt
from goaltext import Query
from goaltext.units import DAY
from searchapp.installation import Installation
from searchapp.options import Options

if TYPE_CHECKING:
    from goalsuggest import GoalSuggest

PLAIN = Options()
_CACHE_BYTES = 20 << 20
_SIGNALS = {"boost": "clicks"}


@dataclass(frozen=True, slots=True)
class Answer:
    search: ShownSearch
    found: Found
    options: Options = PLAIN

    def hits(self) -> Iterator[tuple[Hit, str]]:
        """Each hit with the link that leads to it."""
        first = (self.found.page - 1) * self.options.per_page + 1
        for position, hit in enumerate(self.found.hits, first):
            fragment = hit.section.url.partition("#")[2] if hit.section else ""
            yield hit, self.search.click_url(hit.url, position, fragment)

    def as_json(self, origin: str = "") -> dict[str, Any]:
        """The API's answer. Our own links start with `origin`, to work on other sites."""

        def absolute(link: str) -> str:
            return origin + link if link.startswith("/") else link

        def page(target: Hit | Destination, link: str) -> dict[str, str]:
            return {"url": target.url, "title": target.title, "click_url": absolute(link)}

        search, found, destination = self.search, self.found, self.search.advice.destination
        return {
            "query": str(search.query),
            "total": found.total,
            "page": found.page,
            "last_page": found.last_page,
            "partial": found.partial,
            "full_matches": found.full_matches,
            "by_meaning": found.by_meaning,
            "correction": found.correction,
            "corrected": found.corrected,
            "correction_url": found.correction
            and absolute(search.correction_url(found.correction)),
            "excluded": found.excluded,
            "results": [
                page(hit, link)
                | {"snippet": hit.snippet, "section": hit.section and hit.section._asdict()}
                | {"type": hit.type or None, "date": hit.date and hit.date.isoformat()}
                for hit, link in self.hits()
            ],
            "sites": dict(found.sites),
            "facets": found.facets,
            "intent": search.advice.intent,
            "destination": destination and page(destination, search.click_url(destination.url, 0)),
            "suggestions": [
                {"query": link.query, "kind": link.kind, "url": absolute(link.url)}
                for link in search.suggestions()
            ],
        }


def find(
    installation: Installation,
    query: Query,
    options: Options,
    plugin: "GoalSuggest | None" = None,
    **wanted: Any,
) -> Found:
    """Search as the rules and the clicks have it. `wanted` holds more arguments of the index's.

    The `plugin` knows the current request's visitor, and so their arm of any experiment.
    """
    rules, index = installation.suggester.rules.current(), installation.index
    learned = (plugin or installation.suggester).boosts
    moment = index.version(), int(time.time() // DAY)  # the facets count back from today
    # Another node's change to OpenSearch shows in the version only a moment later.
    run = _cached_search.__wrapped__ if installation.settings.index_url else _cached_search

    def search(boosts: Mapping[str, float], options: Options = options) -> Found:
        return run(index, moment, query, options, _tuning(rules), tuple(boosts.items()), **wanted)

    boosts = attempt(learned, query) or {}
    found = search(boosts)
    if found.correction and rules.blocks(found.correction):
        return replace(search(boosts, options._replace(exact=True)), correction=None)
    if found.corrected and (meant := attempt(learned, query, found.correction) or {}) != boosts:
        return search(meant)
    return found


def answer_query(
    installation: Installation,
    query: Query,
    page: int = 1,
    record: Callable[..., ShownSearch] | None = None,
    options: Options = PLAIN,
    plugin: "GoalSuggest | None" = None,
) -> Answer:
    """Search and advise. With the extension's `record`, also log the search and sign its links."""
    found = find(
        installation, query, options, plugin, page=page, per_page=options.per_page, facets=True
    )
    # To the plugin, only a page that matches every word is a hit.
    sites, corrected = {} if found.partial else found.sites, _corrected(found)
    if record:
        # That a filter leaves nothing says nothing about the query.
        hits = found.full_matches or (None if options.filters else 0)
        first = found.hits[0].url if found.hits else None
        search = record(query, hits, sites=sites, first=first, corrected=corrected)
    else:
        advice = attempt(installation.suggester.suggest, query, sites=sites, corrected=corrected)
        search = ShownSearch(query, advice or Advice())
    return Answer(_within_filters(search, found) if options.filters else search, found, options)


def explain_ranking(
    installation: Installation, query: Query, page: int = 1, options: Options = PLAIN
) -> Ranking:
    """The hits, each with the signals that count for it, the weightiest first."""
    found = find(installation, query, options, page=page, snippets=False, explain=True)
    hits = []
    for hit in found.hits:
        reasons = sorted((hit.reasons or {}).items(), key=lambda reason: -abs(reason[1]))
        named = {_SIGNALS.get(name, name): n for name, n in reasons if abs(n) >= 0.05}
        hits.append(RankedHit(hit.url, hit.title, hit.score, named))
    return Ranking(hits, _corrected(found))


def _weight(found: Found) -> int:
    """Roughly the bytes that it takes."""
    counts = len(found.sites) + sum(map(len, found.facets.values()))
    return 2000 + 800 * len(found.hits) + 100 * counts


@cached(LRUCache(_CACHE_BYTES, _weight), lock=threading.Lock())
def _cached_search(
    index: SearchIndex,
    moment: object,
    query: Query,
    options: Options,
    tuning: Tuning,
    boosts: tuple[tuple[str, float], ...],
    **wanted: Any,
) -> Found:
    """All that the hits depend on is in the arguments, so the cache is never stale."""
    return index.search(query, tuning=tuning, boosts=dict(boosts), **options.for_index(), **wanted)


def _corrected(found: Found) -> str | None:
    return found.correction if found.corrected else None


def _within_filters(search: ShownSearch, found: Found) -> ShownSearch:
    """The plugin knows no filters, so its destination stays only if it is seen to pass them."""
    destination = search.advice.destination
    if destination is None or destination.url.partition("#")[0] in [hit.url for hit in found.hits]:
        return search
    return dataclasses.replace(search, advice=dataclasses.replace(search.advice, destination=None))


@lru_cache(maxsize=4)
def _tuning(rules: Rules) -> Tuning:
    """One for each revision of the rules."""
    return Tuning(rules.synonyms, rules.boosts)
