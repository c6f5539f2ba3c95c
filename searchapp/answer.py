"""One answer to a query, which the page, the API and the command line each present."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from goalindex import Found, Hit
from goalsuggest import Advice, Destination
from goalsuggest.web import ShownSearch, attempt
from goaltext import Query, parse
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


def unlogged_answer(installation: Installation, typed: str, page: int) -> Answer:
    query = parse(typed)
    found = installation.index.search(query, page, PER_PAGE)
    advice = attempt(installation.suggester.suggest, query, sites=full_matches(found)[1])
    return Answer(
        ShownSearch(query, advice or Advice()), found, correction(installation, query, found)
    )


def full_matches(found: Found) -> tuple[int, Mapping[str, int]]:
    """How many pages match every word, in all and by site."""
    return (0, {}) if found.partial else (found.total, found.sites)


def correction(installation: Installation, query: Query, found: Found) -> str | None:
    """A respelling that has hits, where the query as typed has none."""
    if found.total and not found.partial:
        return None
    corrected = attempt(installation.index.correct, query)
    if corrected and not installation.suggester.rules.current().blocks(corrected):
        return corrected
    return None
