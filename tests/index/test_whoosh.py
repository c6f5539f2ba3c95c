"""The folder is a Whoosh index: its own tools read it, and what they commit counts."""

import pytest
import whoosh.index
from whoosh.qparser import MultifieldParser

from goalindex import Index, analysis
from tests.index.sample import names, page


@pytest.fixture
def index(tmp_path):
    index = Index(tmp_path / "index")
    index.add(page(number, "The library has long hours. " * number) for number in range(1, 300))
    index.add(
        [
            page("hours", "Opening hours of the libraries 图书馆", "Library"),
            page("reversed", "Hours, opening", "Café"),
            page("gone", "Opening hours"),
        ]
    )
    index.remove(["https://uni.example/gone"])
    return index


def found_by_whoosh(index, typed):
    opened = whoosh.index.open_dir(index.folder)
    with opened.searcher() as searcher:
        hits = searcher.search(MultifieldParser(["title", "body"], opened.schema).parse(typed))
        return [(hit["url"].rpartition("/")[2], hit.get("title")) for hit in hits]


def test_whooshs_own_parser_finds_words_and_phrases(index):
    for typed in ('"opening hours"', "图书馆", "Libraries opens"):
        assert found_by_whoosh(index, typed) == [("hours", "Library")]
    assert found_by_whoosh(index, "title:cafe") == [("reversed", "Café")]
    assert (
        len(found_by_whoosh(index, "library")) == len(found_by_whoosh(index, '"long hour"')) == 10
    )


def test_whooshs_files_alone_bring_back_the_index_with_its_removals(index):
    before = list(index.pages()), index.search("opening")
    for path in index.folder.iterdir():
        if path.suffix not in (".seg", ".toc"):
            path.unlink()
    again = Index(index.folder)
    assert (list(again.pages()), again.search("opening"), again.problem()) == (*before, None)


@pytest.mark.parametrize("optimize", [False, True])
def test_what_whooshs_own_writer_commits_is_searched(index, optimize):
    assert index.search("opening").total == 2
    writer = whoosh.index.open_dir(index.folder).writer()
    writer.delete_by_term("url", "https://uni.example/hours")
    for name in "zya":
        writer.add_document(url=f"https://uni.example/{name}", body="Opening soon")
    writer.commit(optimize=optimize, merge=False)
    assert index.remove(["https://uni.example/z"]) == 1
    assert sorted(names(index.search("opening"))) == ["a", "reversed", "y"]
    assert sorted(name for name, _ in found_by_whoosh(index, "opening")) == ["a", "reversed", "y"]


def test_a_rename_of_ours_does_not_strand_the_index(index):
    (toc,) = index.folder.glob("*.toc")
    name = analysis.index_term.__name__.encode()
    assert name in toc.read_bytes()
    for path in index.folder.glob("*.toc*"):
        path.write_bytes(path.read_bytes().replace(name, name[::-1]))
    again = Index(index.folder)
    assert again.search("opening").total == 2
    again.add([page("new", "Opening")])
    assert len(found_by_whoosh(index, "opening")) == 3
