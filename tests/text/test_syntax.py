import pytest
from hypothesis import given
from hypothesis import strategies as st

from goaltext import InputError, Site, Term, fold, parse, words


def test_words_phrases_alternatives_and_exclusions():
    query = parse('fees OR costs "part time" -law -"open day"')
    assert query.required == ((Term("fees"), Term("costs")), (Term("part time", quoted=True),))
    assert query.excluded == (Term("law"), Term("open day", quoted=True))


@pytest.mark.parametrize(
    "scope",
    ["site:UNI.example", "SITE:uni.example", "site:https://uni.example/", 'site:"uni.example"'],
)
def test_spellings_of_a_scope_are_one_scope(scope):
    assert parse(f"help {scope}").scope.sites == (Site("uni.example"),)


def test_key_folds_form_case_and_spacing_and_sets_the_scope_aside():
    assert parse("  Ｆees site:law.uni.example  2024 ").key == parse("fees 2024").key == "fees 2024"


def test_minus_site_leaves_a_site_out():
    scope = parse("help -site:it.uni.example").scope
    assert scope.covers("https://uni.example/")
    assert not scope.covers("https://it.uni.example/help")


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("CS 101.2 - intro", ["CS", "101.2", "intro"]),
        ('"open quote', ["open", "quote"]),
        ("*", []),
        ("OR", ["OR"]),
        ("e-mail", ["e-mail"]),
        ("Windows™", ["Windows"]),
    ],
)
def test_stray_punctuation_is_no_error(typed, terms):
    query = parse(typed)
    assert [group[0].text for group in query.required] == terms
    assert not query.excluded


@pytest.mark.parametrize("typed", ["word " * 500, "x" * 5000, "\ufdfa" * 100])
def test_a_query_past_the_limit_is_refused_by_name(typed):
    with pytest.raises(InputError, match="64 words and 1,000 characters"):
        parse(typed)


PIECES = st.sampled_from(['"', "-", " ", "OR", "site:", "-site:", "a.b", "/", ":", "é", "图", "\0"])


@given(st.lists(PIECES | st.text(st.characters(), max_size=2), max_size=12).map("".join))
def test_anything_typed_parses_to_text_that_can_be_stored(typed):
    query = parse(typed)
    assert b"\0" not in str(query).encode()
    assert fold(query.key) == fold(query.text)


def test_words_keep_their_marks_and_lose_their_accents():
    assert words("Étudiant C++ हिन्दी 图书馆x") == ["etudiant", "c++", "हिन्दी", *"图书馆", "x"]


def test_the_key_tells_the_operator_or_from_the_word():
    assert parse("Socket OR Thread").key == "socket OR thread"
    assert parse("Socket or Thread").key == "socket or thread"
