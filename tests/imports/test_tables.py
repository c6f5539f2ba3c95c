import gzip
import json
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalsuggest.imports import ImportOptions
from goalsuggest.imports.normaliser import Normaliser
from goalsuggest.imports.summary import Skip
from goalsuggest.log import mask
from goaltext import InputError, parse
from tests.imports.conftest import NOON
from tests.sources.office import workbook

HEADER = "time,visitor,query,url\n"
FEES, AID = "https://uni.example/fees", "https://uni.example/aid"
LOG = (
    f"{HEADER}2026-04-13T12:00:00Z,ann,Fees,{FEES}\n"
    f"2026-04-13T12:00:00Z,ann,fees ,{AID}?utm_source=x#top\n"
    "2026-04-13T12:01:00Z,bob,zzqa,\n"
)
STORY = [(0, "fees", FEES, AID), (60, "zzqa")]


def rows(*times):
    return HEADER + "".join(f'"{time}",ann,query {n},\n' for n, time in enumerate(times))


def test_rows_that_share_time_visitor_and_query_are_one_search(any_book):
    summary = any_book.take(LOG)
    assert any_book.story() == STORY
    assert (summary.taken, summary.searches, summary.clicks) == (3, 2, 2)


@pytest.mark.parametrize(
    "content",
    [
        "Search report\n\n" + LOG.replace(",", ";").replace("\n", "\r\n\r\n"),
        LOG.replace(HEADER, "Timestamp (UTC),User ID,Search Term,Clicked URL\n").replace(",", "\t"),
        LOG.replace("time,", "Date,Time,").replace("13T", "13,").replace("Z,", ","),
        LOG.replace("zzqa,", "zzqa,NULL"),
        LOG.replace("zzqa,", "zzqa"),
        gzip.compress(LOG.encode()),
        "\n".join(
            json.dumps({"@timestamp": NOON + at, "user": {"id": who}, "q": query, "url": url})
            for at, who, query, url in [
                (0, 1, "fees", FEES),
                (0, 1, "fees", AID),
                (60, 2, "zzqa", None),
            ]
        ),
    ],
    ids=lambda _: "",
)
def test_a_log_reads_the_same_however_it_was_saved(book, content):
    assert book.take(content).skipped == {}
    assert book.story() == STORY


def test_other_column_names_are_asked_for_and_can_be_mapped(book):
    content = LOG.replace("query,url", "Wort,Ziel")
    with pytest.raises(InputError, match=r"no column for query .* --column"):
        book.take(content)
    with pytest.raises(InputError, match="no column for url"):
        book.take(content, columns={"query": "Wort", "url": "Zeil"})
    book.take(content, columns={"query": "wort", "url": "Ziel"})
    assert book.story() == STORY


def test_a_log_without_clicks_says_how_to_name_their_column(book):
    assert "--column url=NAME" in str(book.take(LOG.replace("url", "Ziel")))


@pytest.mark.parametrize(
    "time",
    [
        "2026-04-13 12:00",
        "2026-04-13T14:00:00.250+02:00",
        "2026-04-13 17:30:00 +0530",
        "2026-04-13 12:00:00 UTC",
        "2026/04/13 12:00:00",
        "13/04/2026 12:00",
        "4/13/26 12:00:00 PM",
        "13.04.2026, 12:00",
        "13 Apr 2026 12:00",
        "April 13, 2026 8:00 am -04:00",
        "Mon, 13 Apr 2026 12:00:00 GMT",
        "Mon Apr 13 12:00:00 2026",
        "Mon Apr 13 2026 14:00:00 GMT+0200",
        "[13/Apr/2026:13:00:00 +0100]",
        "20260413120000",
        f"{NOON}",
        f"{NOON}.5",
        f"{NOON}000",
        f"{NOON}000000",
        "46125.5",
    ],
)
def test_every_spelling_of_a_time_gives_the_same_moment(book, time):
    book.take(rows(time))
    assert book.story() == [(0, "query 0")]


