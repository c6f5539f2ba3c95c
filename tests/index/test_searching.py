"""What a search finds, on both kinds of index."""

from datetime import date
from itertools import pairwise

import pytest

from goalindex import Filters, Index
from goalindex.embedded import matching, reader, writer
from goaltext import InputError, parse
from tests.index.sample import marked, names, page

FILLER = "Some words that say little about anything. "


def test_short_and_common_words_find_their_pages(index):
    titles = {"it": "IT", "r": "R", "cpp": "C++", "cs": "C#", "may": "May", "who": "The Who"}
    index.add(page(name, f"All about {title}.", title) for name, title in titles.items())
    index.add([page("other", "It is the one who may write C in the end.", "Other")])
    for name, title in titles.items():
        assert names(index.search(title))[0] == name
    assert names(index.search("c++")) == ["cpp"]


def test_spellings_of_one_word_match_and_are_shown_as_written(index):
    written = {
        "etudiant": "étudiant",
        "ÉTUDIANT": "étudiant",
        "strasse": "Straße",
        "libraries": "Library",
        "file": "ﬁle",
        "lodz": "Łódź",
        "café": "cafe\u0301",
        "teacher": "teacher’s",
        "cooperate": "co\u00adoperate",
        "हिन्दी": "हिन्दी",
        "كتاب": "كِتَاب",
        "ガ": "ｶﾞ",
    }
    index.add(page(number, f"L'autre {word}.") for number, word in enumerate(set(written.values())))
    for typed, word in written.items():
        (hit,) = index.search(typed).hits
        assert marked(hit) == [word.replace("e\u0301", "é")]
    assert index.search("ह").total == 0


def test_text_without_spaces_is_found_by_any_part(index):
    index.add([page("zh", "北京大学图书馆开放时间 Debian安装"), page("mixed", "图案和书馆")])
    index.add([page("ko", "도서관에서 공부"), page("th", "ห้องสมุดน้ำเปิดวันนี้")])
    expected = {"图书馆": "zh", "京": "zh", "도서관": "ko", "สมุดน้ำ": "th"}
    for typed, name in expected.items():
        found = index.search(typed)
        assert (names(found), marked(found.hits[0]), found.partial) == ([name], [typed], False)
    assert not index.search("安装debian").partial
    assert index.search("北京图书馆").partial


def test_all_words_must_match_unless_no_page_has_them_all(index):
    index.add([page("both", "library hours"), page("one", "library fines"), page("the", "the gym")])
    assert (names(found := index.search("hours library")), found.partial) == (["both"], False)
    found = index.search("the library hours tomorrow")
    assert (names(found), found.total, found.partial) == (["both", "one"], 2, True)
    assert names(index.search("library tomorrow -hours")) == ["one"]
    assert (found := index.search("library tomorrow site:other.example")).total == 0
    assert not found.partial


def test_phrases_alternatives_and_exclusions(index):
    index.add([page("a", "exam dates"), page("b", "dates of the exam"), page("c", "exam fees")])
    assert names(index.search('"exam dates"')) == ["a"]
    assert names(index.search("exam-dates")) == ["a"]
    assert sorted(names(index.search('fees OR "exam dates"'))) == ["a", "c"]
    assert sorted(names(index.search('exam -"exam dates"'))) == ["b", "c"]
    assert names(index.search("exam -dates")) == ["c"]
    assert index.search("-dates").total == 0


def test_a_phrase_does_not_span_the_parts_of_a_page(index):
    index.add([page("a", "five", "one", headings=("two", "three"), anchors=("four",))])
    assert index.has_hits(parse("one two three four five"))
    for phrase in ("one two", "two three", "three four", "four five", "two two"):
        assert not index.has_hits(parse(f'"{phrase}"'))


def test_title_outranks_headings_and_anchors_and_they_outrank_the_body(index):
    text = FILLER * 5
    index.add(
        [
            page("body", f"{text} parking", "One"),
            page("heading", text, "Two", headings=("parking",)),
            page("anchor", text, "Three", anchors=("parking",)),
            page("title", text, "Parking"),
        ]
    )
    first, *_, last = names(index.search("parking"))
    assert (first, last) == ("title", "body")


