"""The click graph: which queries led to which pages."""

from collections.abc import Iterator
from dataclasses import dataclass

from goalsuggest.snapshot.lists import Lists
from goaltext.arrays import Array


@dataclass(frozen=True)
class Edges:
    """A row for each query and page with a click, in order of query, then of falling weight."""

    query: Array
    page: Array
    clicks: Array
    recent_clicks: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked the page."""
    weight: Array
    """Distinct visitors, each worth half as much with every half-life since their last click."""


@dataclass(frozen=True)
class Graph:
    edges: Edges

    # By query.
    first_edge: Array
    clicked_searches: Array
    visitors: Array
    """Distinct visitors who typed the query and clicked a result."""
    weight: Array
    eligible: Array
    """Whether the query may be shown to others."""
    had_hits: Array
    """Whether some click came from a search that had hits, as far as the log knows."""
    best_edge: Array
    """The edge to the query's destination, the page with most visitors. -1 without clicks."""
    merit: Array
    """As a way to its destination: greater with its visitors, and with the share who go there."""
    searched_next: Lists
    """Eligible queries that enough visitors went on to. The commonest first."""

    # By page.
    page_weight: Array
    incoming: Lists
    """The edges from eligible queries."""
    ways_in: Lists
    """The eligible queries whose destination it is, by falling merit."""

    def outgoing(self, query: int) -> slice:
        return slice(self.first_edge.item(query), self.first_edge.item(query + 1))

    def top_pages(self, query: int, limit: int) -> Iterator[tuple[int, float]]:
        """The query's weightiest pages, each with its weight."""
        first, end = self.first_edge.item(query), self.first_edge.item(query + 1)
        top = slice(first, min(end, first + limit))
        return zip(self.edges.page[top].tolist(), self.edges.weight[top].tolist(), strict=True)

    def top_queries(self, page: int, limit: int) -> list[int]:
        """The eligible queries with most clicks on the page."""
        return list(self.edges.query[self.incoming[page][:limit]].tolist())

    def destination(self, query: int) -> int:
        """The page with most of the query's visitors. Without clicks 0, which is no page."""
        edge = self.best_edge.item(query)
        return 0 if edge < 0 else int(self.edges.page.item(edge))

    def focus(self, query: int) -> float:
        """For a query with clicks, the share of its visitors who go to its destination."""
        visitors = self.visitors.item(query) or 1  # none, if nobody typed it
        return float(self.edges.visitors.item(self.best_edge.item(query)) / visitors)

    def led_lately(self, query: int, page: int) -> bool:
        edge = self.edge(query, page)
        return edge is not None and bool(self.edges.recent_clicks[edge])

    def edge(self, query: int, page: int) -> int | None:
        edges = self.outgoing(query)
        (found,) = (self.edges.page[edges] == page).nonzero()
        return int(edges.start + found[0]) if len(found) else None