@pytest.mark.parametrize(
    "time",
    ["", "12:00", "April 13", "2026-04", "31/02/2026", "2026-04-13 07:00 CST", "1969-01-01", "7"],
)
def test_a_time_that_is_partial_or_unclear_is_skipped_not_guessed(book, time):
    [skipped] = book.take(rows("2026-04-13T12:00", time)).skipped.values()
    assert skipped.lines == [3]


def test_an_ambiguous_date_stops_the_import_and_an_option_settles_it(book):
    content = rows("04/04/2026 12:00", "03/04/2026 12:00")
    message = 'line 3: "03/04/2026" could be March or April. Pass --day-first or --month-first.'
    with pytest.raises(InputError, match=message):
        book.take(content)
    assert book.story() == []
    book.take(content, day_first=True)
    assert book.story() == [(-10 * 86_400, "query 1"), (-9 * 86_400, "query 0")]


def test_a_later_date_settles_an_ambiguous_one(book):
    book.take(rows("04/12/2026 12:00", "04/13/2026 12:00"))
    assert book.story() == [(-86_400, "query 0"), (0, "query 1")]


def test_times_without_a_zone_are_in_the_zone_given(book):
    book.take(rows("2026-04-13 14:00", "2026-04-13T12:00Z"), timezone="Europe/Zurich")
    assert [time for time, _ in book.story()] == [0, 0]


def test_a_repeated_or_overlapping_import_adds_only_what_is_new(any_book):
    any_book.take(LOG)
    again = any_book.take(LOG)
    assert (again.searches, again.clicks) == (0, 0)
    overlapping = any_book.take(LOG + "2026-04-13T12:01:00Z,cy,zzqa,\n")
    assert (overlapping.searches, overlapping.clicks) == (1, 0)


def test_two_files_may_hold_different_visitors_with_one_query_in_one_second(book):
    book.take(LOG)
    assert book.take(LOG.replace("ann", "cy").replace("bob", "di")).searches == 2


def test_a_repeat_adds_nothing_after_the_visitor_key_is_replaced(any_book):
    twins = LOG + "2026-04-13T12:01:00Z,cy,zzqa,\n"
    any_book.take(twins)
    any_book.replace_key()
    again = any_book.take(twins)
    assert (again.searches, again.clicks) == (0, 0)
    more = twins + f"2026-04-13T12:01:00Z,cy,zzqa,{AID}\n2026-04-13T12:01:00Z,di,zzqa,\n"
    for _ in range(2):
        any_book.take(more)
        assert any_book.story() == [*STORY, (60, "zzqa", AID), (60, "zzqa")]


def test_visitors_are_hashed_as_live_ones_are(book):
    names = ["192.0.2.1", "2001:db8::1", "2001:db8::2", "ann"]
    book.take(HEADER + "".join(f"{NOON + n},{name},fees,\n" for n, name in enumerate(names)))
    at, named = book.keys.visitor_at, book.keys.visitor_named
    assert book.visitors() == [at("192.0.2.1"), at("2001:db8::9"), at("2001:db8::9"), named("ann")]


@given(st.text(st.characters(codec="ascii"), max_size=30) | st.text('aB -"OR:site@.', max_size=200))
def test_a_query_is_folded_and_masked_as_a_live_one_is(book, typed):
    with suppress(Skip):
        assert Normaliser(book.keys, ImportOptions()).query(typed)[0] == mask(parse(typed).key)


def test_a_scope_is_set_aside_and_kept(book):
    book.take(f"{HEADER}{NOON},ann,fees site:law.uni.example,\n")
    [(search, _)] = book.log.events()
    assert (search.query, search.scope) == ("fees", "site:law.uni.example")


