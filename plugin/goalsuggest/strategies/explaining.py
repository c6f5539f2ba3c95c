"""Why a query got the advice that it did."""

from collections.abc import Iterator

import numpy as np

from goalsuggest.advice import Explanation, NearMiss, Strategy
from goalsuggest.strategies.advising import advise
from goalsuggest.strategies.published import most_clicked
from goalsuggest.strategies.shortlist import Shortlist
from goalsuggest.strategies.trends import trend

_MOST_TOO_RARE = 5
_PAGES_COMPARED = 4


def explain(shortlist: Shortlist, strategy: Strategy) -> Explanation:
    shortlist.explaining = True
    advice = advise(shortlist, strategy)
    evidence = [_eligibility(shortlist), *_EVIDENCE[strategy](shortlist)]
    shown = {suggestion.logged_as or suggestion.query for suggestion in advice.suggestions}
    reasons = dict(reversed([*shortlist.near_misses, *_too_rare(shortlist)]))
    misses = [NearMiss(*miss) for miss in reversed(reasons.items()) if miss[0] not in shown]
    return Explanation(strategy, advice, evidence, _clicks(shortlist), misses)


def _eligibility(shortlist: Shortlist) -> str:
    graph, needed = shortlist.snapshot.graph, shortlist.settings.min_visitors
    visitors = graph.visitors[shortlist.asked]
    if graph.eligible[shortlist.asked]:
        return f"{visitors:,} visitors typed it and clicked a result; {needed} are needed."
    if visitors >= needed:
        return "It holds a masked number or address, so nothing learned from it is shown."
    return (
        f"{visitors} of {needed} visitors have typed it and clicked a result. Until {needed} have, "
        "it is not suggested, and shows no intent, destination or clicked site."
    )


def _baseline_evidence(shortlist: Shortlist) -> Iterator[str]:
    yield "This strategy has no intents."


def _paper_evidence(shortlist: Shortlist) -> Iterator[str]:
    snapshot, settings = shortlist.snapshot, shortlist.settings
    counts = snapshot.intents.searches.table(np.array([shortlist.asked]))[0]
    mean, deviation = counts[1:].mean(), counts[1:].std()
    yield (
        f"{counts[0]:,} searches in the last 24 hours, against {mean:.1f} ± {deviation:.1f} a day "
        f"before. It is hot above {mean + settings.hot_deviations * deviation:.1f}."
    )
    top = max(_clicks(shortlist).values(), default=0)
    searches = snapshot.graph.clicked_searches[shortlist.asked]
    yield (
        f"{top:,} of {searches:,} searches with a click went to one page. "
        f"It is navigational above {settings.navigational_share:.0%}."
    )


def _goal_evidence(shortlist: Shortlist) -> Iterator[str]:
    graph, settings = shortlist.snapshot.graph, shortlist.settings
    days = trend(shortlist.snapshot, shortlist.query.key, settings)
    yield (
        f"{days.today:,} visitors typed it and clicked in the last 24 hours, against "
        f"{np.mean(days.history):.1f} a day before. It is hot above {days.threshold:,.0f}."
        if days.history
        else "The log is less than a day old, so nothing can be hot yet."
    )
    top = graph.edges.visitors[graph.outgoing(shortlist.asked)].max(initial=0)
    yield (
        f"{top:,} of {graph.visitors[shortlist.asked]:,} visitors went to one page. It is "
        f"navigational above {settings.navigational_share:.0%}, from {settings.min_visitors} up."
    )


_EVIDENCE = {"baseline": _baseline_evidence, "paper": _paper_evidence, "goal": _goal_evidence}


def _clicks(shortlist: Shortlist) -> dict[str, int]:
    graph = shortlist.snapshot.graph
    pages = most_clicked(graph, shortlist.asked, graph.edges.clicks)[: shortlist.settings.top_pages]
    clicks = sorted(graph.edges.clicks[graph.outgoing(shortlist.asked)].tolist(), reverse=True)
    return {shortlist.snapshot.pages[page]: n for page, n in zip(pages, clicks, strict=False)}


def _too_rare(shortlist: Shortlist) -> Iterator[NearMiss]:
    """Queries that lead to this one's top pages, but that too few visitors have typed."""
    snapshot, graph = shortlist.snapshot, shortlist.snapshot.graph
    wanted = [page for page, _ in graph.top_pages(shortlist.asked, _PAGES_COMPARED)]
    (queries,) = (graph.best_edge >= 0).nonzero()
    queries = queries[np.isin(graph.edges.page[graph.best_edge[queries]], wanted)]
    queries = queries[~graph.eligible[queries] & (queries != shortlist.asked)]
    for query in queries[np.argsort(-graph.visitors[queries], kind="stable")[:_MOST_TOO_RARE]]:
        if text := snapshot.queries[query]:
            needed = shortlist.settings.min_visitors
            yield NearMiss(
                text, f"{graph.visitors[query]} of {needed} visitors have typed it and clicked"
            )
