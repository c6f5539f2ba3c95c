"""The pages for tuning: the inspector says what a query gets and why, and rules change it."""

from flask import request
from flask.typing import ResponseReturnValue

from goalsuggest.rules import Rule
from goalsuggest.types import STRATEGIES
from goalsuggest.web.console.base import Console, back_to, typed_date
from goalsuggest.web.console.formats import trend_chart
from goaltext import InputError, parse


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


def rules(console: Console, error: InputError | None = None) -> str:
    every = console.suggester.rules.all()
    return console.render(
        "rules",
        blocks=[rule for rule in every if rule.kind == "block"],
        pins=[(rule, _obstacle(console, rule)) for rule in every if rule.kind != "block"],
        error=error,
    )


def change_rules(console: Console) -> ResponseReturnValue:
    try:
        return back_to(".rules", _apply_form(console))
    except InputError as error:
        return rules(console, error), 400


def _obstacle(console: Console, pin: Rule) -> str | None:
    """Why searchers do not see a pin, if they do not."""
    if not pin.holds_at(console.now.timestamp()):
        return "it has ended"
    advice = console.suggester.suggest(pin.phrase)
    if pin.kind == "suggestion":
        is_shown = any(suggestion.query == pin.target for suggestion in advice.suggestions)
        return None if is_shown else "it is blocked, has no hits, or other pins fill the list"
    is_shown = advice.destination is not None and advice.destination.url == pin.target
    return None if is_shown else "it is blocked, not in the index, or a newer pin replaces it"


def _apply_form(console: Console) -> str:
    book, form = console.suggester.rules, request.form
    until = typed_date(form.get("until", ""))
    match form["action"]:
        case "block":
            book.block(form["phrase"])
            return "blocked"
        case "suggestion":
            book.pin_suggestion(form["query"], form["suggestion"], until)
            return "pinned"
        case "destination":
            book.pin_destination(form["query"], form["url"], until)
            return "pinned"
        case "remove":
            if rule := next((rule for rule in book.all() if str(rule.id) == form["rule"]), None):
                book.remove(rule.id)
            return "removed"
    raise InputError("That form is not one of this page's.")
