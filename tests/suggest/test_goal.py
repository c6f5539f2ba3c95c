import sys

import pytest

from goalindex import Page
from goalsuggest import Destination
from goalsuggest.log import Origin
from goalsuggest.types import STRATEGIES
from goaltext import parse
from tests.support.history import DAY, HOUR, url


@pytest.fixture
def shop(log):
    log.add("halo", "halo4", times=40)
    log.add("halo", "reach", times=20)
    log.add("halo", "racing", times=2)
    log.add("halo reach", "reach", times=30)
    log.add("reach game", "reach", times=9)
    log.add("racing", "racing", times=500)
    return log


def test_best_sellers_stay_out_and_each_page_gets_one_query(shop):
    assert shop.suggested("halo", "baseline")[0] == "racing"
    assert shop.suggested("halo") == ["halo reach"]
    assert shop.near_misses("halo")["racing"].startswith("its page is only 0.")


def test_an_unseen_query_borrows_from_those_like_it(shop):
    assert shop.suggested("halo raech", "baseline") == []
    assert shop.suggested("halo raech")[0] == "halo reach"
    assert shop.suggested("parking") == []


def test_a_query_borrows_from_what_visitors_searched_next(log):
    for visitor in (1, 2, 3):
        log.add("dorms", visitor=visitor, ago=DAY + 60)
        log.add("housing", "housing", visitor=visitor, ago=DAY)
    assert log.suggested("dorms") == ["housing"]


def test_one_visitors_second_tries_teach_nothing(log):
    log.add("housing", "housing", times=3)
    for day in range(1, 9):
        log.add("dorms", visitor=1, ago=day * DAY + 60)
        log.add("housing", "housing", visitor=1, ago=day * DAY)
    assert log.suggested("dorms") == []


@pytest.mark.parametrize(
    ("unfit", "reason"),
    [
        ("9854804", "it is a bare number"),
        ("halo_sale_20260902", "it is a campaign tag"),
        ("halo raech", "it is a misspelling or fragment of “halo reach”"),
        ("halos", "it is the query over again"),
    ],
)
def test_a_query_that_reads_badly_is_not_offered(shop, unfit, reason):
    shop.add("halo", "special", times=30)
    shop.add("halo reach", "special", times=8)
    shop.add(unfit, "special", times=7)
    assert shop.suggested("halo") == ["halo reach"]
    assert shop.near_misses("halo")[unfit] == reason


def test_recent_clicks_weigh_more(log):
    log.add("timetable", "home", times=90, ago=20 * DAY)
    log.add("timetable", "spring", times=30, ago=30 * DAY)
    log.add("timetable", "autumn", times=10, ago=2 * DAY)
    log.add("spring timetable", "spring", times=5, ago=30 * DAY)
    log.add("autumn timetable", "autumn", times=5, ago=2 * DAY)
    assert log.suggested("timetable") == ["autumn timetable", "spring timetable"]


def test_a_hot_querys_fresh_form_comes_first_even_to_the_same_page(log):
    log.daily("china", "travel", days=range(8, 41))
    log.daily("china travel", "travel")
    log.add("china", "quake", times=60, ago=HOUR)
    log.add("china earthquake", "quake", times=5, ago=HOUR)
    advice = log.advice("china")
    assert advice.intent == "hot"
    assert [(s.query, s.kind) for s in advice.suggestions] == [("china earthquake", "trending")]


def test_a_fresh_form_needs_no_spaces(log):
    log.daily("地震", "advice")
    log.add("地震", "news", times=30, ago=HOUR)
    log.add("四川地震", "news", times=5, ago=HOUR)
    assert log.suggested("地震")[0] == "四川地震"


