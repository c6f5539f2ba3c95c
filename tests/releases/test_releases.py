"""What each release stored, every later one must open."""

import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from searchapp.installation import Installation
from tests.releases.make import AS_OF
from tests.support.commands import goalsearch
from tests.support.traffic import FEES

RELEASES = sorted(Path(__file__).parent.glob("*.zip"))


def test_this_release_has_kept_its_data():
    assert version("goalsearch") in [release.stem for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.stem)
@pytest.mark.parametrize("kept", ["data", "backup"])
def test_kept_data_opens_whole(release, kept, tmp_path):
    shutil.unpack_archive(release, tmp_path)
    installation = Installation(tmp_path / kept)
    if kept == "backup":
        assert "Restored" in goalsearch(installation.folder, "restore", tmp_path / "backup.zip")
    index, suggester = installation.index, installation.suggester
    suggester.recompute(AS_OF)

    def suggested(query):
        return [each.query for each in suggester.suggest(query, "baseline").suggestions]

    assert (len(list(index.pages())), index.problem()) == (5, None)
    assert [hit.url for hit in index.search("tuition").hits] == [FEES]
    assert (suggested("tuition"), suggested("parking")) == (["payment"], ["garage"])
    assert suggester.log.seeds() == {"parking permits": 12}
    [(search, [click])] = [each for each in suggester.log.events() if each[0].scope]
    assert (search.query, search.shown) == ("fees [number]", (("tuition", "related"),))
    assert (click.url, click.position) == (FEES, 1)
    assert len(suggester.experiments.all()) == 1
    [(site, pages)] = installation.crawler.sites()
    assert (list(site.exclude), pages) == (["/shop/"], 2)
    assert installation.status().healthy
