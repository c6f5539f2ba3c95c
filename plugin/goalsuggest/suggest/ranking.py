"""A query's likely pages as they are today, their boosts, and which is the destination."""

from collections.abc import Callable, Iterable, Mapping
from math import log
from types import MappingProxyType
from typing import TypeVar

from goalsuggest.model.estimate import Estimate, LikelyPage, estimate, likeliest_first
from goalsuggest.suggest.view import View, memoized
from goalsuggest.types import Intent
from goaltext import parse

T = TypeVar("T")

# Boosts are in log odds. A page that is sure to be the goal gets this many points.
MAX_BOOST = 15
# Each visitor but the first allows this many. So three allow less than log(21), which is the least
# that parts the third page of results from the top.
POINTS_PER_VISITOR = 1.5
_FIRST_PAGE = 10


@memoized
def likely(view: View, key: str, corrected: str | None) -> Estimate:
    """The estimate, less the pages that are gone. One that has moved keeps what it had."""

    def has_hits() -> bool:
        return view.catalog is not None and view.finds(key)

    found = estimate(view.snapshot, key, corrected, has_hits, view.settings.min_visitors)
    pages: dict[str, LikelyPage] = {}
    for page in found.pages:
        if (now := view.locate(page.url)) is None:
            continue
        page.url = now.url
        if (same := pages.setdefault(now.url, page)) is not page:
            same.likelihood += page.likelihood
            same.share += page.share
            same.visitors = max(same.visitors, page.visitors)
            same.ids += page.ids
    return Estimate(found.sources, likeliest_first(pages.values()))


def boost(page: LikelyPage) -> float:
    return max(min(MAX_BOOST * page.likelihood, POINTS_PER_VISITOR * (page.visitors - 1)), 0)


@memoized
def boosts(view: View, key: str, corrected: str | None) -> Mapping[str, float]:
    pages = likely(view, key, corrected).pages
    return MappingProxyType({page.url: points for page in pages if (points := boost(page))})


def reorder(hits: Iterable[T], points: Callable[[T], float]) -> list[T]:
    """For hits that have no scores in log odds: their odds are taken to follow Zipf's law."""
    scored = [(log(rank) - points(hit), rank, hit) for rank, hit in enumerate(hits, 1)]
    return [hit for _, _, hit in sorted(scored)]


def no_destination(view: View, key: str, corrected: str | None) -> str | None:
    """Why the likeliest page is not the query's destination. None if it is."""
    settings, pages = view.settings, likely(view, key, corrected).pages
    if not pages:
        had_some = view.snapshot.graph.eligible[view.snapshot.find(key)]
        return "the pages that its visitors reached are gone" if had_some else "no page is likely"
    page = pages[0]
    if page.share <= settings.navigational_share:
        return (
            f"the likeliest page has {page.share:.0%} of the visitors, counting those who clicked "
            f"nothing or tried again, and needs over {settings.navigational_share:.0%}"
        )
    if page.visitors < settings.min_visitors:
        return f"fewer than {settings.min_visitors} visitors chose the likeliest page"
    if page.visitors == settings.min_visitors:
        first = view.catalog.first_hits(parse(corrected or key)) if view.catalog else None
        if page.position > _FIRST_PAGE if first is None else page.url not in first:
            return "so few visitors cannot choose a page from beyond the first page of results"
    return None


@memoized
def intent(view: View, key: str, corrected: str | None) -> Intent:
    if view.snapshot.intent(view.snapshot.find(key), "goal") == "hot":
        return "hot"
    return "other" if no_destination(view, key, corrected) else "navigational"
