"""Why a query got the advice that it did."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from goalsuggest.log import is_masked, mask
from goalsuggest.model.snapshot import UNSEEN, trend
from goalsuggest.suggest import ranking
from goalsuggest.suggest.advise import advise
from goalsuggest.suggest.complete import complete
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.filters import unfit, unvouched
from goalsuggest.suggest.published import most_clicked
from goalsuggest.types import Explanation, Likelihood, NearMiss, Strategy

_MAX_TOO_RARE = 5
_PAGES_COMPARED = 4


def explain(context: Context, strategy: Strategy) -> Explanation:
    context.explaining, snapshot = True, context.view.snapshot
    advice = advise(context, strategy)
    evidence = [*_eligibility(context, strategy), *_EVIDENCE[strategy](context)]
    shown = {text for each in advice.suggestions for text in (each.logged_as, each.query)}
    misses: dict[str, NearMiss] = {}
    for miss in (*context.near_misses, *_too_rare(context)):
        if miss.query not in shown:
            misses[miss.query] = misses.pop(miss.query, miss)  # a repeat keeps its first reason
    sources, pages = ranking.likely(context.view, *context.keys)
    return Explanation(
        strategy,
        advice,
        evidence,
        _clicks(context),
        list(misses.values()),
        [Likelihood(p.url, p.likelihood, p.visitors, ranking.boost(p)) for p in pages],
        [f"{snapshot.queries[s.query]} ({s.relation}, weight {s.weight:.1f})" for s in sources],
        datetime.fromtimestamp(as_of, UTC) if (as_of := snapshot.as_of.item()) else None,
    )


def _eligibility(context: Context, strategy: Strategy) -> Iterator[str]:
    """Whether the query's clicks are learned from, and whether it is offered to others."""
    view, asked, key = context.view, context.asked, context.query.key
    graph, needed = view.snapshot.graph, view.settings.min_visitors
    if graph.eligible[asked]:
        yield (
            f"{graph.visitors[asked]:,} visitors typed it and clicked a result; "
            f"{needed} are needed. Lately, {graph.unclicked[asked]:,} more clicked nothing."
        )
        objection = (unfit if strategy == "goal" else unvouched)(view, asked)
        if objection := "a rule blocks it" if view.rules.blocks(key) else objection:
            yield f"The log does not offer it to others: {objection}."
        else:
            yield "It may be offered to others."
            return
    else:
        reason = _why_ineligible(context)
        yield f"{reason} So its clicks teach nothing, and the log does not offer it."
    if key in complete(view, key[:-1]):
        yield "It is offered all the same, as a title, a heading or an imported count."


def _why_ineligible(context: Context) -> str:
    graph, settings, asked = context.view.snapshot.graph, context.view.settings, context.asked
    if is_masked(mask(context.query.key)):
        return "It holds a number or an address, which the log masks."
    if asked == UNSEEN:
        return "The log had no search for it when the snapshot was made."
    typed, searches = graph.visitors[asked], graph.clicked_searches[asked]
    period = f"in the last {settings.window_weeks} weeks"
    if not searches and graph.unclicked[asked]:
        return f"{graph.unclicked[asked]:,} visitors typed it lately, and none clicked a result."
    if not searches:
        return f"No search for it has had a click {period}, and older ones do not count."
    linked = "Searches from completions, suggestions and corrections do not count."
    if not typed:
        return f"Its {searches:,} searches with a click {period} were not typed. {linked}"
    few = f"{typed} of {settings.min_visitors} visitors have typed it and clicked {period}."
    return f"{few} {linked}" if searches > typed else few


def _baseline_evidence(context: Context) -> Iterator[str]:
    yield "This strategy has no intents."


def _paper_evidence(context: Context) -> Iterator[str]:
    snapshot, settings = context.view.snapshot, context.view.settings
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
    days = trend(context.view.snapshot, context.query.key, context.view.settings)
    yield (
        f"{days.today:,} visitors typed it and clicked in the last 24 hours, against "
        f"{np.mean(days.history):.1f} a day before. It is hot above {days.threshold:,.0f}."
        if days.history
        else "The log is less than a day old, so nothing can be hot yet."
    )
    if objection := ranking.no_destination(context.view, *context.keys):
        yield f"It has learned no destination: {objection}."
    else:
        page = ranking.likely(context.view, *context.keys).pages[0]
        yield f"{page.share:.0%} of its visitors go to {page.url}, its destination."


_EVIDENCE = {"baseline": _baseline_evidence, "paper": _paper_evidence, "goal": _goal_evidence}


def _clicks(context: Context) -> dict[str, int]:
    """The query's most clicked pages, by URL."""
    snapshot, graph = context.view.snapshot, context.view.snapshot.graph
    pages = most_clicked(graph, context.asked, graph.edges.clicks)
    clicks = sorted(graph.edges.clicks[graph.outgoing(context.asked)].tolist(), reverse=True)
    top = pages[: context.view.settings.top_pages]
    return {snapshot.pages[page]: count for page, count in zip(top, clicks, strict=False)}


def _too_rare(context: Context) -> Iterator[NearMiss]:
    """Queries that lead to this one's top pages, but that too few visitors have typed."""
    snapshot, graph = context.view.snapshot, context.view.snapshot.graph
    is_shared = np.isin(graph.edges.page, graph.top_pages(context.asked, _PAGES_COMPARED))
    queries = np.unique(graph.edges.query[is_shared])
    queries = queries[~graph.eligible[queries] & (graph.visitors[queries] > 0)]
    queries = queries[queries != context.asked]
    for query in queries[np.argsort(-graph.visitors[queries], kind="stable")[:_MAX_TOO_RARE]]:
        if text := snapshot.text(query):
            needed = context.view.settings.min_visitors
            yield NearMiss(
                text, f"{graph.visitors[query]} of {needed} visitors have typed it and clicked"
            )
