import multiprocessing
import sqlite3
import time
from datetime import timedelta

import pytest

from goalsuggest.controls import TRUSTED_SECONDS
from goalsuggest.log import Database
from goalsuggest.rules import Rule, RuleBook, Rules
from goaltext import InputError, parse
from tests.console.visits import DAY, TODAY
from tests.support.waiting import eventually


def blocking(phrase):
    return Rules([Rule(1, "block", phrase, "", None)])


@pytest.fixture
def book(tmp_path, clock):
    return RuleBook(Database(f"sqlite:///{tmp_path}/log.db"), clock)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Exam Leak", "exam  leak"),
        ("exam leak", "the EXAM-LEAK of 2026"),
        ("exam leak", '"exam leak" site:uni.example'),
        ("exam leak", "examleak"),
        ("exam leak", "ｅｘａｍ　ｌｅａｋ"),
        ("exam leak", "ex\u00adam le\u200bak"),
        ("etudiant", "Étudiant"),
        ("étudiant", "e\u0301tudiant etranger"),
        ("straße", "STRASSE"),
        ("泄题", "期末考试泄题事件"),
        ("泄题", "泄 题"),
        ("カンニング", "試験ｶﾝﾆﾝｸﾞ事件"),
        ("leak", "考试leak事件"),
        ("คาสิโน", "คาสิโนออนไลน์"),
        ("คาสิโน", "เว็บคาสิโน"),
        ("ຄາສິໂນ", "ຄາສິໂນອອນລາຍ"),
        ("ကာစီနို", "အွန်လိုင်းကာစီနိုဂိမ်း"),
        ("កាស៊ីណូ", "កាស៊ីណូអនឡាញ"),
        ("དཔེ་མཛོད", "དཔེ་མཛོད་ཁང"),
        ("c++", "learn C++ now"),
        ("exam leak", "exam leaks"),
        ("exam leak", "exams leak"),
        ("exam leak", "examleaks"),
        ("etudiant", "Étudiants"),
        ("virus", "campus viruses"),
        ("frat party", "frat parties"),
    ],
)
def test_block_matches_however_the_phrase_is_written(phrase, text):
    assert blocking(phrase).blocks(text)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("art", "party"),
        ("art", "articulation"),
        ("exam leak", "exam"),
        ("exam leak", "leak exam"),
        ("exam leak", "exam room leak"),
        ("therapist", "the rapist"),
        ("泄题", "泄露问题"),
        ("คาสิโน", "คาเฟ่ออนไลน์"),
        ("c++", "c"),
        ("it", "its"),
        ("ass", "as"),
        ("car", "cares"),
        ("universe", "university"),
    ],
)
def test_block_leaves_other_words_alone(phrase, text):
    assert not blocking(phrase).blocks(text)


def pinned(book, query, kind="destination"):
    return [rule.target for rule in book.current().pins(parse(query), kind)]


def test_pin_matches_its_querys_rewordings_and_nothing_else(book):
    book.pin_suggestion("  Café FEES", "Tuition Fees")
    for query in ("café fees", "fee, cafe", "fees cafés site:uni.example"):
        assert pinned(book, query, "suggestion") == ["Tuition Fees"]
    for query in ("fees", "cafe fees office", "cafe -fees", "cafe OR fees"):
        assert pinned(book, query, "suggestion") == []


@pytest.mark.parametrize(
    ("scope", "asked", "applies"),
    [
        ("site:shop.example", "", False),
        ("site:shop.example", "site:shop.example", True),
        ("site:shop.example", "site:www.shop.example/bikes", True),
        ("site:shop.example", "site:shop.example site:uni.example", False),
        ("site:shop.example/bikes", "site:shop.example", False),
        ("-site:shop.example", "", False),
        ("-site:shop.example", "site:uni.example", True),
    ],
)
def test_pin_with_a_scope_holds_only_within_it(scope, asked, applies):
    rules = Rules([Rule(1, "suggestion", f"hours {scope}", "holidays", None)])
    assert bool(rules.pins(parse(f"hours {asked}"), "suggestion")) == applies


def test_pin_for_the_scope_goes_first_and_then_that_for_the_very_words(book):
    for query in ("hours site:shop.example", "hours", "hour"):
        book.pin_destination(query, f"https://SHOP.example/{len(query)}?utm_source=x")
    order = pinned(book, "hours site:shop.example")
    assert order == [f"https://shop.example/{length}" for length in (23, 5, 4)]