def test_navigational_counts_each_visitor_once(log):
    log.add("library", "mine", times=200, visitor=1)
    log.add("library", "library", times=2)
    assert log.advice("library").intent == "other"
    log.add("library", "library")
    assert log.advice("library").destination.url == url("library")


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    "how", [{"times": 200, "visitor": 1}, {"times": 2}, {"times": 50, "origin": Origin.SUGGESTION}]
)
def test_a_query_needs_three_visitors_who_typed_it(log, strategy, how):
    log.daily("library", "a")
    log.add("library rude phrase", "https://other.example/", "a", ago=HOUR, **how)
    advice = log.advice("library rude phrase", strategy)
    assert (advice.intent, advice.destination) == ("other", None)
    assert "site" not in [suggestion.kind for suggestion in advice.suggestions]
    assert "rude" not in str(
        [log.suggested("library", strategy), log.suggester.complete("library")]
    )
    assert log.suggester.hot() == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_masked_query_is_never_suggested(log, strategy):
    log.add("help", "a", "b", times=3)
    log.add("help someone@uni.example", "b", times=9)
    assert [s for s in log.suggested("help", strategy) if "site:" not in s] == []
    assert log.suggester.complete("help") == ["help"]


def test_explanation_names_the_unmet_rule(log):
    log.add("parking", "permits")
    log.add("permits", "permits", times=3)
    assert log.near_misses("permits")["parking"].startswith("1 of 3 visitors")
    assert log.suggester.explain("parking").evidence[0].startswith("1 of 3 visitors")


@pytest.fixture
def campus(site, index):
    index.add(
        [
            Page("https://lib.uni.example/", "Library", "library books"),
            Page("https://lib.uni.example/rooms", "Rooms", "library rooms: book study space"),
            Page("https://www.uni.example/map", "Map", "campus map with the library"),
            Page("https://www.uni.example/aid", "Financial Aid Office", "grants"),
        ]
    )
    site.add("library", "https://lib.uni.example/", times=30)
    site.add("library", "https://lib.uni.example/rooms", times=10)
    site.add("study space", "https://lib.uni.example/rooms", times=9)
    return site


def test_navigational_gets_a_destination_a_site_and_an_appended_neighbour(campus):
    assert campus.advice("library").destination == Destination(
        "https://lib.uni.example/", "Library"
    )
    assert campus.suggested("library") == ["library site:lib.uni.example", "library study space"]


def test_nothing_is_appended_where_the_longer_query_loses_the_page(campus, index):
    index.add([Page("https://lib.uni.example/rooms", "Rooms", "book study space")])
    assert "study space" in campus.suggested("library")