def test_the_summary_gives_each_reason_with_its_lines(book):
    browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
    lines = [
        f"{NOON},ann,fees,{FEES},{browser}",
        f"{NOON},bot,fees,{FEES},Googlebot/2.1",
        f'{NOON},bob,"open quote,,{browser}',
        f"{NOON},bob,,,{browser}",
        f"{NOON},,fees,,{browser}",
        f"{NOON},bob,fees,javascript://x,{browser}",
        f"{NOON},bob,{'word ' * 500},,{browser}",
        f'{NOON},cy,"""exact"" aid",{AID},{browser}',
    ]
    summary = book.take("time,visitor,query,url,user_agent\n" + "\n".join(lines))
    assert book.story() == [(0, "fees", FEES), (0, '"exact" aid', AID)]
    assert [skipped.lines for skipped in summary.skipped.values()] == [[3], [4], [5], [6], [7], [8]]
    assert "Skipped 1: a bot made it (line 3)." in str(summary)


def test_nothing_personal_reaches_the_data_folder_or_the_summary(book):
    secrets = ["192.0.2.77", "ann@uni.example", "4111 1111 1111 1111"]
    summary = book.take(
        f"{HEADER}{NOON},192.0.2.77,mail ann@uni.example,\n"
        f"{NOON},ann@uni.example,card 4111 1111 1111 1111,{FEES}\n"
        f"{NOON},bob,leave,{FEES}?who=ann%40uni.example\n"
        "192.0.2.77,ann@uni.example,4111 1111 1111 1111,ann@uni.example\n"
    )
    assert book.story() == [(0, "mail [email]"), (0, "card [number]", FEES)]
    stored = b"".join(path.read_bytes() for path in book.folder.glob("log.db*"))
    assert not any(secret.encode() in stored or secret in str(summary) for secret in secrets)


def test_a_file_that_breaks_off_changes_nothing(any_book):
    many = HEADER + "".join(f"{NOON + n},v{n},fees,{FEES}\n" for n in range(9000))
    with pytest.raises(InputError, match="cannot be read"):
        any_book.take(gzip.compress(many.encode())[:-200])
    assert any_book.story() == []
    assert any_book.take(many).searches == 9000


def test_a_file_whose_rows_make_no_sense_is_refused(book):
    with pytest.raises(InputError, match=r"lines 2, 3: the time cannot be read\. Nothing was"):
        book.take(rows("soon", "later"))


def test_paths_and_ids_become_urls_by_an_option(book):
    content = f"{HEADER}{NOON},ann,fees,/fees\n{NOON},ann,fees,aid\n"
    with pytest.raises(InputError, match="pass --site"):
        book.take(content)
    book.take(content, site="uni.example", url_template="https://uni.example/{id}")
    assert book.story() == STORY[:1]


def test_a_log_too_old_for_today_points_to_replay(book):
    assert "replay" not in str(book.take(LOG))
    assert "goalsearch replay --from 2011-09-25" in str(book.take(rows("2011-10-09")))


def test_hits_are_read_with_their_separators_and_never_lost_in_silence(book):
    cells = ["1,200", "1.200", "1\u202f200", "1200.0", "many", ""]
    rows = "".join(f'{NOON + at},v,fees,"{hits}"\n' for at, hits in enumerate(cells))
    summary = book.take(f"time,visitor,query,hits\n{rows}")
    assert [search.hits for search, _ in book.log.events()] == [1200] * 4 + [None] * 2
    assert "without hits, as that is no number: 1." in str(summary)


def test_a_workbook_is_read_with_its_own_times_and_numbers(book):
    rows = [["Time", "User", "Query"], [datetime.fromisoformat("2026-04-13 14:00:07"), 7, 2026]]
    book.take(workbook(Log=rows), timezone="Europe/Zurich")
    assert (book.story(), book.visitors()) == ([(7, "2026")], [book.keys.visitor_named("7")])


def test_a_refusal_names_what_is_malformed_and_not_the_bots(book):
    bot, person = "Googlebot", "Mozilla/5.0 Firefox/100"
    rows = 3 * [f"2026-04-13,v1,fees,{bot}"] + 2 * [f"soon,v1,fees,{person}"]
    rows += [f"2026-04-13,,fees,{person}"]
    with pytest.raises(InputError, match="the time cannot be read"):
        book.take("\n".join(["time,visitor,query,agent", *rows]))