def test_site_scope_covers_subdomains_and_sections(index):
    index.add(page(host, "help", host=host) for host in ("uni.example", "notuni.example"))
    index.add([page("it", "help", host="it.uni.example:8443")])
    index.add(page(path, "help") for path in ("Library", "library/hours", "library-fines"))
    own = ["Library", "hours", "it", "library-fines", "uni.example"]
    for scope in ("site:UNI.example", "SITE:uni.example", "site:https://uni.example/"):
        assert sorted(names(index.search(f"help {scope}"))) == own
    assert sorted(names(index.search("site:uni.example/library"))) == ["Library", "hours"]
    assert "it" not in names(found := index.search("help -site:it.uni.example"))
    assert found.total == 5
    assert index.search("help site:notuni.example site:it.uni.example:8443").total == 2


def test_hits_are_counted_by_section_until_there_is_a_second_host(index):
    index.add(page(path, "help") for path in ("law/a", "law/b/c", "it/a", "about"))
    assert index.search("help").sites == {"uni.example/law": 2, "uni.example/it": 1}
    index.add([page("", "other", host="shop.example")])
    assert index.sites(parse("help")) == {"uni.example": 4}
    assert index.sites(parse("help other")) == {}
    index.remove(["https://shop.example/"])
    assert index.sites(parse("help -site:uni.example/it")) == {"uni.example/law": 2}


def test_a_folder_with_only_its_own_page_is_no_section(index):
    index.add(page(path, "help") for path in ("a-post/", "b-post/index.html", "law/", "it/"))
    assert (index.search("help").sites, index.all_sites()) == ({}, {"uni.example": 4})
    index.add([page("law/fees", "other"), page("it/?id=1", "help")])
    assert index.search("help").sites == {"uni.example/law": 1, "uni.example/it": 2}
    index.remove(["https://uni.example/law/fees"])
    assert index.search("help").sites == {"uni.example/it": 2}


def test_hits_are_counted_among_many_more_hosts_than_hits(index):
    index.add(page(n, "rare" * (n % 20 < 3), host=f"h{n // 2}.example") for n in range(40))
    expected = {"h0.example": 2, "h1.example": 1, "h10.example": 2, "h11.example": 1}
    assert index.search("rare").sites == expected


def test_odd_queries_get_ordinary_results(index):
    index.add([page("a", "help: not an intro to CS 101.2 for students, an open quote")])
    for typed in ("NOT NOT help", "CS 101.2 - intro", "students'", '"open quote', "help OR"):
        assert names(index.search(typed)) == ["a"]
    for typed in ("*", "", '""', "site:", "\x00\ud800", "site:%"):
        assert index.search(typed).total == 0
    assert index.search("".join(map(chr, range(0x4E00, 0x4E00 + 128)))).total == 0


@pytest.mark.parametrize("typed", ["word " * 500, "x" * 5000])
def test_an_overlong_query_is_refused_with_the_limit(index, typed):
    with pytest.raises(InputError, match="64 words"):
        index.search(typed)


def test_paging_gives_every_hit_once_and_a_page_that_exists(index):
    index.add(page(number, "same text") for number in range(30))
    index.add(page(number, "same text") for number in range(30, 35))
    pages = {asked: index.search("same", page=asked) for asked in (-1, 0, 1, 2, 3, 4, 5, 10**9)}
    assert [found.page for found in pages.values()] == [1, 1, 1, 2, 3, 4, 4, 4]
    assert {(found.total, found.last_page) for found in pages.values()} == {(35, 4)}
    seen = [int(name) for asked in (1, 2, 3, 4) for name in names(pages[asked])]
    assert sorted(seen) == list(range(35))


def test_the_snippet_shows_a_match_deep_in_the_page(index):
    index.add([page("a", f"{FILLER * 1000}Here is the needle at last. {FILLER * 50}")])
    (hit,) = index.search("needle").hits
    assert hit.snippet.startswith("… Here is the <mark>needle</mark> at last.")
    assert hit.snippet.endswith(" …")
    assert len(hit.snippet) < 300


def test_the_snippet_prefers_the_place_where_the_words_meet(index):
    gap = FILLER * 30
    index.add([page("a", f"exam {gap} dates {gap} exam dates {gap} dates {gap}")])
    assert marked(index.search("dates exam").hits[0]) == ["exam", "dates"]
    assert marked(index.search('"exam dates"').hits[0]) == ["exam dates"]


