from collections import Counter

import pytest

from goalsuggest.experiment import Experiment, Experiments
from goalsuggest.log import Database, Origin
from goalsuggest.reports.arms import MEASURES, results_by_intent
from goaltext import InputError

EVEN = {"baseline": 50, "goal": 50}
PAGE = "https://uni.example/fees"
TWO = [("tuition", "related"), ("grants", "related")]


@pytest.fixture
def experiments(database, clock):
    return Experiments(database, clock)


def test_visitors_are_split_by_the_shares_and_afresh_in_each_experiment():
    shares = {"baseline": 20, "paper": 10, "goal": 70}
    first, second = (Experiment(id, shares, 0, None) for id in (1, 2))
    sizes = Counter(map(first.arm, range(20_000)))
    assert {arm: size / 200 for arm, size in sizes.items()} == pytest.approx(shares, abs=1)
    again = [second.arm(visitor) for visitor in range(20_000) if first.arm(visitor) == "baseline"]
    assert again.count("baseline") / len(again) == pytest.approx(0.2, abs=0.02)


def test_visitor_has_one_arm_on_every_node_until_the_experiment_stops(experiments, database):
    assert experiments.assign(7) is None
    experiments.start(EVEN)
    other_node = Experiments(Database(database.url))
    arms = [experiments.assign(visitor) for visitor in range(50)]
    assert arms == [other_node.assign(visitor) for visitor in range(50)]
    assert set(arms) == {(1, "baseline"), (1, "goal")}
    experiments.stop()
    assert experiments.assign(7) is None
    assert experiments.all()[0].stopped


@pytest.mark.parametrize(
    ("shares", "cause"),
    [
        ({"goal": 100, "paper": 0}, "at least two"),
        ({"goal": 110, "paper": -10}, "negative"),
        ({"goal": 60, "paper": 60}, "add up to 120%"),
    ],
)
def test_unusable_shares_are_refused(experiments, shares, cause):
    with pytest.raises(InputError, match=cause):
        experiments.start(shares)


def test_only_one_experiment_runs_at_a_time(experiments):
    experiments.start(EVEN)
    with pytest.raises(InputError, match="running already"):
        experiments.start(EVEN)


def test_measures_count_what_followed_each_search(experiments, visits, database, clock):
    experiments.start(EVEN)
    arm = {"experiment": 1, "strategy": "goal", "shown": TWO}

    def take(text, visitor, parent, origin=Origin.SUGGESTION):
        clock.now += 5
        visits.search(text, visitor=visitor, parent=parent, origin=origin)

    both_taken = visits.search("fees", visitor=1, intent="hot", **arm)
    take("tuition", 1, both_taken)
    take("grants", 1, both_taken)
    result_first = visits.search("costs", PAGE, visitor=2, intent="other", **arm)
    take("tuition", 2, result_first)
    untouched = visits.search("price", visitor=2, intent="other", **arm)
    take("prize", 2, untouched, Origin.CORRECTION)
    take("grants", 3, untouched)  # someone else, who was sent the link
    visits.search("fees", PAGE, experiment=2, strategy="goal", intent="hot")

    with database.reading() as connection:
        found = results_by_intent(connection, experiments.all()[0], clock())

    def fractions(intent):
        rates = found[intent].arms[1].rates
        return [(rates[measure].successes, rates[measure].trials) for measure in MEASURES]

    assert fractions(None) == [(3, 6), (1, 3), (1, 3)]
    assert fractions("hot") == [(2, 2), (1, 1), (0, 1)]
    assert fractions("other") == [(1, 4), (0, 2), (1, 2)]
    assert [arm.visitors for arm in found[None].arms] == [0, 2]
    assert found[None].verdict.startswith("Too early")


def test_stop_in_a_stale_tab_leaves_a_newer_experiment_running(suggester, admin):
    suggester.experiments.start(EVEN)
    stale = admin.page("/experiment").css_first("[name=id]").attributes["value"]
    assert admin.send("/experiment", action="stop", id=stale).status_code == 200
    suggester.experiments.start(EVEN)
    assert admin.send("/experiment", action="stop", id=stale).status_code == 400
    assert [bool(each.stopped) for each in suggester.experiments.all()] == [False, True]
