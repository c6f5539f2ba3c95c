import time
from datetime import UTC, datetime

import pytest
import time_machine

from goaltext import InputError, parse
from searchapp import demo
from searchapp.app import build_app
from searchapp.demo import EVERY_DAY, TODAY, interests
from tests.support.html import links, texts


@pytest.fixture(scope="module", autouse=True)
def fixed_day():
    """The simulated traffic is drawn by the hour and the weekday."""
    with time_machine.travel(datetime(2026, 10, 21, 14, tzinfo=UTC)):
        yield


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """The demo, set up over the remains of an earlier one, with real data in the environment."""
    folder, real = tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("real")
    (folder / demo.MARKER).touch()
    (folder / "log.db").write_text("yesterday's")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOALSEARCH_DATA", str(real))
        patch.setenv("GOALSEARCH_DATABASE_URL", f"sqlite:///{real / 'log.db'}")
        installation = demo.set_up_demo(folder, say=print)
    assert not any(real.iterdir())
    return installation


def test_the_home_page_offers_one_query_of_each_intent_and_says_what_is_simulated(installation):
    client = build_app(installation, scheduler=False).test_client()
    home = client.get("/")
    assert "simulated" in texts(home, ".banner")[0]
    assert texts(home, ".examples .intent") == ["Hot", "Navigational", "Ordinary"]
    hot, navigational, ordinary = map(client.get, links(home, ".examples a"))
    # Not `execution time`, which is as common as ever.
    assert sorted(texts(hot, ".trending a")) == ["daylight saving time", "time zone offset"]
    assert texts(navigational, ".goalsuggest-destination")
    assert texts(navigational, ".goalsuggest .site a")
    assert len(texts(ordinary, ".related a")) >= 3


def test_the_demo_shows_the_filters_and_leads_to_a_page_with_the_dialog(installation):
    client = build_app(installation, scheduler=False).test_client()
    assert texts(client.get("/search?q=time"), ".facet h2") == ["Results by site", "Kind", "Date"]
    [example] = links(client.get("/"), "[href*=example]")
    assert "dialog.js" in client.get(example).text


def test_simulated_visitors_click_only_pages_that_their_query_finds(installation):
    index = installation.index
    for interest in interests(EVERY_DAY, index) + interests(TODAY, index):
        for url in interest.pages:
            assert index.has_hits(parse(interest.query), url), (interest.query, url)


def test_the_traffic_runs_up_to_now(installation):
    assert (
        time.time() - max(search.time for search, _ in installation.suggester.log.events()) < 3600
    )


def test_a_folder_with_other_data_is_left_alone(tmp_path):
    (tmp_path / "log.db").write_text("real")
    with pytest.raises(InputError, match="not the demo's folder"):
        demo.set_up_demo(tmp_path, say=print)
    assert [file.name for file in tmp_path.iterdir()] == ["log.db"]
