"""Which page comes first, and which part of it, on both kinds of index."""

from goalindex import Page, Section
from goaltext import parse
from tests.index.sample import marked, names, page

FILLER = "Some words that say little about anything at all.\n"


def manual(title, **sections):
    """A long page with a section for each keyword."""
    lines, found = [title, FILLER.strip()], []
    for name, text in sections.items():
        found.append(Section(name, name.lower(), len(lines)))
        lines += [name, text, *[FILLER.strip()] * 20]
    return page("manual", "\n".join(lines), title, headings=tuple(sections), sections=tuple(found))


def test_words_that_stand_together_beat_words_that_stand_apart(index):
    gap = FILLER * 20
    index.add([page("apart", f"{gap} an exam {gap} the dates {gap}")])
    index.add([page("together", f"{gap * 2} an exam the dates {gap}")])
    assert names(index.search("exam dates")) == ["together", "apart"]


def test_the_word_as_typed_beats_its_stem(index):
    index.add(
        [
            page("baking", f"A course in baking. {FILLER}", "Baking"),
            page("bakes", f"Our bakes are baked daily. Bake with us. {FILLER}", "Bakes"),
            page("sports-clubs", FILLER, "Sports clubs"),
            page("club", f"A sport club poll: clubs for sports. {FILLER}", "Clubs and sport"),
        ]
    )
    for name in ("baking", "bakes", "sports-clubs"):
        assert names(index.search(name.replace("-", " ")))[0] == name


def test_an_exact_heading_on_a_long_page_beats_mentions_on_short_ones(index):
    others = {f"OPTION_{letter}": "Not this one." for letter in "ABCDEFGHIJ"}
    index.add([manual("Settings", **others, MAX_ROOMS="How many rooms one person may book.")])
    note = f"{FILLER * 3}We mended a fault in MAX_ROOMS, and MAX_ROOMS is now checked."
    index.add(page(number, note, f"Release {number}") for number in range(60))
    first = index.search("MAX_ROOMS").hits[0]
    assert first.section == ("MAX_ROOMS", "https://uni.example/manual#max_rooms")
    assert "How many rooms" in first.snippet


def test_a_hit_names_its_best_section_unless_the_whole_page_is_meant(index):
    index.add([manual("Parking", Permits="Parking permits cost ten.", Fines="Pay fines online.")])
    sections = {text: index.search(text).hits[0].section for text in ("pay online", "parking")}
    assert sections == {
        "pay online": ("Fines", "https://uni.example/manual#fines"),
        "parking": None,
    }


def test_a_title_beats_a_mention_on_a_page_with_many_links(index):
    anchors = tuple(f"campus guide part {number}" for number in range(100))
    index.add(
        [page("guide", f"{FILLER * 2} We have parking. {FILLER * 9}", "Guide", anchors=anchors)]
    )
    index.add([page("parking", f"Parking permits are sold here. {FILLER * 11}", "Parking permits")])
    assert names(index.search("parking")) == ["parking", "guide"]


def test_a_snippet_shows_prose_rather_than_a_table_of_contents(index):
    contents = "Visa fees\nVisa forms\nVisa photos\n"
    index.add([page("a", f"{contents}{FILLER * 9}You need a visa to study here.\n{FILLER * 9}")])
    assert "You need a <mark>visa</mark>" in index.search("visa").hits[0].snippet


def test_a_question_is_not_held_to_every_word_and_the_counts_say_so(index):
    chance = (
        f"{FILLER * 30} Why is my gym shut? How do I renew? {FILLER * 30} books {FILLER * 30} late"
    )
    index.add([page("chance", chance), page("loans", "Renew books at the desk.", "Renewing books")])
    index.add(page(number, "Books are never late here.") for number in range(12))
    index.add([page("one", "books")])
    found = index.search("how do I renew my late books")
    assert (names(found)[0], found.total, found.full_matches) == ("loans", 14, 1)
    assert index.search("why is my book late").total == index.search("late book").total == 13
    assert index.search('how do I renew my "late" books').total == 1
    assert not index.has_hits(parse("how do I renew my late books"), "https://uni.example/loans")


def test_a_title_loses_the_name_that_its_sites_titles_repeat(index):
    index.add(page(n, "fees", f"Fees {n} – {'Law' if n < 3 else n} | Uni") for n in range(8))
    index.add([page("new", "fees", "New | Uni"), page("a", "fees", "A | Uni", host="b.example")])
    titles = {hit.title for hit in index.search("fees").hits}
    assert titles >= {"Fees 0 – Law", "Fees 7 – 7", "New", "A | Uni"}
    assert index.title("https://uni.example/new") == "New"
    assert index.get("https://uni.example/new").title == "New | Uni"


def test_the_description_is_searched(index):
    index.add([Page("https://uni.example/a", "Home", "Welcome", description="Evening classes")])
    assert marked(index.search("evening").hits[0]) == []
    assert names(index.search("evening classes")) == ["a"]


def test_a_hits_reasons_add_up_to_its_score(index):
    index.add([page("a", "exam dates", "Exams"), page("b", "dates of each exam")])
    for hit in index.search("exam dates", explain=True, boosts={"https://uni.example/b": 1}).hits:
        assert abs(sum(hit.reasons.values()) - hit.score) < 1e-4


def test_a_page_that_the_query_names_is_quoted_from_its_opening(index):
    body = f"Rooms for every student. {FILLER * 20} Housing, housing and more housing."
    index.add([page("a", body, "Housing")])
    assert index.search("housing").hits[0].snippet.startswith("Rooms for every student.")


def test_a_questions_count_by_site_is_what_that_site_opens(index):
    index.add(page(n, "renew late books" if n else "renew books") for n in range(12))
    index.add([page("two", "late books", host="b.example"), page("one", "books", host="b.example")])
    question = "how do I renew late books"
    assert index.search(question).sites["b.example"] == 1
    assert index.search(f"{question} site:b.example").total == 1
