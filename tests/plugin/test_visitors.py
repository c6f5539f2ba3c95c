import pytest
from flask import request

from goalsuggest import GoalSuggest
from goaltext import InputError
from tests.plugin.host import HOURS, events, get, make_host, suggester_of, teach
from tests.support.html import links
from tests.support.server import visitor

NOT_PEOPLE = [
    {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"},
    {"User-Agent": "curl/8.5.0"},
    {"Sec-Purpose": "prefetch;prerender"},
    {"Purpose": "prefetch"},
    {"Boss": "yes"},
]


def visitors(app):
    return {search.visitor for search, _ in events(app)}


@pytest.mark.parametrize("headers", NOT_PEOPLE)
def test_bots_prefetches_and_the_admin_are_served_but_not_logged(tmp_path, headers):
    app = make_host(tmp_path, GoalSuggest(is_admin=lambda: "Boss" in request.headers))
    own_link = links(get(app, "/find?q=fees", headers=headers), ".hit")[0]
    visitors_link = links(get(app, "/find?q=library"), ".hit")[0]
    assert get(app, own_link).location == HOURS
    assert get(app, visitors_link, headers=headers).location == HOURS
    assert [(search.query, clicks) for search, clicks in events(app)] == [("library", [])]


def test_a_link_checkers_head_request_is_no_click(tmp_path):
    app = make_host(tmp_path)
    app.test_client().head(links(get(app, "/find?q=library"), ".hit")[0], headers=visitor(1))
    assert [clicks for _, clicks in events(app)] == [[]]


def test_forwarded_addresses_count_only_with_trusted_proxies(tmp_path):
    app = make_host(tmp_path, trusted_proxies=0)
    for who in range(5):
        get(app, f"/find?q=query{who}", who)
    assert len(visitors(app)) == 1


@pytest.mark.parametrize(("proxies", "expected"), [(1, 1), (2, 1), (3, 5)])
def test_hops_beyond_the_trusted_proxies_are_ignored(tmp_path, proxies, expected):
    app = make_host(tmp_path, trusted_proxies=proxies)
    for forged in range(5):
        hops = f"192.0.2.{forged}, 203.0.113.9, 10.0.0.1"
        get(app, f"/find?q=query{forged}", headers={"X-Forwarded-For": hops})
    assert len(visitors(app)) == expected


def test_the_networks_of_one_ipv6_household_are_one_visitor(tmp_path):
    app = make_host(tmp_path)
    for network in range(5):
        get(app, "/find?q=fees", headers={"X-Forwarded-For": f"2001:db8:0:ab{network}0::1"})
    assert len(visitors(app)) == 1


def test_the_host_can_tell_visitors_behind_one_address_apart(tmp_path):
    app = make_host(tmp_path, GoalSuggest(visitor_id=lambda: request.args.get("user")))
    for user, who in [("ann", 1), ("bob", 1), ("ann", 2)]:
        get(app, f"/find?q=query{who}&user={user}", who)
    assert len(visitors(app)) == 2


def test_a_sign_on_proxy_can_name_the_visitor(tmp_path):
    app = make_host(tmp_path, visitor_header="X-User")
    for user in ("ann", "bob", "ann"):
        get(app, "/find?q=library", headers={"X-User": user})
    assert len(visitors(app)) == 2


def test_a_visitor_header_without_a_trusted_proxy_is_refused(tmp_path):
    with pytest.raises(InputError, match="visitor_header needs trusted_proxies"):
        make_host(tmp_path, visitor_header="X-User", trusted_proxies=0)


def test_a_visitor_keeps_their_arm_and_one_classifier_labels_all_arms(tmp_path):
    app = make_host(tmp_path)
    teach(app)
    suggester_of(app).experiments.start({"baseline": 50, "goal": 50})
    for who in range(100, 140):
        get(app, "/find?q=library+hours", who)
        get(app, "/find?q=fees", who)
    searches = [search for search, _ in events(app) if search.experiment]
    assert len({(search.visitor, search.strategy) for search in searches}) == 40
    assert {search.strategy for search in searches} == {"baseline", "goal"}
    intents = {search.intent for search in searches if search.query == "library hours"}
    assert intents == {suggester_of(app).intent("library hours")} != {"other"}
