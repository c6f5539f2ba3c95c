from datetime import timedelta

import pytest

from goalsuggest.reports.proposals import NEXT_SECONDS, propose_synonyms, substitution
from goalsuggest.reports.traffic import Period
from goalsuggest.rules import Rule, Rules
from tests.console.host import FEES
from tests.console.visits import TODAY


@pytest.mark.parametrize(
    ("first", "second", "pair"),
    [
        ("gym", "sports centre", ("gym", "sports centre")),
        ("campus gym hours", "campus sports centre hours", ("gym", "sports centre")),
        ("cheap gym", "gym", ("cheap", "")),
        ("gym gym", "gym", ("gym", "")),
    ],
)
def test_a_proposal_is_the_words_that_changed(first, second, pair):
    assert substitution(first, second) == pair


def test_only_a_prompt_next_search_with_a_click_by_several_visitors_counts(visits, database, clock):
    def retry(first, second, visitors, clicked=(FEES,), pause=5):
        for visitor in visitors:
            visits.search(first, hits=0, visitor=visitor, times=2)
            clock.now += pause
            visits.search(second, *clicked, visitor=visitor)
            visits.search("later", FEES, visitor=visitor)

    def proposed(*rules, day=TODAY):
        failing = ["gym", "gym hours", "pool", "canteen", "dorm", "cheap bus"]
        with database.reading() as connection:
            return propose_synonyms(connection, failing, Period(day, day), Rules(rules))

    retry("gym", "sport", [1, 2])
    retry("gym hours", "sport hours", [2, 3])
    retry("pool", "swimming", [4, 4])
    retry("canteen", "food", [5, 6], clicked=())
    retry("dorm", "housing", [7, 8], pause=NEXT_SECONDS + 1)
    retry("cheap bus", "bus", [9, 10])
    assert proposed() == [("gym", "sport", 3)]
    assert proposed(day=TODAY - timedelta(1)) == []
    assert proposed(Rule(1, "equivalent", "sport", "gym", None)) == []
    assert proposed(Rule(1, "block", "sport", "", None)) == []
