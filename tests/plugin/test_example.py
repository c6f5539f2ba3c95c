import re
import shlex
import shutil
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import httpx
import pytest

from tests.plugin.host import get, suggester_of
from tests.support.html import links, texts
from tests.support.server import BROWSER, Server
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "fts5_search.py"


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.setenv("FLASK_GOALSUGGEST_DATABASE_URL", f"sqlite:///{tmp_path / 'log.db'}")
    monkeypatch.setenv("FLASK_GOALSUGGEST_TRUSTED_PROXIES", "1")
    monkeypatch.setenv("FLASK_GOALSUGGEST_SCHEDULER", "false")
    spec = spec_from_file_location("fts5_search", EXAMPLE)
    example = module_from_spec(spec)
    spec.loader.exec_module(example)
    return example.app


def test_the_fts5_example_learns_a_suggestion_that_can_be_followed(app):
    for who in (1, 2, 3):
        get(app, links(get(app, "/?q=library+hours", who), "ol a")[0], who)
    suggester_of(app).recompute()
    page = get(app, "/?q=library", who=9)
    assert len(links(page, "ol a")) == 3
    assert texts(page, ".goalsuggest a") == ["library hours"]
    assert texts(get(app, links(page, ".goalsuggest a")[0], who=9), "ol a") == ["Opening hours"]


class AsDocumented(Server):
    def arguments(self):
        manual = (EXAMPLE.parents[1] / "plugin.md").read_text()
        command = re.search("^flask .*", manual, re.MULTILINE)[0]
        copy = shutil.copy(EXAMPLE, self.folder)  # its log goes beside it
        command = command.replace("docs/examples/fts5_search.py", shlex.quote(copy))
        return [sys.executable, "-m", *shlex.split(command), "--port", str(self.port)]

    def _answers(self):
        return super()._answers() is not None


def test_the_fts5_example_run_as_documented_learns_from_its_one_user(tmp_path, monkeypatch):
    monkeypatch.setenv("FLASK_GOALSUGGEST_RECOMPUTE_SECONDS", "1")
    with AsDocumented(tmp_path) as server:
        user = httpx.Client(base_url=server.url, headers={"User-Agent": BROWSER}, trust_env=False)
        assert user.get("/goalsuggest/admin/").status_code == 200
        user.get(links(user.get("/?q=library+hours"), "ol a")[0])
        eventually(lambda: "library hours" in texts(user.get("/?q=library"), ".goalsuggest a"))


@pytest.mark.parametrize("typed", ["", '"', "NOT * AND", "site:uni.example"])
def test_the_fts5_example_takes_any_text(app, typed):
    assert get(app, "/", query_string={"q": typed}).status_code == 200


def test_the_fts5_example_serves_its_assets_and_keeps_its_console_closed(app):
    assert get(app, links(get(app, "/"), "link")[0]).status_code == 200
    assert get(app, "/goalsuggest/admin/").status_code == 403
