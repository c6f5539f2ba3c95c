"""Two app nodes that share PostgreSQL and OpenSearch, and no disk."""

from contextlib import suppress
from itertools import pairwise

import psutil
import pytest
from sqlalchemy import insert, select

from goalstore import schema
from goalsuggest.jobs.lease import Failure
from goaltext import fingerprint
from tests.support.traffic import (
    FEES,
    Crowd,
    click,
    logged,
    problems,
    publish,
    search,
    suggestions,
    teach,
    total,
    visit,
)
from tests.support.waiting import eventually

pytestmark = pytest.mark.soak


def suggest_everywhere(nodes, expected):
    eventually(lambda: all(set(suggestions(node, "tuition")) == expected for node in nodes))


@pytest.fixture
def taught(nodes):
    """Three visitors for each of two queries, spread over the nodes."""
    for who in (1, 2, 3):
        visit(nodes[who % 2], "tuition", who)
        visit(nodes[1 - who % 2], "payment", who)
    suggest_everywhere(nodes, {"payment"})
    return nodes


def test_a_visitor_and_their_links_are_the_same_on_either_node(nodes, operator):
    a, b = nodes
    [result] = search(a, "tuition")["results"]
    search(b, "tuition")
    click(b, result)
    [(_, clicks)] = operator.suggester.log.events()
    assert [each.url for each in clicks] == [FEES]


def test_both_nodes_serve_what_one_recompute_in_each_interval_learns(taught, operator):
    runs, crowd = operator.suggester.runs, Crowd()
    with crowd.visiting(taught[0], at_once=1), crowd.visiting(taught[1], at_once=1):
        eventually(lambda: len(runs.history("recompute")) >= 5)
    _, *ended = runs.history("recompute")
    assert [run.error for run in ended] == [None] * len(ended)
    assert all((new.started - old.started).total_seconds() >= 2 for new, old in pairwise(ended))


def test_a_rule_holds_on_both_nodes_from_the_next_request(taught, operator):
    operator.suggester.rules.block("payment")
    assert [suggestions(node, "tuition") for node in taught] == [[], []]


def test_pages_and_synonyms_hold_on_both_nodes_through_outages(nodes, operator, postgresql):
    a, b = nodes
    operator.suggester.rules.add_synonym("blimp", "zeppelin")
    assert publish(a, "zeppelin", 2).status_code == 200
    assert [total(node, "blimp") for node in nodes] == [2, 2]
    with postgresql.stopped():
        b.call("DELETE", "/api/pages", params={"url": "https://cms.example/zeppelin/0"})
        assert total(a, "blimp") == 1
        assert "goalsearch_healthy 0.0" in a.call("GET", "/metrics").text
    a.kill()
    assert (publish(b, "zeppelin", 3).status_code, total(b, "blimp")) == (200, 3)


def test_a_click_that_commits_late_is_not_missed(taught, operator):
    a, b = taught
    for who in (1, 2):
        visit(a, "deadlines", who)
    search(a, "deadlines", who=3)
    searches, runs = schema.searches.c, operator.suggester.runs
    with operator.suggester.database.writing() as slow:
        third = slow.execute(select(schema.searches).order_by(searches.seq.desc())).first()
        page = slow.scalar(select(schema.pages.c.id).filter_by(fingerprint=fingerprint(FEES)))
        shared = {
            name: getattr(third, name) for name in ("batch", "time", "visitor", "query", "origin")
        }
        slow.execute(
            insert(schema.clicks).values(search=third.id, searched=third.time, page=page, **shared)
        )
        teach(b, "cost")  # these get higher numbers, and are folded in first
        suggest_everywhere(taught, {"payment", "cost"})
        eventually(lambda: runs.status("recompute").state == "idle")
    suggest_everywhere(taught, {"payment", "cost", "deadlines"})


def frozen_recompute(nodes):
    """The node whose recompute has just been caught and held in mid-run, if any."""
    for node in nodes:
        for child in psutil.Process(node.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if child.cmdline()[-2:] == ["goalsuggest.jobs", "recompute"]:
                    child.suspend()
                    return node, child
    return None


def test_when_the_recomputing_node_is_killed_the_other_takes_over(taught, operator):
    crowd = Crowd()
    with crowd.visiting(taught[0], at_once=1), crowd.visiting(taught[1], at_once=1):
        eventually(lambda: len(crowd.clicked) > 20)
        victim, child = eventually(lambda: frozen_recompute(taught))
        victim.kill()
        with suppress(psutil.NoSuchProcess):
            child.kill()
    [survivor] = [node for node in taught if node is not victim]
    teach(survivor, "deadlines")
    suggest_everywhere([survivor], {"payment", "deadlines"})
    errors = [run.error for run in operator.suggester.runs.history("recompute")]
    assert Failure.LEASE_EXPIRED.message() in errors
    assert crowd.lost(operator.database_url) == set()


@pytest.mark.parametrize("fault", ["stopped", "frozen"])
def test_without_postgresql_searching_goes_on_and_events_wait(taught, operator, postgresql, fault):
    during = {f"fees -n{number}": 1 for number in range(100)}
    with getattr(postgresql, fault)():
        for number, query in enumerate(during):
            results = search(taught[number % 2], query)["results"]
            click(taught[1 - number % 2], results[0])
        teach(taught[0], "deadlines")
        for node in taught:
            assert suggestions(node, "tuition") == ["payment"]
            assert node.get("/healthz").json()["status"] == "degraded"
            assert "PostgreSQL cannot be" in problems(node)
    eventually(lambda: logged(operator.database_url).items() >= during.items())
    suggest_everywhere(taught, {"payment", "deadlines"})
    eventually(lambda: not any(map(problems, taught)))


def test_a_node_restarts_while_postgresql_is_down(taught, operator, postgresql):
    a, b = taught
    [result] = search(b, "deadlines")["results"]
    with postgresql.stopped():
        a.stop()
        a.start()
        click(a, result)
    eventually(lambda: logged(operator.database_url)["deadlines"] == 1)
    suggest_everywhere(taught, {"payment"})


def test_without_opensearch_searchers_get_a_clear_503_until_it_is_back(taught, opensearch):
    [result] = search(taught[0], "tuition")["results"]
    with opensearch.stopped():
        for node in taught:
            page = node.get("/search", q="tuition")
            assert (page.status_code, "unavailable" in page.text.lower()) == (503, True)
            assert node.get("/api/search", q="tuition").status_code == 503
            assert node.get("/healthz").status_code == 503
            assert publish(node, "zeppelin").status_code == 503
            assert "goalsearch_healthy 0.0" in node.call("GET", "/metrics").text
            assert "OpenSearch" in problems(node)
            click(node, result)
    for node in taught:
        eventually(lambda node=node: node.get("/search", q="tuition").status_code == 200)
    suggest_everywhere(taught, {"payment"})
