"""A strategy's advice with the operator's pins in front, and why a pin does not show."""

from dataclasses import replace

from goalsuggest.rules import Rule
from goalsuggest.suggest.context import Context
from goalsuggest.suggest.goal import goal
from goalsuggest.suggest.published import baseline, paper
from goalsuggest.types import Advice, Destination, Strategy, Suggestion
from goaltext import parse

# However many pins a query has, they leave this much room for what was learned.
_KEPT_FOR_LEARNED = 2
_STRATEGIES = {"baseline": baseline, "paper": paper, "goal": goal}


def advise(context: Context, strategy: Strategy) -> Advice:
    key, rules = context.query.key, context.view.rules
    if not context.query.required:
        return Advice()
    for pin in rules.pins(context.query, "suggestion"):
        _offer(context, pin)
    advice = _STRATEGIES[strategy](context)
    advice = Advice(advice.intent, tuple(advice.suggestions), advice.destination)  # it is shared
    for pin in rules.pins(context.query, "destination"):
        if isinstance(pinned := _destination(context, pin), Destination):
            advice = replace(advice, destination=pinned, destination_is_pinned=True)
            break
    if advice.intent == "hot" and rules.blocks(key):  # it is never announced as a trend
        return replace(advice, intent="other")
    return advice


def obstacle(context: Context, pin: Rule) -> str | None:
    """Why a pin in force does not show, if it does not. `context` is that of its own query."""
    context.explaining = True
    for rival in context.view.rules.pins(context.query, pin.kind):
        if pin.kind == "suggestion":
            if not _offer(context, rival) and rival == pin:
                return context.near_misses[-1].reason
        elif isinstance(outcome := _destination(context, rival), Destination):
            return None if rival == pin else f"the pin to {rival.target} goes before it"
        elif rival == pin:
            return outcome
    return None


def _offer(context: Context, pin: Rule) -> bool:
    """A pin may name a site of its own, but never leads out of the searcher's scope."""
    target = parse(pin.target)
    site = next(iter(target.scope.sites), None)
    if context.suggestions and context.room <= _KEPT_FOR_LEARNED:
        return context.refuse(pin.target, "earlier pins take all the places that pins may have")
    if site and not context.query.scope.covers_site(site):
        return context.refuse(pin.target, "it leads out of the query's scope")
    return context.offer(Suggestion(target.text, "pinned", "pinned by a rule"), site)


def _destination(context: Context, pin: Rule) -> Destination | str:
    """The pin's destination, or the reason why it has none."""
    page, mark, anchor = pin.target.partition("#")
    found = context.view.locate(page)
    page = found.url if found else page
    # Only a pin that was made for a scope may lead out of the searcher's.
    if not (context.query.scope.covers(page) or parse(pin.phrase).scope):
        return "it lies outside the query's scope"
    title = pin.title or (found.title if found else None)
    if title is None:
        return "the page is not in the index. To link to it all the same, give the pin a title"
    if context.view.rules.blocks(title):
        return "a rule blocks its title"
    return Destination(page + mark + anchor, title)
