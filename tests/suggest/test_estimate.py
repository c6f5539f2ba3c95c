"""How likely each page is to be a query's goal."""

import pytest

from goalindex import Page
from goalsuggest import Catalog
from goalsuggest.log import Origin
from tests.support.history import DAY, HOUR, url

QUESTION = "how do i pay"


@pytest.mark.parametrize(
    "reworded", ["parking permits", "permit parking", "parking-permit?", "parking premit"]
)
def test_rewordings_are_pooled(log, reworded):
    log.add("parking permit", "permits", times=30, ago=DAY)
    assert log.pages(reworded)["permits"] > 0.9
    assert log.advice(reworded).destination.url == url("permits")


def test_a_rewording_whose_visitors_go_elsewhere_is_another_query(log):
    log.add("window", "glazing", times=5)
    log.add("windows", "software", times=500)
    assert list(log.pages("window")) == ["glazing"]


def test_a_query_borrows_from_similar_ones_until_it_has_clicks_of_its_own(log):
    log.add("parking permit", "permits", times=30)
    borrowed = log.pages("staff parking permit")["permits"]
    assert log.advice("staff parking permit").destination is None
    log.add("staff parking permit", "staff", times=30)
    assert log.pages("staff parking permit")["permits"] < 0.2 < 0.5 < borrowed


def test_two_visitors_teach_nothing_however_they_word_it(log):
    for visitor in (1, 2):
        for query in ("late fees", "late fee", "fees late", "late-fees"):
            log.add(query, "mine", visitor=visitor, times=5)
    assert log.pages("late fees") == {}


def test_a_click_far_down_counts_for_more_than_one_at_the_top(log):
    log.add("fees", "top", times=12, position=1)
    log.add("fees", "low", times=8, position=8)
    log.add("fees", times=20)
    assert list(log.pages("fees")) == ["low", "top"]


def test_clicks_on_a_page_that_everyone_clicks_are_set_aside(log):
    log.add("sale", "sale", times=500)
    for page, times in {"tuition": 40, "sale": 4, "fines": 4}.items():
        log.add("fees", page, times=times)
    assert log.pages("fees")["sale"] < log.pages("fees")["fines"] / 2


def test_visitors_who_click_nothing_count(log):
    log.add("fees", "first", times=5)
    assert log.advice("fees").destination
    log.add("fees", times=15)
    assert log.advice("fees").destination is None
    assert log.pages("fees")["first"] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("clicked_first", [(), ("wrong",)])
def test_visitors_who_try_again_count_for_the_page_that_they_find(log, clicked_first):
    log.add(QUESTION, "wrong", times=5)
    log.add(QUESTION)
    for visitor in range(1, 15):
        log.add(QUESTION, *clicked_first, visitor=visitor)
        log.add("pay tuition", "right", visitor=visitor)
    assert list(log.pages(QUESTION)) == ["right", "wrong"]
    assert log.advice(QUESTION).destination is None
    assert log.suggested(QUESTION) == ["pay tuition"]


def test_an_unrelated_search_after_a_click_is_a_new_task(log):
    for visitor in range(1, 9):
        log.add("timetable", "timetable", visitor=visitor, ago=DAY + 60)
        log.add("map", "map", visitor=visitor, ago=DAY)
    assert list(log.pages("timetable")) == ["timetable"]


def test_a_related_search_after_a_long_stay_on_the_page_is_a_new_task(log):
    for visitor in range(1, 9):
        log.add("git commit", "commit", visitor=visitor, ago=DAY + 120)
        log.add("git push", "push", visitor=visitor, ago=DAY)
    assert list(log.pages("git commit")) == ["commit"]


def test_influence_grows_with_evidence(log):
    boosts = []
    for more in (2, 1, 3, 20):
        log.add("fees", "a", times=more, ago=DAY)
        log.recompute()
        boosts.append(log.suggester.boosts("fees").get(url("a"), 0))
    assert 0 == boosts[0] < boosts[1] < boosts[2] < boosts[3]


def test_three_visitors_gain_nothing_by_rewordings_or_completions(log):
    for visitor in (1, 2, 3):
        log.add("late fees", "mine", visitor=visitor, ago=DAY)
    log.recompute()
    once = dict(log.suggester.boosts("late fees"))
    for visitor in (1, 2, 3):
        for query in ("late fee", "fees late", "late-fees"):
            log.add(query, "mine", visitor=visitor, ago=HOUR)
        log.add("late fees", "mine", visitor=visitor, ago=HOUR, origin=Origin.COMPLETION)
    log.recompute()
    assert log.suggester.boosts("late fees") == once != {}


@pytest.mark.parametrize(("position", "is_destination"), [(2, True), (25, False)])
def test_three_visitors_choose_a_destination_only_on_the_first_page(log, position, is_destination):
    log.add("fees", "a", times=3, position=position)
    assert bool(log.advice("fees").destination) == is_destination


def test_a_corrected_query_draws_on_its_correction(site, index):
    index.add([Page(url(name), "Page", f"{name} permit") for name in ("staff", "student")])
    site.add("permit", "staff", times=30)
    site.add("permit", "student", times=10)
    site.add("student permit", "student", times=5)
    assert site.pages("bermid") == {}
    advice = site.suggester.suggest("bermid", corrected="permit")
    assert advice.destination.url == url("staff")
    assert [suggestion.query for suggestion in advice.suggestions] == ["student permit"]


class Counting(Catalog):
    def __init__(self, version):
        self.now, self.asked = version, 0

    def has_hits(self, query, url=None):
        return True

    def title(self, url):
        self.asked += 1
        return "Page"

    def version(self):
        return self.now


@pytest.mark.parametrize("version", [1, None])
def test_advice_is_remembered_only_while_the_catalog_names_the_same_version(log, version):
    catalog = log.suggester.catalog = Counting(version)
    log.add("fees", "a", times=9)
    assert log.advice("fees") == log.advice("fees")
    assert catalog.asked == (1 if version else 2)
    catalog.now, catalog.asked = 2, 0
    log.advice("fees")
    assert catalog.asked == 1
