"""A strategy's advice, with the operator's pins in front."""

from dataclasses import replace

from goalsuggest.suggest.context import Context
from goalsuggest.suggest.goal import goal
from goalsuggest.suggest.pins import offer_pins, pinned_destination
from goalsuggest.suggest.published import baseline, paper
from goalsuggest.types import Advice, Strategy

_STRATEGIES = {"baseline": baseline, "paper": paper, "goal": goal}


def advise(context: Context, strategy: Strategy) -> Advice:
    key, rules = context.query.key, context.view.rules
    if not context.query.required:
        return Advice()
    offer_pins(context)
    advice = _STRATEGIES[strategy](context)
    advice = replace(advice, suggestions=tuple(advice.suggestions))  # searchers share it
    if pinned := pinned_destination(context):
        advice = replace(advice, destination=pinned, destination_is_pinned=True)
    # A blocked query is never announced as a trend.
    return (
        replace(advice, intent="other") if advice.intent == "hot" and rules.blocks(key) else advice
    )
