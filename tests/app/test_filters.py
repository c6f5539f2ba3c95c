from datetime import UTC, datetime, timedelta

import pytest

from goalindex import Page
from tests.support.campus import Campus
from tests.support.html import attributes, links, texts

TODAY = datetime.now(UTC).date()


def page(number, host, language, kind, age, version):
    return Page(
        f"https://{host}.uni.example/{number}",
        f"Guide {number}",
        "A guide to student visas.",
        language=language,
        type=kind,
        date=TODAY - timedelta(age) if age else None,
        labels=(("version", version), ("audience", "students")),
    )


PAGES = [
    page(1, "www", "en", "html", 400, "1.0"),
    page(2, "www", "en", "pdf", 2, "2 & up"),
    page(3, "www", "de", "html", 20, "2 & up"),
    page(4, "law", "de", "pdf", 100, "1.0"),
    page(5, "law", "en", "html", None, "1.0"),
]


@pytest.fixture(scope="module")
def guides(tmp_path_factory):
    return Campus(tmp_path_factory.mktemp("guides"), PAGES)


def numbers(response):
    return [int(title.split()[1]) for title in texts(response, ".hits h2")]


def test_a_page_that_names_no_language_makes_no_choice_of_languages(tmp_path):
    site = Campus(tmp_path, [PAGES[0], page(2, "www", "", "pdf", 400, "1.0")])
    assert texts(site.search("guide"), ".facet h2") == ["File type"]


def test_a_filter_shows_only_where_it_divides_the_results(guides):
    shown = texts(guides.search("guide"), ".facet h2")
    assert shown == ["Results by site", "Version", "Language", "File type", "Date"]
    assert not texts(guides.search("guide", lang="de", type="pdf"), ".facet")


@pytest.mark.parametrize("chosen", [{}, {"lang": "en"}, {"since": str(TODAY - timedelta(365))}])
def test_every_count_is_what_its_link_finds(guides, chosen):
    page = guides.search("guide", **chosen)
    found = [str(len(numbers(guides.get(link)))) for link in links(page, ".facet a")]
    assert found == texts(page, ".facet span + span") != []


def test_each_filter_is_a_chip_that_removes_it_alone(guides):
    page = guides.search(
        "guide", lang="de-CH", type="PDF", since="2001-02-03", **{"label:version": "1.0"}
    )
    chips = ["German", "PDF", "Since Feb 3, 2001", "Version: 1.0"]
    assert (texts(page, ".chip"), numbers(page)) == (chips, [4])
    for chip, link in zip(chips, links(page, ".chip"), strict=True):
        assert texts(guides.get(link), ".chip") == [other for other in chips if other != chip]


def test_sorting_by_date_puts_the_newest_first_and_is_offered_only_with_dates(guides, untaught):
    by_date = guides.get(links(guides.search("guide"), ".order")[0])
    assert numbers(by_date) == [2, 3, 4, 1, 5]
    assert len(texts(by_date, ".hits time")) == 4
    assert "sort" not in links(by_date, ".order")[0]
    assert not links(untaught.search("fees"), ".order")


def test_the_box_the_sites_and_the_suggestions_keep_the_filters(tmp_path):
    campus = Campus(tmp_path, PAGES)
    campus.suggester.rules.pin_suggestion("guide", "student visas")
    page = campus.search("guide", lang="en", sort="date")
    assert attributes(page, "form input", "value") == ["guide", "en", "date"]
    onward = links(page, ".sites a, .goalsuggest a")
    assert len(onward) >= 3
    for link in onward:
        found = numbers(campus.get(link))
        assert found == [number for number in (2, 1, 5) if number in found] != []


def test_a_destination_that_fails_the_filters_is_not_shown(tmp_path):
    campus = Campus(tmp_path, PAGES)
    campus.teach("guide", PAGES[0].url)
    assert texts(campus.search("guide", lang="en"), ".goalsuggest-destination")
    assert not texts(campus.search("guide", lang="de"), ".goalsuggest-destination")


def test_filters_that_leave_nothing_can_be_removed_and_do_not_count_against_the_query(guides):
    page = guides.search("student", lang="fr")
    assert len(numbers(guides.get(links(page, ".help a")[0], who=2))) == 5
    assert {s.hits for s in guides.searches() if s.query == "student"} == {None, 5}


@pytest.mark.parametrize(("accepted", "first"), [("de-AT,en;q=0.5", {3, 4}), ("en", {1, 2, 5})])
def test_pages_in_the_searchers_language_come_first(guides, accepted, first):
    page = guides.get("/search", headers={"Accept-Language": accepted}, q="visas")
    assert set(numbers(page)[: len(first)]) == first


def test_the_api_filters_sorts_and_counts(guides):
    answer = guides.get("/api/search", q="guide", type="pdf", sort="date", lang="").json
    assert [(r["type"], r["date"]) for r in answer["results"]] == [
        ("pdf", str(PAGES[at].date)) for at in (1, 3)
    ]
    assert answer["facets"]["lang"] == {"en": 1, "de": 1}
    assert answer["facets"]["label:version"] == {"1.0": 1, "2 & up": 1}
    pages = guides.get("/api/complete", q="gui", lang="de", type="pdf").json["pages"]
    assert [page["url"] for page in pages] == [PAGES[3].url]


@pytest.mark.parametrize(
    ("name", "value"),
    [("since", "last week"), ("since", "2026-02-30"), ("sort", "size"), ("lang", "?")],
)
def test_a_bad_filter_is_refused_by_name(guides, name, value):
    for path in ("/search", "/api/search", "/api/complete"):
        response = guides.get(path, q="guide", **{name: value})
        assert response.status_code == 400
        assert f"{name} must be" in response.text
