from datetime import UTC, date, datetime

import pytest
from click.testing import CliRunner

from goalsuggest.replay import replay
from goaltext import InputError
from searchapp.cli import main
from tests.support.history import DAY, NOW

TODAY = datetime.fromtimestamp(NOW, UTC).date()


@pytest.fixture
def scores(log):
    log.add("halo", "halo4", times=12)
    log.add("halo", "reach", times=6)
    log.add("halo reach", "reach", times=5)
    log.add("halo", "halo4", times=4, ago=0)  # need no help
    log.add("halo", "reach", times=3, ago=0)  # rescued
    log.add("halo", "novel", times=1, ago=0)  # no query led there before today
    log.add("halo novel", "novel", times=2, ago=0)  # unseen
    log.recompute(NOW - 20 * DAY)
    found = replay(log.suggester.database, log.suggester.settings, TODAY)
    return {(score.strategy, score.group): score for score in found}


def test_rates_follow_their_definitions(scores):
    baseline = scores["baseline", "all"]
    assert baseline.searches == 10
    assert baseline.coverage.estimate == 8 / 10
    assert baseline.rescue_rate.estimate == 3 / 6
    assert baseline.yield_.estimate == 3 / 8
    assert baseline.rescue_rate.low < 0.3 < 0.7 < baseline.rescue_rate.high


def test_scores_are_split_by_intent_and_familiarity(scores):
    assert scores["goal", "navigational"].searches == scores["goal", "frequent"].searches == 8
    assert scores["baseline", "unseen"].coverage.estimate == 0
    assert scores["goal", "unseen"].coverage.estimate == 1


def test_the_papers_site_refinement_counts_as_shown(scores):
    assert scores["paper", "all"].yield_.estimate == 3 / 16


def test_replay_leaves_the_serving_snapshot_alone(scores, log):
    assert log.suggested("halo") == []


def test_a_period_without_searches_is_named(log):
    with pytest.raises(InputError, match="no searches from 2020-01-01"):
        replay(log.suggester.database, log.suggester.settings, date(2020, 1, 1))


def test_the_commands_recompute_explain_and_replay(scores, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["--data", str(tmp_path), *arguments]).output

    assert "2 navigational" in run("recompute", "--as-of", f"{TODAY}T00:00Z")
    explanation = run("suggest", "halo", "--explain")
    assert "halo reach  (related: leads to https://uni.example/reach" in explanation
    assert "go to https://uni.example/halo4, its destination" in explanation
    assert "0.500 [" in run("replay", "--from", str(TODAY))
    assert "write yesterday year first" in run("replay", "--from", "yesterday")


def test_mrr_is_of_the_next_click_and_goal_predicts_for_an_unseen_query_too(scores, log):
    assert scores["baseline", "all"].mrr.estimate == (4 + 3 / 2) / 10
    log.add("reach halo", "reach", times=2, ago=0)
    log.recompute()
    found = replay(log.suggester.database, log.suggester.settings, TODAY)
    unseen = {score.strategy: score.mrr.estimate for score in found if score.group == "unseen"}
    assert unseen == {"baseline": 0, "paper": 0, "goal": 2 / 4}
