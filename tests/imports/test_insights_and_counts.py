import io
import json
from zipfile import ZipFile

import pytest

from goaltext import InputError
from tests.imports.conftest import NOON
from tests.sources.office import workbook

TEMPLATE = "https://shop.example/item/{id}"
ITEM = "https://shop.example/item/B01"
QUERY = {
    "query_id": "q1",
    "client_id": "c1",
    "user_query": "Toner",
    "query": '{"match": "toner"}',
    "timestamp": "2026-04-13T12:00:00.378Z",
}
CLICK = {
    "action_name": "click",
    "query_id": "q1",
    "client_id": "c1",
    "timestamp": (NOON + 5) * 1000,
    "event_attributes": {"object": {"object_id": "B01"}, "position": {"ordinal": 2}},
}


def bulk(*documents):
    return "".join(f'{{"index": {{"_index": "ubi"}}}}\n{json.dumps(d)}\n' for d in documents)


@pytest.mark.parametrize("order", [1, -1])
def test_insights_pair_clicks_with_their_queries_in_any_order(book, order):
    documents = [QUERY, CLICK, CLICK | {"action_name": "impression"}][::order]
    summary = book.take(bulk(*documents), url_template=TEMPLATE)
    [(search, [click])] = book.log.events()
    assert (search.query, click.url, click.time, click.position) == ("toner", ITEM, NOON + 5, 2)
    assert (summary.taken, list(summary.skipped)) == (2, ["the event is not a click"])


@pytest.mark.parametrize("click", [CLICK, CLICK | {"user_query": "toner"}])
def test_queries_and_events_may_come_in_two_files(book, click):
    for document in [QUERY, click] * 2:
        book.take(bulk(document), url_template=TEMPLATE)
    assert book.story() == [(0, "toner", ITEM)]


def test_clicks_on_bare_ids_ask_for_a_template_and_are_added_with_it(book):
    assert "pass --url-template" in str(book.take(bulk(QUERY, CLICK)))
    book.take(bulk(QUERY, CLICK), url_template=TEMPLATE)
    assert book.story() == [(0, "toner", ITEM)]


def test_a_click_whose_query_is_nowhere_is_skipped(book):
    summary = book.take(bulk(CLICK), url_template=TEMPLATE)
    assert "import the queries first" in str(summary)
    assert book.story() == []


def without(document, *names):
    return {name: value for name, value in document.items() if name not in names}


@pytest.mark.parametrize(
    ("absent", "extra"),
    [(["query_id"], {}), ([], {"url": "https://shop.example/search"})],
    ids=["no query_id", "url"],
)
def test_an_impression_is_never_a_click(book, absent, extra):
    shown = CLICK | {"action_name": "impression", "user_query": "toner", "timestamp": NOON + 1}
    documents = (without(document, *absent) | extra for document in (QUERY, shown, CLICK))
    book.take(bulk(*documents), url_template=TEMPLATE)
    assert book.story() == [(0, "toner", ITEM)]


def test_a_query_without_a_client_is_that_of_its_click(book):
    unnamed = [
        without(QUERY, "client_id") | {"query_id": q, "user_query": q} for q in ("q1", "q2", "q3")
    ]
    book.take(bulk(*unnamed, CLICK), url_template=TEMPLATE)
    visitors = {search.query: search.visitor for search, _ in book.log.events()}
    assert book.keys.visitor_named("c1") == visitors["q1"] != visitors["q2"] == visitors["q3"]
    assert book.take(bulk(*unnamed[1:])).taken == 2


def download(queries):
    """A zip as Search Console makes it."""
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("Pages.csv", "Top pages,Clicks\nhttps://uni.example/,50\n")
        archive.writestr("Queries.csv", queries)
        archive.writestr("Filters.csv", "Filter,Value\nSearch type,Web\n")
    return file.getvalue()


def test_columns_in_another_language_are_named_with_the_option_to_use(book):
    content = download("Najczęstsze zapytania,Kliknięcia\nopłaty,7\n")
    with pytest.raises(InputError, match=r"(?s)--column query=.*'Najczęstsze zapytania', 'Klik"):
        book.take(content)
    book.take(content, columns={"query": "Najczęstsze zapytania", "count": "Kliknięcia"})
    assert book.log.seeds() == {"opłaty": 7}


@pytest.mark.parametrize(
    "content",
    [
        "Top queries,Clicks,Impressions,CTR\nfees,1886,9000,21%\naid,3,40,7%\nrare,2,900,0%\n",
        "Suchanfrage;Impressionen;Klicks\nFees;9.000;1.886\naid;40;3\nGesamt;9.040;1.889\n",
        '# Site search\n\nSearch term,Date,Searches\nfees,1,"1,885"\nFEES,2,1\naid,1,3.0\n',
        "query,count\nfees,1886\naid,3\nann@uni.example,50\nodd,n/a\n",
        download("Top queries,Clicks\nfees,1886\naid,3\n"),
        workbook(
            Pages=[["Top pages", "Clicks"]],
            Queries=[["Query", "Clicks"], ["fees", 1886], ["aid", 3]],
        ),
        "Top queries\tClicks\r\nfees\t1886\r\naid\t3\r\n".encode("utf-16"),
        "label,nb_visits,nb_hits\nfees,1886,2000\naid,3,9\nOthers,70,90\n".encode("utf-16"),
        "Label,Searches,Search Results pages\nfees,1886,1.1\naid,3,1\nTotals,1889,1\n",
        "# ----\n# Free form 1\n\nSearch term,Event count\n,9889,Grand total\n(not set),8000\n"
        "fees,1886\naid,3\n",
    ],
    ids=lambda _: "",
)
def test_counts_of_three_or_more_seed_completions_and_make_no_search(book, content):
    assert book.take(content).seeds == 2
    assert book.log.seeds() == {"fees": 1886, "aid": 3}
    assert book.story() == []
    assert book.take(content).seeds == 0


def test_a_list_of_queries_alone_is_refused(book):
    with pytest.raises(InputError, match="no column for count"):
        book.take("query\nfees\n")
