import json

import pytest

from goaltext import InputError
from tests.imports.conftest import NOON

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


@pytest.mark.parametrize(
    "content",
    [
        "Top queries,Clicks,Impressions,CTR\nfees,1886,9000,21%\naid,3,40,7%\nrare,2,900,0%\n",
        "Suchanfrage;Impressionen;Klicks\nFees;9.000;1.886\naid;40;3\nGesamt;9.040;1.889\n",
        '# Site search\n\nSearch term,Date,Searches\nfees,1,"1,885"\nFEES,2,1\naid,1,3.0\n',
        "query,count\nfees,1886\naid,3\nann@uni.example,50\nodd,n/a\n",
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
