"""A strategy's advice, with the operator's pins in front."""

from dataclasses import replace

from goalsuggest.advice import Advice, Strategy, Suggestion
from goalsuggest.strategies.goal import goal
from goalsuggest.strategies.published import baseline, paper
from goalsuggest.strategies.shortlist import Shortlist
from goaltext import Query, parse

_STRATEGIES = {"baseline": baseline, "paper": paper, "goal": goal}
# However many pins a query has, they leave this much room for what was learned.
_KEPT_FOR_LEARNED = 2


def advise(shortlist: Shortlist, strategy: Strategy) -> Advice:
    key, rules = shortlist.query.key, shortlist.rules
    if not shortlist.query.required:
        return Advice()
    for text in rules.pinned_suggestions(key):
        if shortlist.room > _KEPT_FOR_LEARNED or not shortlist.suggestions:
            _offer_pin(shortlist, parse(text))
    advice = _STRATEGIES[strategy](shortlist)
    if (url := rules.pinned_destination(key)) and (pinned := shortlist.destination(url)):
        advice = replace(advice, destination=pinned)
    # A blocked query is never announced as a trend.
    return (
        replace(advice, intent="other") if advice.intent == "hot" and rules.blocks(key) else advice
    )


def _offer_pin(shortlist: Shortlist, pin: Query) -> None:
    """A pin may name a site of its own, but never leads out of the searcher's scope."""
    site = next(iter(pin.scope.sites), None)
    if site is None or shortlist.query.scope.covers_site(site):
        shortlist.offer(Suggestion(pin.text, "pinned", "pinned by a rule"), site)