def test_a_scope_hides_a_destination_outside_it_and_is_not_offered_again(campus):
    assert campus.advice("library site:www.uni.example").destination is None
    assert campus.suggested("library site:lib.uni.example") == [
        "library study space site:lib.uni.example"
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_removed_page_leaves_no_trace(campus, index, strategy):
    assert "study space" in str(campus.suggested("library", strategy))
    index.remove(["https://lib.uni.example/", "https://lib.uni.example/rooms"])
    advice = campus.advice("library", strategy)
    assert (advice.destination, list(advice.suggestions)) == (None, [])
    assert campus.suggester.complete("stu") == []


def test_day_one_suggests_from_titles_and_names_no_site(site, index):
    index.add(
        [
            Page("https://a.example/1", "Financial Aid Office", "aid"),
            Page("https://a.example/2", "Page", "aid", headings=("First aid courses",)),
            Page("https://b.example/3", "Page", "aid"),
        ]
    )
    assert sorted(site.suggested("aid")) == ["financial aid office", "first aid courses"]
    assert site.suggester.complete("fin") == ["financial aid office"]


def test_on_one_host_it_refines_by_section_but_never_to_the_same_results(site, index):
    pages = {"law/1": "fees exams", "law/2": "fees exams", "art/1": "fees"}
    index.add([Page(url(path), "Page", body) for path, body in pages.items()])
    site.add("exams", "law/1", times=9)
    assert site.suggested("exams") == []
    site.add("fees", "art/1", times=3)
    assert site.suggested("fees") == ["fees site:uni.example/art"]


@pytest.mark.parametrize("file", ["", "index.html"])
def test_a_post_in_a_folder_of_its_own_is_not_offered_as_a_section(site, index, file):
    first, second = f"first-post/{file}", f"second-post/{file}"
    index.add([Page(url(path), "Page", "fees") for path in (first, second)])
    site.add("fees", first, times=9)
    site.add("other", second)
    assert site.suggested("fees") == []


def test_remembered_advice_does_not_keep_the_hits_of_every_site(site):
    sites = {f"d{n}.uni.example": 1 for n in range(2000)}
    site.suggester.suggest("fees", sites=sites)
    blocks = sys.getallocatedblocks()
    for n in range(50):
        site.suggester.suggest(f"fees {n}", sites=dict(sites))
    assert sys.getallocatedblocks() - blocks < 10 * len(sites)


def test_a_parent_host_that_covers_all_hits_is_not_offered(site, index):
    index.add([Page(url("a"), "Page", "fees"), Page("https://law.uni.example/", "Page", "fees")])
    site.add("fees", "a", times=9)
    assert site.suggested("fees") == []
    site.add("fees", "https://law.uni.example/", times=30)
    assert site.suggested("fees") == ["fees site:law.uni.example"]


def test_without_a_catalog_a_site_is_offered_only_if_the_log_knows_others(log):
    log.add("library", "https://lib.uni.example/", times=3)
    assert log.suggested("library") == []
    log.add("map", "https://www.uni.example/map")
    assert log.suggested("library") == ["library site:lib.uni.example"]


def test_a_new_fresh_form_beats_a_common_one_that_has_a_good_day(log):
    log.daily("china", "travel", times=2)
    log.daily("china travel", "travel", times=3)
    log.add("china travel", "travel", times=8, ago=HOUR)
    log.add("china", "quake", times=40, ago=HOUR)
    log.add("china earthquake", "quake", times=4, ago=HOUR)
    assert log.suggested("china")[0] == "china earthquake"


@pytest.mark.parametrize("visitors", [2, 30])
def test_a_divided_query_gets_each_of_its_senses(log, visitors):
    for sense in ("tuition", "permits"):
        log.add("fees", sense, times=visitors)
        log.add(sense, sense, times=4)
    assert sorted(log.suggested("fees")) == ["permits", "tuition"]


def test_a_broader_query_for_the_same_page_is_not_offered(log):
    log.add("late fees", "late", times=5)
    log.add("late fees", "other", times=4)
    log.add("late fees", "third", times=4)
    log.add("late", "late", times=9)
    assert log.suggested("late fees") == []


def test_one_new_visitor_does_not_outweigh_last_terms_many(log):
    for sense in ("tuition", "permits", "fines"):
        log.add("fees", sense, times=40, ago=100 * DAY)
        log.add(sense, sense, times=20, ago=100 * DAY)
    log.add("fees", "fines", ago=DAY)
    assert sorted(log.suggested("fees")) == ["fines", "permits", "tuition"]


def test_an_excluded_word_is_not_suggested(shop):
    assert shop.suggested("halo -reach") == []
    shop.add("halo -reach", "reach", times=3)
    shop.add("halo reach edition", "reach", times=3)
    shop.add("halo -reach", "halo4", times=3)
    assert shop.suggested("halo -reach") == []
    assert shop.near_misses("halo -reach")["halo"] == "it is the query over again"
    assert shop.near_misses("halo -reach")["halo reach edition"].endswith("the searcher excluded")


@pytest.mark.parametrize(("query", "plural"), [("library", "libraries"), ("class", "classes")])
def test_a_plural_is_the_query_over_again(log, query, plural):
    log.add(query, "a", times=20)
    log.add(query, "b", times=9)
    log.add(plural, "b", times=9)
    assert log.near_misses(query)[plural] == "it is the query over again"


def test_a_rare_query_is_offered_its_siblings(shop):
    assert shop.suggested("halo 3") == ["halo", "halo reach"]


@pytest.mark.parametrize(
    ("logged", "typed"),
    [("batman xbox", "hitman xbox"), ("museum opening hours", "gym opening hours")],
)
def test_a_common_tail_makes_no_common_topic(log, logged, typed):
    log.add(logged, "a", times=9)
    for word in ("gym", "hitman"):
        log.add(word, word, times=3)
    assert logged not in log.suggested(typed)


def test_a_phrase_that_shares_only_a_stem_is_not_offered(site, index):
    index.add([Page(url("a"), "Local atomic operations"), Page(url("b"), "Supported locales")])
    assert site.suggested("locale") == ["supported locales"]


def test_a_short_word_with_another_first_letter_is_no_slip(log):
    log.add("tours", "visit", times=9)
    assert log.suggested("tuors") == log.suggested("tourd") == ["tours"]
    assert log.suggested("hours") == []


def test_a_typo_that_many_make_is_still_offered_the_right_spelling(log):
    log.add("skyrim", "skyrim", times=40)
    log.add("skirim", "skyrim", times=4)
    assert log.suggested("skirim") == ["skyrim"]


def test_a_mere_category_lends_nothing_and_the_telling_word_does(log):
    for game in ("sports", "adventures", "star wars", "zumba", "animals"):
        log.add("kinect", game, times=10)
        log.add(f"kinect {game}", game, times=5)
    log.add("dance", "central", times=4)
    log.add("dance central", "central", times=50)
    assert log.suggested("kinect dance") == ["dance central"]


def test_two_narrower_forms_one_word_apart_are_one_suggestion(log):
    log.add("rocksmith", "game", times=40)
    for twin, query in enumerate(("rocksmith xbox", "rocksmith xbox 360")):
        log.add("rocksmith", f"twin{twin}", times=12 - twin)
        log.add(query, f"twin{twin}", times=5)
    assert log.suggested("rocksmith") == ["rocksmith xbox"]


@pytest.mark.parametrize("pair", [("contract", "contact"), ("marking", "parking"), ("news", "new")])
def test_a_real_word_is_not_taken_for_its_look_alike(site, index, pair):
    typed, logged = pair
    index.add([Page(url(word), "Page", word) for word in pair])
    site.add(logged, logged, times=50)
    assert (site.suggested(typed), site.suggester.pages(typed)) == ([], [])
    site.suggester.catalog = None
    site.add(typed, typed, times=3)
    assert site.suggested(typed) == []
    assert list(dict(site.suggester.pages(typed))) == [url(typed)]


@pytest.mark.parametrize("has_catalog", [True, False])
def test_a_standards_name_is_no_campaign_tag(log, index, has_catalog):
    index.add([Page(url("dates"), "Page", "iso_8601")])
    log.suggester.catalog = index if has_catalog else None
    log.add("iso_8601", "dates", times=3)
    log.recompute()
    assert log.suggester.complete("iso") == ["iso_8601"]


@pytest.mark.parametrize(
    ("slip", "right"), [("middle ware", "middleware"), ("table partit", "table partitioning")]
)
def test_a_slip_that_the_search_forgives_is_neither_suggested_nor_completed(
    site, index, slip, right
):
    index.add([Page(url("a"), "Page", f"guide to {right}"), Page(url("b"), "Page", "guide")])
    site.add("guide", "a", times=10)
    site.add("guide", "b", times=10)
    site.add(slip, "a", times=9)
    assert (site.suggested("guide"), site.suggester.complete(slip[:4])) == ([], [])
    site.add(right, "a", times=3)
    assert (site.suggested("guide"), site.suggester.complete(slip[:4])) == ([right], [right])


def test_the_operator_or_does_not_teach_the_word(site, index):
    index.add([Page(url("a"), "Page", "a socket or a thread")])
    site.add(parse("socket OR thread").key, "a", times=9)
    assert site.advice("socket OR thread").destination.url == url("a")
    assert site.suggester.pages("socket or thread") == site.suggester.complete("sock") == []
