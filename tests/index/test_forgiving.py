"""Typos, joined and split words, pasted commands and other languages, on both kinds of index."""

import pytest

from goaltext import parse
from tests.index.sample import marked, names, page

PAGES = [
    page("dump", "Run pg_dump, then pg_restore. A pump is no help.", "pg_dump"),
    page("pick", "Use git cherry-pick to copy a commit.", "git-cherry-pick(1)"),
    page("net", "Dr O’Brien runs the Wi-Fi and the middleware. Call resetUserPassword."),
    page("jobs", "Schedule a job on each table partition, then log in.", "Scheduling"),
    page("checkout", "git checkout -b makes a branch. git commit -a -m saves.", "Checkout"),
    page("class", "A class has __init__ and reads data->>'name'. I am a plan b."),
    page("init", "git init starts a repository. To init is to begin. I am git.", "Init"),
    page("law", "Fees for law."),
    page("art", "Fees for art."),
]


@pytest.fixture
def index(index):
    index.add(PAGES)
    return index


def test_joined_and_split_words_find_each_other(index):
    expected = {
        "pgdump": ("dump", ["pg_dump"]),
        "cherrypick": ("pick", ["cherry-pick"]),
        "wifi": ("net", ["Wi-Fi"]),
        "obrien": ("net", ["O’Brien"]),
        "middle ware": ("net", ["middleware"]),
        "middle-ware": ("net", ["middleware"]),
        "user password": ("net", ["resetUserPassword"]),
    }
    for typed, (name, marks) in expected.items():
        found = index.search(typed)
        assert (names(found), marked(found.hits[0]), found.correction) == ([name], marks, None)
        assert not found.partial


def test_a_correction_is_applied_unless_the_words_are_wanted_as_typed(index):
    expected = {
        "how do I schedual a job": "how do I schedule a job",
        "table partitoin": "table partition",
        "pg_rest": "pg_restore",
        "table parti": "table partition",
        "login": "log in",
    }
    for typed, meant in expected.items():
        found = index.search(typed)
        assert (found.correction, found.corrected, found.partial) == (meant, True, False)
        assert found.hits == index.search(meant).hits
    found = index.search("schedual", exact=True)
    assert (found.total, found.correction, found.corrected) == (0, "schedule", False)


def test_a_word_that_the_pages_use_is_never_replaced_and_nonsense_finds_nothing(index):
    index.add(page(number, "jump") for number in range(150))
    assert (names(found := index.search("pump")), found.correction) == (["dump"], None)
    assert index.search("zzqaxv").total == 0


def test_a_searcher_who_is_typing_gets_the_longer_words_too(index):
    assert names(index.search("git ini", unfinished=True, exact=True))[0] == "init"
    assert names(index.search("repo", unfinished=True, exact=True)) == ["init"]


def test_a_flag_is_searched_for_and_an_exclusion_is_reported(index):
    for typed in (
        "git checkout -b",
        "git commit -am",
        'git commit -m "my fix"',
        "git checkout -b law",
        "-b",
    ):
        found = index.search(typed)
        assert (names(found), found.excluded, found.partial) == (["checkout"], [], False)
    assert (names(found := index.search("fees -law")), found.excluded) == (["art"], ["law"])
    assert "checkout" not in names(index.search('git -"b"'))


def test_literals_find_the_pages_that_hold_them(index):
    assert names(index.search("__init__")) == names(index.search("->>")) == ["class"]
    assert names(index.search("art fees ?!?")) == ["art"]


def test_names_complete(index):
    assert index.completions(parse("git cher"), 5) == ["git-cherry-pick"]
    assert index.completions(parse("pg_dum"), 5) == ["pg_dump"]


def test_a_page_is_stemmed_in_its_own_language_and_no_other_page_is(connect):
    (index := connect()).add(
        [page("de", "Das Paket kommt.", language="de-DE"), page("en", "A new paket.")]
    )
    assert names(index.search("Paketen", exact=True)) == ["de"]
    assert sorted(names(index.search("paket"))) == ["de", "en"]
    assert index.search("newen", exact=True).total == 0


@pytest.mark.parametrize(
    ("language", "written", "typed"),
    [
        ("german", "Das Paket kommt", "Paketen"),
        ("german", "Die Bibliotheksgebühren", "Gebühren"),
        ("german", "Der Semesterkalender", "Semester"),
        ("portuguese", "As inscrições", "inscrição"),
        ("portuguese", "A inscrição", "inscricao"),
        ("french", "Il a été diplômé", "diplômées"),
        ("turkish", "Öğrenciler için", "öğrencinin"),
        ("hungarian", "A könyvtárból", "könyvtár"),
        ("arabic", "المكتبـــة الرئيسية", "المكتبه"),
        ("english", "學生餐廳", "学生餐厅"),
        ("english", "学生餐厅", "餐廳"),
        ("english", "سال ۱۳۹۹ و ٢٠٢٠", "1399 2020"),
        ("english", "دانشکده علمی", "دانشكده علمي"),
    ],
)
def test_forms_of_a_word_match_even_where_a_theme_says_english(connect, language, written, typed):
    (index := connect(language=language)).add([page("a", written, language="en")])
    found = index.search(typed, exact=True)
    assert (found.total, found.partial) == (1, False)


def test_english_rules_for_phrases_stay_in_english(connect):
    (index := connect()).add([page("fr", title="Or et bronze", language="fr")])
    index.add([page("en", title="A Level grades"), page("the", title="The grades office")])
    assert index.completions(parse("bro"), 5) == ["or et bronze"]
    assert sorted(index.completions(parse("gra"), 5)) == ["a level grades", "grades office"]