def test_the_snippet_is_escaped_and_opens_the_page_if_only_the_title_matches(index):
    index.add([page("a", '<script>alert("x")</script> & \x01mark\x02', "Tags")])
    escaped = "&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt; &amp;  mark "
    assert index.search("tags").hits[0].snippet == escaped
    assert index.search("tags", snippets=False).hits[0].snippet == ""


def test_the_limit_counts_the_words_that_are_searched(index):
    for typed in ['"the-the"OR' * 90, "a-" * 100, "图" * 200]:
        with pytest.raises(InputError, match="64 words"):
            index.search(typed)


def test_results_are_the_same_when_the_cache_of_postings_overflows(tmp_path, monkeypatch):
    Index(tmp_path).add(page(n, f"room {n}, {n % 7} desks, w{n % 5}-x{n % 3}") for n in range(90))
    queries = ["room", "room -w1", '"3 desks"', "w2-x1 OR w3", "desks room 4", "room"]
    expected = [*map(Index(tmp_path).search, queries)]
    monkeypatch.setattr(matching, "_CACHE_BYTES", 1000)
    assert [*map(Index(tmp_path).search, queries)] == expected
    assert all(found.total for found in expected)


def test_of_equal_passages_the_first_is_quoted(index):
    body = " ".join(f"Part{n} is about Fees and a fee. {'Other words. ' * 20}" for n in range(30))
    index.add(page(n, body) for n in range(20))
    assert all("Part0 " in hit.snippet for hit in index.search("fees", per_page=20).hits)


def test_a_look_up_sees_another_writers_commit_at_once(tmp_path, monkeypatch):
    reading, writing = Index(tmp_path), Index(tmp_path)
    writing.add([page("old", "text")])
    for module in (reader, writer):
        monkeypatch.setattr(module, "TRUSTED_SECONDS", 0.5)  # far longer than a commit takes
    assert [reading.count(), reading.count()] == [1, 1]
    writing.add([new := page("new", "text", "Title")])
    assert reading.title(new.url) == "Title"


def test_a_query_that_would_read_much_of_the_index_many_times_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "_SMALL_INDEX", 0)
    index, words = Index(tmp_path), [f"w{number}" for number in range(20)]
    index.add(page(number, " ".join(words)) for number in range(50))
    for accepted in (" ".join(words), f'"{" ".join(words)}"', "w1 OR w2 OR w3", "w1-w2 w3-w4"):
        assert index.search(accepted).total == 50
    assert index.search(" ".join(f"w1 OR absent{n}" for n in range(15))).total == 50
    for refused in (" OR ".join(words), " ".join(map("-".join, pairwise(words)))):
        with pytest.raises(InputError, match="very common words"):
            index.search(refused)


def test_filters_narrow_the_hits_and_their_counts(index):
    new = {"date": date(2026, 4, 3), "labels": (("version", "4"), ("for", "staff"))}
    index.add([page("a/de", "fees", language="de", **new), page("b/plain", "fees")])
    index.add(
        [page("b/pdf", "fees", type="pdf", date=date(2020, 1, 1), labels=(("version", "3"),))]
    )
    expected = {
        Filters(language="de"): ["de"],
        Filters(type="pdf"): ["pdf"],
        Filters(since=date(2026, 4, 3)): ["de"],
        Filters(labels=(("version", "4"), ("for", "staff"))): ["de"],
        Filters(language="de", type="pdf"): [],
    }
    for filters, wanted in expected.items():
        found = index.search("fees", filters=filters)
        assert (names(found), found.total, sum(found.sites.values())) == (
            wanted,
            *[len(wanted)] * 2,
        )


def test_boosts_move_pages_that_match_and_paging_still_gives_each_once(index):
    index.add(page(number, "fees " + "filler " * number) for number in range(120))
    index.add([page("other", "parking")])
    boosts = {f"https://uni.example/{n}": b for n, b in {119: 50, 0: -50, "other": 99}.items()}
    seen = [name for n in range(1, 13) for name in names(index.search("fees", n, boosts=boosts))]
    assert (seen[0], "0" in seen[:25]) == ("119", False)
    assert sorted(map(int, seen)) == list(range(120))


def test_one_page_of_results_may_hold_thousands_of_hits(tmp_path):
    (index := Index(tmp_path)).add(page(number, "fees") for number in range(2100))
    hits = index.search("fees", per_page=5000).hits
    assert (len({hit.url for hit in hits}), marked(hits[-1])) == (2100, ["fees"])
