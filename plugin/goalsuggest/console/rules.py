"""The page where phrases are blocked, and suggestions and destinations pinned."""

from flask import request
from flask.typing import ResponseReturnValue

from goalsuggest.console.page import Console, back_to, typed_date
from goalsuggest.rules import Rule
from goaltext import InputError, parse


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
    catalog, in_force = console.suggester.catalog, console.suggester.rules.current()
    if not pin.holds_at(console.now.timestamp()):
        return "ended"
    if pin.kind == "suggestion":
        if in_force.blocks(pin.target):
            return "blocked"
        return "no results" if catalog and not catalog.has_hits(parse(pin.target)) else None
    if in_force.pinned_destination(pin.phrase) != pin.target:
        return "replaced by a newer pin"
    return "not in the index" if catalog and catalog.title(pin.target) is None else None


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
            book.remove(form.get("rule", 0, int))
            return "removed"
    raise InputError("That form is not one of this page's.")
