"""The query inspector: what each strategy makes of one query, and why."""

from flask import request

from goalsuggest.console.context import Console
from goalsuggest.console.overview import trend_chart
from goalsuggest.types import STRATEGIES
from goaltext import parse


def inspector(console: Console) -> str:
    query, suggester = parse(request.args.get("q", "")), console.suggester
    if not query.key:
        return console.render("inspector")
    explanations = {strategy: suggester.explain(query, strategy) for strategy in STRATEGIES}
    trend = suggester.trend(query)
    return console.render(
        "inspector",
        query=query,
        explanations=explanations,
        serving=explanations[suggester.settings.strategy],
        trend=trend,
        chart=trend_chart(trend),
        is_blocked=suggester.rules.current().blocks(query.text),
    )
