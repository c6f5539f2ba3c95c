"""`goal`."""

from goalsuggest.advice import Advice, Destination
from goalsuggest.strategies.published import paper
from goalsuggest.strategies.shortlist import Shortlist


def goal(shortlist: Shortlist) -> Advice:
    return paper(shortlist)
