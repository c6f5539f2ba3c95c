"""The ways on from a results page: other pages, other sites, a wider scope."""

from dataclasses import dataclass
from operator import itemgetter

from goalindex import SearchIndex
from goaltext import Scope
from searchapp.answer import Answer

MAX_SITES = 10
PAGE_LINKS = 5


@dataclass(frozen=True, slots=True)
class ResultsPage:
    answer: Answer
    index: SearchIndex

    def box_text(self) -> str:
        """The search box keeps the chosen sites apart, so that the next query stays in them."""
        query = self.answer.search.query
        return self._within(Scope(excluded=query.scope.excluded)) if query.scope else query.text

    def chips(self) -> list[tuple[str, str]]:
        """Each part of the scope, with a link to the search without it."""
        scope = self.answer.search.query.scope
        sites, excluded = set(scope.sites), set(scope.excluded)
        return [
            (f"site:{site}", self._url(Scope(tuple(sorted(sites - {site})), scope.excluded)))
            for site in scope.sites
        ] + [
            (f"-site:{site}", self._url(Scope(scope.sites, tuple(sorted(excluded - {site})))))
            for site in scope.excluded
        ]

    def sites(self) -> list[tuple[str, int, str]]:
        """The sites with most hits that would narrow the search, each with its count and link."""
        found, text, link = self.answer.found, self.box_text(), self.answer.search.variant_url
        counts = dict(found.sites)
        for host, count in found.sites.items():  # a scope covers its subdomains
            while host := host.partition(".")[2]:
                if host in counts:
                    counts[host] += count
        most = sorted(counts.items(), key=itemgetter(1), reverse=True)[:MAX_SITES]
        return [(site, n, link(f"{text} site:{site}")) for site, n in most if n < found.total]

    def page_numbers(self) -> range:
        found = self.answer.found
        last = min(max(found.page + PAGE_LINKS // 2, PAGE_LINKS), found.last_page)
        return range(max(last - PAGE_LINKS + 1, 1), last + 1)

    def own_url(self) -> str:
        return self._url(self.answer.search.query.scope)

    def everywhere(self) -> str | None:
        """A link to the search without its scope, if that finds something."""
        query = self.answer.search.query
        found = query.scope and self.index.search(query.text, per_page=1, snippets=False).total
        return self._url(Scope()) if found else None

    def _within(self, scope: Scope) -> str:
        return f"{self.answer.search.query.text} {scope}".strip()

    def _url(self, scope: Scope) -> str:
        return self.answer.search.variant_url(self._within(scope))
