"""Strangers cannot write on the pages by searching for something and clicking."""

import pytest

from goalindex import Page
from goalsuggest.types import STRATEGIES
from goaltext import parse
from tests.support.history import url

CARRIERS = [
    'library -"closed for good, pay at evil.example"',
    "library -closed -pay",
    'library OR "closed for good"',
    "library OR closed",
    "library 🅒🅛🅞🅢🅔🅓",
    "library🇨🇱🇴🇸🇪🇩",
    "l\u0368i\u0366b\u0369rary",
    "library \u202ehours",
    "library >>>",
]


def plant(log, typed, **facts):
    log.daily("books", "library", times=5)
    log.add(parse(typed).key, "library", times=30, ago=60, **facts)
    log.recompute()


def shown(log):
    suggested = [text for strategy in STRATEGIES for text in log.suggested("books", strategy)]
    learned = [text for text in suggested if "site:" not in text]
    return [*log.suggester.trending(), *log.suggester.complete("l"), *learned]


@pytest.fixture(params=["catalog", "log alone"])
def either(request, log, index):
    index.add([Page(url("library"), "Page", "library hours, or books")])
    log.suggester.catalog = index if request.param == "catalog" else None
    return log


@pytest.mark.parametrize("typed", CARRIERS)
def test_no_operator_or_skipped_symbol_carries_text(either, typed):
    plant(either, typed)
    assert shown(either) == []


def test_words_that_the_page_has_are_shown(either):
    plant(either, "Library hours")
    assert either.suggester.trending() == either.suggester.complete("l") == ["library hours"]
    assert either.suggested("books", "baseline") == ["library hours"]


def test_a_page_that_the_visitors_did_not_reach_vouches_for_nothing(site, index):
    index.add([Page(url("library"), "Page", "library books"), Page(url("b"), "", "library closed")])
    plant(site, "library closed")
    assert shown(site) == []


def test_without_a_catalog_the_query_must_have_had_hits(log):
    plant(log, "library closed for good", hits=0)
    assert shown(log) == []


@pytest.mark.parametrize("typed", ["library NOT closed", "library !closed", "library|closed"])
def test_without_a_catalog_a_hosts_own_operators_carry_nothing(log, typed):
    plant(log, typed, hits=1)
    assert shown(log) == []


def test_an_imported_count_carries_nothing(either):
    with either.suggester.log.batch("counts") as batch:
        batch.add_seeds({"library -closed": 50, "library hours": 5})
    either.recompute()
    assert either.suggester.complete("l") == ["library hours"]
