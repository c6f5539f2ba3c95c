"""A strategy's advice, with the operator's pins in front."""

from dataclasses import replace

from goalsuggest.suggest.context import Context
from goalsuggest.suggest.goal import goal
from goalsuggest.suggest.published import baseline, paper
from goalsuggest.types import Advice, Strategy, Suggestion
from goaltext import Query, parse

_STRATEGIES = {"baseline": baseline, "paper": paper, "goal": goal}
# However many pins a query has, they leave this much room for what was learned.
_KEPT_FOR_LEARNED = 2


def advise(context: Context, strategy: Strategy) -> Advice:
    key, rules = context.query.key, context.rules
    if not context.query.required:
        return Advice()
    for text in rules.pinned_suggestions(key):
        if context.room > _KEPT_FOR_LEARNED or not context.suggestions:
            _offer_pin(context, parse(text))
    advice = _STRATEGIES[strategy](context)
    if (url := rules.pinned_destination(key)) and (pinned := context.destination(url)):
        advice = replace(advice, destination=pinned)
    # A blocked query is never announced as a trend.
    return (
        replace(advice, intent="other") if advice.intent == "hot" and rules.blocks(key) else advice
    )


def _offer_pin(context: Context, pin: Query) -> None:
    """A pin may name a site of its own, but never leads out of the searcher's scope."""
    site = next(iter(pin.scope.sites), None)
    if site is None or context.query.scope.covers_site(site):
        context.offer(Suggestion(pin.text, "pinned", "pinned by a rule"), site)
