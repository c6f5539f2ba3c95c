"""The server's part of pages while typing. tests/browser has the rest."""

from tests.support.campus import HOURS, LAW_FEES
from tests.support.html import links, texts


def test_pages_are_found_by_an_unfinished_word_within_the_scope(untaught):
    def titles(typed, **fields):
        return [p["title"] for p in untaught.get("/api/complete", q=typed, **fields).json["pages"]]

    assert titles("opening ho") == ["Opening hours"]
    assert titles("libr", site="law.uni.example") == ["Reading room"]
    assert sorted(titles("art")) == ["Art", "Articulation agreements"]
    assert titles("art ") == ["Art"]


def test_keystrokes_are_not_logged_and_a_chosen_page_logs_one_search_with_its_click(campus):
    for typed in ("o", "open", "opening ho"):
        campus.get("/dialog/results", q=typed)
        pages = campus.get("/api/complete", q=typed).json["pages"]
    assert not campus.events()
    assert campus.get(campus.get(pages[0]["click_url"]).location).location == HOURS
    [(search, [click])] = campus.events()
    assert (search.query, search.hits, click.url, click.position) == ("opening ho", 1, HOURS, 1)


def test_only_a_page_that_the_search_finds_is_taught_and_only_an_indexed_one_is_led_to(campus):
    assert campus.get("/choose", q="fees", to=HOURS).location == HOURS
    assert campus.get("/choose", q="fees", to="https://other.example/").location == "/search?q=fees"
    assert [clicks for _, clicks in campus.events()] == [[]]


def test_the_dialog_shows_the_destination_once_and_its_click_counts_as_one(campus):
    campus.teach("fees", LAW_FEES)
    listed = campus.get("/dialog/results", q="fees")
    assert texts(listed, "cite").count("law.uni.example/fees") == 1
    campus.get(campus.get(f"/{links(listed, '.destination')[0]}").location)
    assert [click.position for _, clicks in campus.events() for click in clicks].count(0) == 1


def test_all_results_of_an_unfinished_word_are_those_that_the_dialog_showed(untaught):
    [link] = links(untaught.get("/dialog/results", q="sculpture pai"), ".all")
    page = untaught.get(f"/{link}")
    assert (texts(page, ".hits h2"), texts(page, ".notice")) == (["Art"], [])
    assert links(untaught.get("/dialog/results", q="art"), ".all") == ["search?q=art"]
