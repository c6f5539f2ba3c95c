"""The inspector names the real reason why a query is not offered."""

import pytest

from goalindex import Page
from goalsuggest.log import Origin
from tests.support.history import WEEK, url


@pytest.mark.parametrize(
    ("query", "logged", "how", "reason"),
    [
        ("fees refund", None, {}, "no page that its visitors reached has all of it"),
        ("2026", None, {}, "bare number"),
        ("fees", None, {"page": "gone"}, "are gone"),
        ("fees a@uni.example", "fees [email]", {}, "masks"),
        ("fees", None, {"origin": Origin.COMPLETION}, "completions"),
        ("fees", None, {"ago": 29 * WEEK}, "last 28 weeks"),
        ("fees", None, {"page": None}, "none clicked"),
        ("tuition fees", "other", {}, "offered all the same"),
    ],
)
def test_the_evidence_names_the_cause(site, index, query, logged, how, reason):
    index.add([Page(url("a"), "Tuition fees", "fees for 2026")])
    page = how.pop("page", "a")
    site.add(logged or query, *filter(None, [page]), times=5, **how)
    site.recompute()
    evidence = " ".join(site.suggester.explain(query).evidence)
    assert reason in evidence
    assert "0 of 3" not in evidence
    assert "may be offered" not in evidence
