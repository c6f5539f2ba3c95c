"""Why a query got the advice that it did."""

from collections.abc import Iterator

import numpy as np

from goalsuggest.model.snapshot import trend
from goalsuggest.suggest.advise import advise
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.published import most_clicked
from goalsuggest.types import Explanation, NearMiss, Strategy

_MAX_TOO_RARE = 5
_PAGES_COMPARED = 4


def explain(context: Context, strategy: Strategy) -> Explanation:
    context.explaining = True
    advice = advise(context, strategy)
    evidence = [_eligibility(context), *_EVIDENCE[strategy](context)]
    shown = {suggestion.logged_as or suggestion.query for suggestion in advice.suggestions}
    reasons = dict(reversed([*context.near_misses, *_too_rare(context)]))
    misses = [NearMiss(*miss) for miss in reversed(reasons.items()) if miss[0] not in shown]
    return Explanation(strategy, advice, evidence, _clicks(context), misses)


def _eligibility(context: Context) -> str:
    graph, needed = context.snapshot.graph, context.settings.min_visitors
    visitors = graph.visitors[context.asked]
    if graph.eligible[context.asked]:
        return f"{visitors:,} visitors typed it and clicked a result; {needed} are needed."
    if visitors >= needed:
        return "It holds a masked number or address, so nothing learned from it is shown."
    return (
        f"{visitors} of {needed} visitors have typed it and clicked a result. Until {needed} have, "
        "it is not suggested, and shows no intent, destination or clicked site."
    )


def _baseline_evidence(context: Context) -> Iterator[str]:
    yield "This strategy has no intents."


def _paper_evidence(context: Context) -> Iterator[str]:
    snapshot, settings = context.snapshot, context.settings
    counts = snapshot.intents.searches.table(np.array([context.asked]))[0]
    mean, deviation = counts[1:].mean(), counts[1:].std()
    yield (
        f"{counts[0]:,} searches in the last 24 hours, against {mean:.1f} ± {deviation:.1f} a day "
        f"before. It is hot above {mean + settings.hot_deviations * deviation:.1f}."
    )
    top = max(_clicks(context).values(), default=0)
    searches = snapshot.graph.clicked_searches[context.asked]
    yield (
        f"{top:,} of {searches:,} searches with a click went to one page. "
        f"It is navigational above {settings.navigational_share:.0%}."
    )


def _goal_evidence(context: Context) -> Iterator[str]:
    graph, settings = context.snapshot.graph, context.settings
    days = trend(context.snapshot, context.query.key, settings)
    yield (
        f"{days.today:,} visitors typed it and clicked in the last 24 hours, against "
        f"{np.mean(days.history):.1f} a day before. It is hot above {days.threshold:,.0f}."
        if days.history
        else "The log is less than a day old, so nothing can be hot yet."
    )
    top = graph.edges.visitors[graph.outgoing(context.asked)].max(initial=0)
    yield (
        f"{top:,} of {graph.visitors[context.asked]:,} visitors went to one page. It is "
        f"navigational above {settings.navigational_share:.0%}, from {settings.min_visitors} up."
    )


_EVIDENCE = {"baseline": _baseline_evidence, "paper": _paper_evidence, "goal": _goal_evidence}


def _clicks(context: Context) -> dict[str, int]:
    graph = context.snapshot.graph
    pages = most_clicked(graph, context.asked, graph.edges.clicks)[: context.settings.top_pages]
    clicks = sorted(graph.edges.clicks[graph.outgoing(context.asked)].tolist(), reverse=True)
    return {context.snapshot.pages[page]: n for page, n in zip(pages, clicks, strict=False)}


def _too_rare(context: Context) -> Iterator[NearMiss]:
    """Queries that lead to this one's top pages, but that too few visitors have typed."""
    snapshot, graph = context.snapshot, context.snapshot.graph
    wanted = [page for page, _ in graph.top_pages(context.asked, _PAGES_COMPARED)]
    (queries,) = (graph.best_edge >= 0).nonzero()
    queries = queries[np.isin(graph.edges.page[graph.best_edge[queries]], wanted)]
    queries = queries[~graph.eligible[queries] & (queries != context.asked)]
    for query in queries[np.argsort(-graph.visitors[queries], kind="stable")[:_MAX_TOO_RARE]]:
        if text := snapshot.queries[query]:
            needed = context.settings.min_visitors
            yield NearMiss(
                text, f"{graph.visitors[query]} of {needed} visitors have typed it and clicked"
            )
