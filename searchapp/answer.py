"""One answer to a query, which the page, the API and the command line each present."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from goalindex import Found, Hit
from goalsuggest import Advice, Destination
from goalsuggest.web import ShownSearch, attempt
from goaltext import Query
from searchapp.installation import Installation

PER_PAGE = 10


@dataclass(frozen=True, slots=True)
class Answer:
    search: ShownSearch
    found: Found
    correction: str | None

    def hits(self) -> Iterator[tuple[Hit, str]]:
        """Each hit with the link that leads to it."""
        first = (self.found.page - 1) * PER_PAGE + 1
        for position, hit in enumerate(self.found.hits, first):
            yield hit, self.search.click_url(hit.url, position)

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
            "correction": self.correction,
            "correction_url": self.correction and absolute(search.correction_url(self.correction)),
            "results": [page(hit, link) | {"snippet": hit.snippet} for hit, link in self.hits()],
            "sites": dict(found.sites),
            "intent": search.advice.intent,
            "destination": destination and page(destination, search.click_url(destination.url, 0)),
            "suggestions": [
                {"query": link.query, "kind": link.kind, "url": absolute(link.url)}
                for link in search.suggestions()
            ],
        }


def answer_query(
    installation: Installation,
    query: Query,
    page: int,
    record: Callable[..., ShownSearch] | None = None,
) -> Answer:
    """Search and advise. With the extension's `record`, also log the search and sign its links."""
    found = installation.index.search(query, page, PER_PAGE)
    # To the plugin, only a page that matches every word is a hit.
    hits, sites = (0, {}) if found.partial else (found.total, found.sites)
    if record:
        search = record(query, hits, sites=sites)
    else:
        advice = attempt(installation.suggester.suggest, query, sites=sites)
        search = ShownSearch(query, advice or Advice())
    return Answer(search, found, None if hits else _correction(installation, query))


def _correction(installation: Installation, query: Query) -> str | None:
    """A respelling that has hits and is not blocked."""
    corrected = attempt(installation.index.correct, query)
    if corrected and not installation.suggester.rules.current().blocks(corrected):
        return corrected
    return None
