import pytest

from goalindex import Page
from goalsuggest.suggest.published import more_specific
from goaltext import InputError
from tests.support.history import DAY, HOUR, WEEK, History, url


def intent(log, query):
    return log.advice(query, "paper").intent


def test_baseline_ranks_neighbours_by_their_clicks_on_the_querys_pages(log):
    log.add("china", "a", "b")
    log.add("china travel", "a", times=3)
    log.add("china travel", "elsewhere", times=20)
    log.add("beijing", "a", times=2)
    log.add("beijing", "b", times=2)
    log.add("japan", "c", times=9)
    assert log.suggested("China ", "baseline") == ["beijing", "china travel"]
    assert log.advice("china", "baseline").intent == "other"


def test_baseline_reads_only_the_ten_most_clicked_pages(log):
    for number in range(10):
        log.add("china", f"page{number}", times=2)
    log.add("china", "eleventh")
    log.add("by the tenth", "page9", times=3)
    log.add("by the eleventh", "eleventh", times=30)
    assert log.suggested("china", "baseline") == ["by the tenth"]


@pytest.mark.parametrize("strategy", ["baseline", "paper"])
def test_at_most_five_are_suggested(log, strategy):
    log.add("china", "a")
    for number in range(8):
        log.add(f"neighbour {number}", "a", times=3 + number)
    assert log.suggested("china", strategy) == [f"neighbour {n}" for n in (7, 6, 5, 4, 3)]


@pytest.mark.parametrize(("ago", "seen"), [(28 * WEEK - 1, True), (28 * WEEK, False)])
def test_week_28_counts_and_week_29_does_not(log, ago, seen):
    log.add("china", "a")
    log.add("china travel", "a", times=3, ago=ago)
    assert log.suggested("china", "baseline") == (["china travel"] if seen else [])


@pytest.mark.parametrize(("others", "expected"), [(4, "other"), (3, "navigational")])
def test_exactly_half_on_one_page_is_not_navigational(log, others, expected):
    log.add("library", "a", times=4)
    for number in range(others):
        log.add("library", f"other{number}")
    log.add("library", times=50)  # searches without a click do not count
    assert intent(log, "library") == expected


def test_a_search_with_several_clicks_is_one_search(log):
    log.add("library", "a", "b", "c", times=3)
    assert intent(log, "library") == "navigational"


@pytest.mark.parametrize(("today", "hot"), [(5, False), (6, True)])
def test_exactly_three_deviations_is_not_hot(log, today, hot):
    log.daily("china", "a", times=1, days=range(1, 41, 2))  # the mean is 2, the deviation 1
    log.daily("china", "a", times=3, days=range(2, 41, 2))
    log.add("china", "a", times=today, ago=HOUR)
    assert (intent(log, "china") == "hot") == hot


@pytest.mark.parametrize(("ago", "hot"), [(41 * DAY - 1, False), (41 * DAY, True)])
def test_day_40_is_history_and_day_41_is_not(log, ago, hot):
    log.add("china", "a", times=100, ago=ago)
    log.add("china", "a", times=5, ago=HOUR)
    assert (intent(log, "china") == "hot") == hot


@pytest.mark.parametrize(("ago", "hot"), [(DAY - 1, True), (DAY, False), (-1, False)])
def test_today_is_the_24_hours_up_to_as_of(log, ago, hot):
    log.add("china", "a", times=5, ago=ago)
    assert (intent(log, "china") == "hot") == hot


@pytest.mark.parametrize(("ago", "seen"), [(7 * DAY - 1, True), (7 * DAY, False)])
def test_a_hot_query_learns_from_day_7_and_not_day_8(log, ago, seen):
    log.add("china", "quake", times=9, ago=HOUR)
    log.add("china earthquake", "quake", times=3, ago=HOUR)
    log.add("china travel", "quake", times=30, ago=ago)
    assert log.suggested("china", "paper") == ["china travel"] * seen + ["china earthquake"]


def test_hot_comes_before_navigational(log):
    log.add("china", "quake", times=9, ago=HOUR)
    assert intent(log, "china") == "hot"


def test_navigational_offers_domains_then_appended_neighbours(log):
    log.add("library", "https://lib.uni.example/", times=5)
    log.add("library", "https://uni.example/map")
    log.add("library hours", "https://lib.uni.example/", times=5)
    log.add("books", "https://lib.uni.example/", times=4)
    log.add("lib.uni.example", "https://lib.uni.example/", times=3)
    assert log.suggested("library", "paper") == [
        "library site:lib.uni.example",
        "library site:uni.example",
        "library hours",
        "library books",
        "lib.uni.example",
    ]


@pytest.mark.parametrize(
    ("neighbour", "offered"),
    [
        ("city library", "city library"),
        ("www.lib.example/a", "www.lib.example/a"),
        ("books", "library books"),
    ],
)
def test_the_three_cases_of_the_append_rule(neighbour, offered):
    assert more_specific("library", neighbour) == offered


def test_with_a_catalog_a_suggestion_has_hits_in_the_searchers_scope(site, index):
    index.add(
        [Page(url("law/a"), "Fees", "fees waiver"), Page(url("art/b"), "Fees", "fees refund")]
    )
    site.add("fees", "law/a", "art/b")
    for neighbour in ("waiver", "refund", "waiver refund"):
        site.add(neighbour, "law/a", "art/b", times=3)
    assert sorted(site.suggested("fees", "baseline")) == ["refund", "waiver"]
    assert site.suggested("fees site:uni.example/law", "baseline") == [
        "waiver site:uni.example/law"
    ]


def test_each_number_is_a_setting(tmp_path):
    log = History(tmp_path, min_visitors=1, max_suggestions=1, window_weeks=1)
    log.add("china", "a", ago=2 * DAY)
    log.add("old", "a", times=9, ago=8 * DAY)
    log.add("first", "a", times=2, ago=2 * DAY)
    log.add("second", "a", ago=2 * DAY)
    assert log.suggested("china", "baseline") == ["first"]


def test_an_unknown_strategy_is_named(log):
    with pytest.raises(InputError, match="no strategy 'best'"):
        log.suggester.suggest("china", "best")
