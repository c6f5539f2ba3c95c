import pytest

from goalsuggest.log import Database, Keys, is_bot
from goalsuggest.log.keys import ROTATION_SECONDS


@pytest.fixture
def keys(tmp_path):
    return Keys(Database(f"sqlite:///{tmp_path}/log.db"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2001:db8:1:2::1", "2001:DB8:1:2:ffff::9"),
        ("2001:db8:1:2::1", "2001:db8:1:ff::1"),
        ("2001:db8:1:2::1", "[2001:db8:1:2::1]:4711"),
        ("192.0.2.1", "::ffff:192.0.2.1"),
        ("192.0.2.1", "192.0.2.1:4711"),
    ],
)
def test_spellings_of_one_client_are_one_visitor(keys, one, other):
    assert keys.visitor_at(one) == keys.visitor_at(other)


def test_other_clients_are_other_visitors(keys):
    addresses = [
        "192.0.2.1",
        "192.0.2.2",
        "::ffff:192.0.2.3",
        "2001:db8::1",
        "2001:db8:0:100::",
        "",
    ]
    visitors = {*map(keys.visitor_at, addresses), keys.visitor_named("192.0.2.1")}
    assert len(visitors) == len(addresses) + 1
    assert all(0 <= visitor < 2**63 for visitor in visitors)


def test_a_visitor_is_the_same_on_every_node_and_differs_between_sites(database, tmp_path):
    node = Database(database.url, tmp_path / "other node")
    site = Database(f"sqlite:///{tmp_path}/other-site.db")
    ours, nodes, sites = (Keys(each).visitor_at("192.0.2.1") for each in (database, node, site))
    assert ours == nodes != sites


def test_the_visitor_key_is_replaced_after_28_weeks_and_links_stay_good(database, clock):
    workers = [Keys(database, clock), Keys(database, clock)]
    [(signing, visitor)] = {(keys.signing, keys.visitor_named("ann")) for keys in workers}
    clock.now += ROTATION_SECONDS - 1
    assert {keys.visitor_named("ann") for keys in workers} == {visitor}
    clock.now += 1
    [renewed] = {keys.visitor_named("ann") for keys in workers}
    assert renewed != visitor
    assert {keys.signing for keys in workers} == {signing}


PHONE = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/130.0 Mobile Safari/537.36"


@pytest.mark.parametrize(
    ("user_agent", "bot"),
    [
        ("Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0", False),
        (
            "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148 Safari/604.1",
            False,
        ),
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", True),
        ("curl/8.5.0", True),
        ("", True),
        ("AcmeBot/1.0", True),
        ("node", True),
        ("GuzzleHttp/7", True),
        (f"{PHONE} AcmeBot/1.0", True),
        ("Mozilla/5.0 (compatible; Acme/2; +https://acme.example)", True),
        ("Sogou web spider/4.0", True),
        (f"{PHONE} SogouMSE,SogouMobileBrowser/5.28.12", False),
        (f"{PHONE} MetaIAB Facebook", False),
        (f"{PHONE} [FB_IAB/FB4A;FBAV/488.0.0.62.79;]", False),
        (PHONE.replace("K)", "CUBOT X30 Build/AP3A.240617.008)"), False),
        ("Lynx/2.9.0 libwww-FM/2.14", False),
    ],
)
def test_crawlers_and_scripts_are_bots(user_agent, bot):
    assert is_bot(user_agent) is bot


def test_the_folder_of_derived_data_is_private_when_the_keys_are_first_in_it(keys, tmp_path):
    assert keys.signing
    assert (tmp_path / "log-derived").stat().st_mode & 0o077 == 0