def test_synonym_or_boost_that_is_set_again_replaces_the_earlier(book):
    book.add_synonym("Gym", '"Sports  Centre"')
    book.boost("/old/", 3)
    book.add_synonym("gym", "sports centre", both_ways=True)
    book.boost("/old/", -1.5)
    assert book.current().synonyms == [("gym", "sports centre"), ("sports centre", "gym")]
    assert book.current().boosts == [("/old/", -1.5)]


def test_pin_holds_through_its_last_day_and_then_gives_way(book, clock):
    book.pin_destination("fees", "https://uni.example/fees")
    book.pin_destination("fees", "https://uni.example/deadline", until=TODAY)
    clock.now += DAY // 2 - 0.5
    assert pinned(book, "fees")[0] == "https://uni.example/deadline"
    clock.now += 0.5
    assert pinned(book, "fees")[0] == "https://uni.example/fees"
    assert len(book.all()) == 2


def test_pin_may_end_on_the_last_day_of_the_calendar(admin):
    page = admin.send("/rules", action="suggestion", query="a", suggestion="b", until="9999-12-31")
    assert "31 Dec 9999" in page.text


def test_pinning_again_changes_the_end_date(book):
    book.pin_suggestion("fees", "tuition", until=TODAY)
    book.pin_suggestion("fees", "tuition")
    assert [rule.ends for rule in book.all()] == [None]


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("block", ["  *** "], "letter or digit"),
        ("block", ["word " * 500], "too long"),
        ("pin_suggestion", ["site:uni.example", "fees"], "letter or digit"),
        ("pin_suggestion", ["fees", "tuition", TODAY - timedelta(1)], "is over"),
        ("pin_destination", ["fees", "javascript:alert(1)"], "http or https"),
        ("pin_destination", ["fees", "https://uni.example/", None, "a\0b"], "plain text"),
        ("add_synonym", ["Gym", "gym"], "of itself"),
        ("add_synonym", ["gym", "sport site:uni.example"], "word or a phrase"),
        ("add_synonym", ["gym OR pool", "sport"], "word or a phrase"),
        ("boost", [" * ", 1], "part of a URL"),
        ("boost", ["/old/", float("nan")], "points"),
    ],
)
def test_unusable_rule_is_refused_with_its_cause(book, method, arguments, cause):
    with pytest.raises(InputError, match=cause):
        getattr(book, method)(*arguments)
    assert book.all() == []


def answer_as_a_worker(database_url, pipe):
    book = RuleBook(Database(database_url))
    while text := pipe.recv():
        pipe.send(book.current().blocks(text))


def test_change_holds_from_the_next_request_in_another_process(database, monkeypatch):
    context = multiprocessing.get_context("fork")
    # However loaded this machine is, the worker must not give the database up for dead.
    monkeypatch.setattr("goalsuggest.controls.PATIENCE_SECONDS", 30)
    book, (pipe, far_end) = RuleBook(database), context.Pipe()
    worker = context.Process(target=answer_as_a_worker, args=(database.url, far_end), daemon=True)
    worker.start()

    def worker_blocks(text):
        pipe.send(text)
        return pipe.recv()

    assert not worker_blocks("exam leak")
    book.block("Exam Leak")
    assert worker_blocks("exam leak")
    book.remove(book.all()[0].id)
    assert not worker_blocks("exam leak")
    pipe.send("")
    worker.join()


def answers_for_a_while(book):
    """What `book` says of a blocked and a harmless phrase, over several freshness checks."""
    end, answers = time.monotonic() + 4 * TRUSTED_SECONDS, []
    while time.monotonic() < end:
        rules = book.current()
        answers.append((rules.blocks("exam leak"), rules.blocks("fees")))
    return answers


def test_rules_hold_while_sqlite_is_locked(book, tmp_path):
    book.block("exam leak")
    rival = sqlite3.connect(tmp_path / "log.db", isolation_level=None)
    rival.execute("BEGIN EXCLUSIVE")
    assert set(answers_for_a_while(book)) == {(True, False)}
    rival.close()


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_last_known_rules_hold_through_an_outage(postgresql, tmp_path, outage):
    book = RuleBook(Database(postgresql.new_database(), tmp_path))
    book.block("exam leak")
    with getattr(postgresql, outage)():
        answers = answers_for_a_while(book)
    assert set(answers) == {(True, False)}
    assert len(answers) > 100  # were each to wait for the database, there would be a handful
    book.block("fees")
    assert book.current().blocks("fees")


def test_worker_that_never_read_the_rules_shows_nothing_until_it_has(postgresql, tmp_path):
    url = postgresql.new_database()
    with postgresql.stopped():
        book = RuleBook(Database(url, tmp_path))
        assert book.current().blocks("fees")
    eventually(lambda: not book.current().blocks("fees"))
