"""Did-you-mean, phrases and completions, on both kinds of index."""

from goaltext import parse
from tests.index.sample import page


def phrases(index, typed):
    return [text for text, _ in index.phrases(parse(typed), 10)]


def completions(index, typed):
    return list(index.completions(parse(typed), 10))


def test_a_misspelling_is_mended_with_a_word_as_the_pages_write_it(index):
    index.add([page("a", "Library hours for each bibliothèque"), page("b", "liberty")])
    assert index.correct("librery") == "library"
    assert index.correct("bibliotheqe") == "bibliothèque"
    assert index.correct('"Librery huors" -gym') == '"library hours" -gym'


def test_a_word_of_the_greatest_length_can_be_the_correction(index):
    index.add([page("a", "pseudopseudohypoparathyroidism")])
    assert index.correct("pseudopseudohypoparathyriodism") == "pseudopseudohypoparathyroidism"


def test_right_words_numbers_and_far_words_are_left_alone(index):
    index.add([page("a", "library fees room101"), page("b", "feet feet feet")])
    for typed in ("library", "libraries", "library feet", "room102", "zzqa", "library -feez"):
        assert index.correct(typed) is None


def test_a_slip_that_shares_a_rare_stem_is_mended_but_the_rare_word_is_not(index):
    index.add([page("italian", "librerie librar"), *(page(n, "library") for n in range(101))])
    assert index.correct("librery") == "library"
    assert index.correct("librar") is None


def test_a_correction_has_hits_as_a_whole_within_the_scope(index):
    index.add([page("a", "law fees", host="law.example"), page("b", "feet gym"), page("c", "feet")])
    assert index.correct("feez") == "feet"
    assert index.correct("law feez") == "law fees"
    assert index.correct("feez site:law.example") == "fees site:law.example"
    assert index.correct("law gymm") is None


def test_has_hits_needs_every_word_on_the_page_and_in_the_scope(index):
    index.add([page("a", "exam dates"), page("b", "exam fees")])
    a = "https://uni.example/a"
    assert index.has_hits(parse("exam dates"))
    assert index.has_hits(parse('"exam dates" -fees'), a)
    assert not index.has_hits(parse("dates fees"))
    for typed in ("fees", "exam -dates", '"dates exam"', "exam site:other.example", ""):
        assert not index.has_hits(parse(typed), a)
    assert not index.has_hits(parse("exam"), "https://uni.example/gone")


def test_typing_completes_to_a_title_from_any_of_its_words(index):
    titles = ["Financial Aid Office", "Student Finance", "北京大学图书馆", "Études Supérieures"]
    index.add(page(number, title=title) for number, title in enumerate(titles))
    assert completions(index, "Fin") == ["financial aid office", "student finance"]
    assert completions(index, "financial aid of") == ["financial aid office"]
    assert completions(index, "financial aid offs") == []
    assert completions(index, "北京") == completions(index, "图书") == ["北京大学图书馆"]
    assert completions(index, "etu") == ["études supérieures"]
    assert completions(index, "inance") == completions(index, "fin site:other.example") == []
    assert len(index.completions(parse("fin"), 1)) == 1


def test_phrases_narrow_the_query_and_name_their_pages(index):
    index.add(
        [
            page("home", title="Library"),
            page("hours", title="Library Hours", headings=("Library holidays",)),
            page("law", title="Law", headings=("Law libraries",), host="law.example"),
        ]
    )
    assert index.phrases(parse("library"), 5) == [
        ("library hours", "https://uni.example/hours"),
        ("law libraries", "https://law.example/law"),
    ]
    assert phrases(index, "library site:law.example") == ["law libraries"]
    assert phrases(index, "hours library") == phrases(index, "library -law") == []


def test_site_names_numbering_and_boilerplate_are_no_phrases(index):
    topics = ["art", "law", "music", "maths", "drama", "physics", "history", "french"]
    index.add(
        page(
            topic,
            title=f"2.{number}. Studying {topic} | Example University",
            headings=("See also¶", "Chapter 3. see_also(x)"),
        )
        for number, topic in enumerate(topics * 3)
    )
    index.add([page("new", title="Sports — Example University", headings=("See also",))])
    assert completions(index, "studying a") == ["studying art"]
    assert completions(index, "exam") == completions(index, "see") == completions(index, "2") == []


def test_a_long_title_gives_short_phrases(index):
    index.add([page("a", title="How to apply for a parking permit at the north campus")])
    assert phrases(index, "parking") == ["parking permit"]


def test_a_phrase_does_not_end_on_a_joining_word(index):
    index.add([page("a", title="Rebase vs. merge", headings=("Interactive rebase",))])
    assert phrases(index, "rebase") == ["interactive rebase"]


def test_a_permalink_sign_is_dropped_but_a_sharp_is_kept(index):
    index.add([page("a", title="Learn C#", headings=("Learn Python#", "C#教程"))])
    assert sorted(completions(index, "learn")) == ["learn c#", "learn python"]
    assert index.has_hits(parse("c#教程"))


def test_a_removed_page_leaves_no_trace(index):
    index.add(
        [page("secret", "zeppelin", "Library Zeppelin")] + [page(n, "library") for n in range(9)]
    )
    assert index.correct("zepelin") == "zeppelin"
    index.remove(["https://uni.example/secret"])
    assert (index.correct("zepelin"), index.title("https://uni.example/secret")) == (None, None)
    assert phrases(index, "library") == completions(index, "zep") == []
