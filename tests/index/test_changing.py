"""Adding, replacing, removing and rebuilding, on both kinds of index."""

from datetime import date

import pytest

from goalindex import Page, Section
from goaltext import InputError, parse
from tests.index.sample import names, page


def test_a_new_index_is_empty_and_well(index):
    assert (index.count(), index.search("a").total, index.problem()) == (0, 0, None)
    assert (list(index.pages()), index.get("https://uni.example/")) == ([], None)
    assert (index.correct("librery"), index.completions(parse("a"), 5)) == (None, [])
    assert (index.add([]), index.remove(["https://uni.example/"]), index.reindex()) == (0, 0, 0)


def test_a_page_comes_back_as_it_went_in(index):
    pages = [
        page("a", "Line\n\t图书 é ", "T", headings=("x", "y"), anchors=("z",)),
        page("b" * 1500),
        page("c", sections=(Section("One", "one", 0),), language="de", type="pdf"),
        page("d", date=date(2026, 4, 3), labels=(("version", "3"), ("version", "4"))),
    ]
    assert index.add(pages) == 4
    assert [index.get(one.url) for one in pages] == pages
    assert set(index.pages()) == set(pages)
    assert [index.title(url) for url in (pages[0].url, pages[1].url, "junk")] == ["T", "", None]


def test_a_page_replaces_the_one_at_any_spelling_of_its_url(index):
    index.add([page("fees", "old")])
    again = [Page("https://UNI.example/fees?utm_source=x#top", "", text) for text in ("mid", "new")]
    assert index.add(again) == 1
    assert (index.count(), index.search("old OR mid").total) == (1, 0)
    assert index.search("new").hits[0].url == "https://uni.example/fees"
    assert index.get("https://uni.example:443/fees").body == "new"


def test_remove_counts_the_pages_that_were_there(index):
    index.add([page("a", "text"), page("b", "text")])
    assert index.remove(["https://uni.example/a#top", "https://uni.example/a", "junk"]) == 1
    assert index.remove(["https://uni.example/a"]) == 0
    assert names(index.search("text")) == ["b"]


def test_nothing_changes_if_a_page_is_bad(index):
    index.add([page("a", "old")])
    with pytest.raises(InputError, match="javascript"):
        index.add([page("a", "new"), page("b"), Page("javascript:alert(1)")])
    assert list(index.pages()) == [page("a", "old")]


def test_another_reader_sees_each_change(connect):
    writer, reader = connect(), connect()
    assert reader.count() == 0
    writer.add([page("a", "text")])
    assert names(reader.search("text")) == ["a"]
    writer.remove(["https://uni.example/a"])
    assert reader.search("text").total == 0


def test_pages_are_all_of_one_moment(index):
    index.add(page(number, "old") for number in range(250))
    pages = index.pages()
    index.add(page(number, "new") for number in range(300))
    assert [one.body for one in pages] == ["old"] * 250


def test_a_changed_language_takes_effect_at_reindex(connect):
    connect().add([page("a", "Häuser running")])
    german = connect(language="german")
    assert "built for english. Run `goalsearch reindex`" in german.problem()
    german.add([page("b", "runs")])
    assert (german.search("run").total, german.search("haus", exact=True).total) == (2, 0)
    assert german.reindex() == 0
    assert (german.problem(), german.count(), names(german.search("haus"))) == (None, 2, ["a"])
    assert german.add([page("c")]) == 1


def test_an_unknown_language_is_refused_with_the_choices(connect):
    with pytest.raises(InputError, match="french"):
        connect(language="klingon")
