"""The pages for tuning: the inspector says what a query gets and why, and rules change it."""

from flask import request
from flask.typing import ResponseReturnValue

from goalsuggest.types import STRATEGIES
from goalsuggest.web.console.base import Console, back_to, typed_date
from goalsuggest.web.console.formats import trend_chart
from goaltext import InputError, parse


def inspector(console: Console) -> str:
    query, suggester = parse(request.args.get("q", "")), console.suggester
    if not query.key:
        return console.render("inspector")
    hits, corrected = console.ranking(query)
    explanations = {
        each: suggester.explain(query, each, corrected=corrected) for each in STRATEGIES
    }
    trend = suggester.trend(query)
    return console.render(
        "inspector",
        query=query,
        explanations=explanations,
        serving=explanations[suggester.settings.strategy],
        hits=hits,
        corrected=corrected,
        trend=trend,
        chart=trend_chart(trend),
        is_blocked=suggester.rules.current().blocks(query.text),
    )


def rules(console: Console, error: InputError | None = None) -> str:
    every = console.suggester.rules.all()
    pins = [rule for rule in every if rule.kind in ("suggestion", "destination")]
    obstacles = {pin: console.suggester.obstacle(pin) for pin in pins}
    return console.render("rules", rules=every, pins=pins, obstacles=obstacles, error=error)


def change_rules(console: Console) -> ResponseReturnValue:
    try:
        done = _apply_form(console)
    except InputError as error:
        return rules(console, error), 400
    if "report" in request.form:  # a proposal was accepted, and the next may follow
        view = {name: request.form.get(name) or None for name in ("from", "to", "site")}
        return back_to(".report", done, name=request.form["report"], **view)
    return back_to(".rules", done)


def _apply_form(console: Console) -> str:
    """Change the rules as the form says, and return its action."""
    book, form = console.suggester.rules, request.form
    until = typed_date(form.get("until", ""))
    match form["action"]:
        case "block":
            book.block(form["phrase"])
        case "suggestion":
            book.pin_suggestion(form["query"], form["suggestion"], until)
        case "destination":
            book.pin_destination(form["query"], form["url"], until, form.get("title", ""))
        case "synonym" if console.tunes_results:
            book.add_synonym(form["typed"], form["also"], form.get("way") == "both")
        case "boost" if console.tunes_results:
            book.boost(form["pattern"], form.get("points", 0.0, type=float))
        case "remove":
            if rule := next((rule for rule in book.all() if str(rule.id) == form["rule"]), None):
                book.remove(rule.id)
        case _:
            raise InputError("That form is not one of this page's.")
    return form["action"]
