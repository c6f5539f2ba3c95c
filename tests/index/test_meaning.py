"""Search by meaning, with the real model."""

import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest

from goalindex import Filters
from goalindex.semantic import encoder
from goalindex.semantic.encoder import Encoder
from goalindex.semantic.meaning import Meaning
from goaltext import StorageError
from searchapp.installation import Installation
from tests.index.sample import names, page
from tests.support.commands import run
from tests.support.needs import need
from tests.support.server import Server
from tests.support.waiting import eventually

MODEL = "Xenova/all-MiniLM-L6-v2"
PAGES = [
    page("parking", "You can leave your vehicle in the garage.", "Vehicle parking", type="pdf"),
    page("doctor", "See a doctor or a nurse when you are ill.", "Health centre"),
    page("food", "Lunch and dinner are served daily.", "Canteen", host="shop.example"),
    page("loans", "Borrow books for three weeks.", "Library"),
]


@pytest.fixture(scope="module", autouse=True)
def model():
    try:
        return Encoder(MODEL, download=True)
    except StorageError as error:
        return need(None, f"the embedding model. {error}")


@pytest.fixture
def meaning(tmp_path):
    return Meaning(MODEL, tmp_path / "vectors")


def test_meaning_finds_what_the_words_miss_and_the_syntax_still_holds(index, meaning):
    index.add(PAGES)
    index.meaning = meaning
    assert index.search("restaurant meals").total == 0
    meaning.update(index.pages())
    found = index.search("restaurant meals")
    assert (names(found), found.by_meaning, found.sites) == (["food"], 1, {"shop.example": 1})
    assert names(index.search("i feel sick and need medicine"))[0] == "doctor"
    assert (names(found := index.search("car")), found.corrected) == (["parking"], False)
    for typed in (
        '"restaurant meals"',
        "meals -lunch",
        "meals site:uni.example",
        "zzqaxv",
        "asdfg",
    ):
        assert index.search(typed).total == 0
    assert index.search("car", filters=Filters(type="html")).total == 0
    index.remove(["https://shop.example/food"])
    assert index.search("restaurant meals").total == 0


def test_a_text_is_embedded_once_and_a_damaged_file_comes_back(meaning, tmp_path):
    def embedded(pages):
        with patch.object(Encoder, "passage", autospec=True, side_effect=Encoder.passage) as calls:
            assert meaning.update(pages) == (len(pages), len(pages))
        return calls.call_count

    assert meaning.update([]) == (0, 0)
    assert embedded(PAGES) == len(PAGES)
    assert embedded([*PAGES[1:], page("moved", PAGES[0].body, PAGES[0].title), page("new")]) == 1
    (file,) = (tmp_path / "vectors").glob("*.arrays")
    file.unlink()
    file.write_bytes(b"damaged")
    assert meaning.embed("car") is None
    assert embedded(PAGES) >= len(PAGES)


def test_pooling_and_prefixes_follow_the_models_own_files(model, tmp_path):
    folder = shutil.copytree(encoder._model_folder(MODEL, download=False), tmp_path / "model")
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "ask: "}}')
    assert np.allclose(Encoder(str(folder), False).query("fees"), model.query("ask: fees"))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert Encoder(str(folder), False).passage("fees") @ model.passage("fees") < 0.9


def test_add_embeds_and_a_missing_model_leaves_the_words(tmp_path):
    file = tmp_path / "pages.jsonl"
    file.write_text(
        "\n".join(json.dumps({"url": p.url, "title": p.title, "body": p.body}) for p in PAGES)
    )
    (tmp_path / "empty").mkdir()
    assert "model.onnx" in run(tmp_path, "add", file, embedding_model="empty")
    assert "/loans" in run(tmp_path, "search", "books", embedding_model="empty")
    assert "0 of 4 pages" in run(tmp_path, "status", embedding_model="empty")
    run(tmp_path, "add", file, embedding_model=MODEL)
    assert "/food" in run(tmp_path, "search", "restaurant", embedding_model=MODEL)


@pytest.mark.soak
def test_after_a_change_of_model_a_job_catches_up(tmp_path):
    Installation(tmp_path).index.add(PAGES)
    with Server(tmp_path, embedding_model=MODEL) as server:
        assert server.get("/api/search", q="books").json()["total"] == 1
        eventually(lambda: server.get("/api/search", q="restaurant").json()["total"], seconds=60)
        assert server.get("/healthz").json()["warnings"] == []


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_an_update_that_is_cut_short_keeps_the_vectors_so_far(meaning, failure):
    meaning.update(PAGES[:2])
    cut = patch.object(Encoder, "passage", side_effect=failure)
    with cut, pytest.raises((KeyboardInterrupt, StorageError)):
        meaning.update(PAGES)
    assert (meaning.progress(), meaning.update(PAGES)) == ((2, 4), (4, 4))
