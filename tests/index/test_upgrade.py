"""An index of format 1 upgrades itself when it is first used."""

import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import httpx
import pytest

from goalindex import Index
from goalindex.opensearch import OpenSearchIndex
from goalindex.settings import IndexSettings
from goaltext import StorageError
from tests.index.sample import KILL_AT_STEP, names

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0.zip"


def old_index(folder):
    shutil.unpack_archive(RELEASE, folder)
    return Index(folder / "data" / "index")


def test_the_upgrade_says_what_it_does_and_leaves_nothing_old(tmp_path, caplog):
    index = old_index(tmp_path)
    old = {path.name for path in index.folder.iterdir()}
    assert (index.count(), names(index.search("tuition")), index.problem()) == (5, ["fees"], None)
    assert "Upgrading" in caplog.text
    assert old.isdisjoint(path.name for path in index.folder.iterdir())


@pytest.mark.soak
def test_an_upgrade_killed_at_any_step_is_finished_by_the_next_start(tmp_path):
    code = (
        f"import os, signal, sys, goalindex\n{KILL_AT_STEP}\ngoalindex.Index(sys.argv[1]).count()"
    )
    pages = set(old_index(tmp_path / "whole").pages())
    for step in count():
        index = old_index(tmp_path / str(step))
        done = subprocess.run([sys.executable, "-c", code, index.folder, str(step)])
        assert (set(index.pages()), index.problem()) == (pages, None)
        if not done.returncode:
            break
    assert step > 5


def test_a_damaged_old_index_is_refused_and_left_alone(tmp_path):
    index = old_index(tmp_path)
    next(index.folder.glob("*.seg")).write_bytes(b"")
    before = set(index.folder.iterdir())
    with pytest.raises(StorageError, match="cannot be upgraded"):
        index.count()
    assert before <= set(index.folder.iterdir())


def test_opensearch_upgrades_too_even_after_a_kill_half_way(opensearch):
    name = opensearch.new_name()
    meta = {"format": 1, "language": "german", "boilerplate": []}
    source = {"url": "https://uni.example/a", "title": "Häuser", "body": "", "phrases": []}
    with httpx.Client(base_url=opensearch.url, trust_env=False, timeout=60) as client:
        for path, body in {
            f"{name}-first": {"aliases": {name: {}}, "mappings": {"dynamic": False, "_meta": meta}},
            f"{name}/_doc/1": source | {"headings": ["Dach"], "anchors": []},
            f"{name}/_settings": {"blocks.write": True},
            f"{name}-0123abcd": {},
        }.items():
            client.put(path, json=body).raise_for_status()
        index = OpenSearchIndex(opensearch.url, IndexSettings("german", index_name=name))
        assert (names(index.search("haus dach")), index.problem()) == (["a"], None)
        assert len(client.get(f"{name}-*").json()) == 1
    assert index.remove([source["url"]]) == 1
