"""A worker on PostgreSQL that has had no request for a while answers its next one up to date."""

import time

import pytest
from flask import Flask

from goalsuggest import GoalSuggest, Suggester
from goalsuggest.model import store
from goaltext import parse
from tests.support.waiting import eventually

FEES = "https://uni.example/fees"


@pytest.fixture
def nodes(postgresql, tmp_path, monkeypatch):
    # However loaded this machine is, the worker must not give the database up for dead.
    for module in ("controls", "model.store"):
        monkeypatch.setattr(f"goalsuggest.{module}.PATIENCE_SECONDS", 30)
    url = postgresql.new_database()
    busy, quiet = (Suggester(url, folder=tmp_path / name) for name in ("busy", "quiet"))
    teach(busy, "tuition")
    assert suggestions(quiet) == set()
    yield busy, quiet
    for node in (busy, quiet):
        node.log.close()
        node.database.close()


def teach(node, query):
    for visitor in range(3):
        node.log.record_click(node.log.record_search(visitor, parse(query)), FEES)
    node.recompute()


def suggestions(node):
    return {suggestion.query for suggestion in node.suggest("tuition", "baseline").suggestions}


def test_the_next_request_has_the_current_snapshot_and_rules(nodes):
    busy, quiet = nodes
    teach(busy, "payment")
    teach(busy, "cost")
    busy.rules.block("cost")
    time.sleep(store.TRUSTED_SECONDS)  # the quiet spell
    assert suggestions(quiet) == {"payment"}


def test_a_snapshot_too_large_to_wait_for_is_fetched_between_requests(nodes, monkeypatch):
    busy, quiet = nodes
    monkeypatch.setattr(quiet, "jobs", list)
    app = Flask(__name__)
    GoalSuggest().init_app(app, suggester=quiet)
    app.test_client().get("/")
    try:
        teach(busy, "payment")
        published, copy = (node.database.folder / "snapshot.arrays" for node in nodes)
        eventually(lambda: copy.read_bytes() == published.read_bytes(), seconds=30)
    finally:
        app.extensions["goalsuggest"].scheduler.stop()
