import json
from datetime import UTC, datetime

import pytest

from goaltext import InputError
from tests.imports.conftest import NOON

SITE = "https://uni.example"
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
RESULTS = f"{SITE}/search?q=Term+fees"


def line(second, target, referrer="-", address="192.0.2.1", status=200, agent=BROWSER, more=""):
    time = datetime.fromtimestamp(NOON + second, UTC).strftime("%d/%b/%Y:%H:%M:%S +0000")
    request = f'{address} - - [{time}] "GET {target} HTTP/1.1" {status} 512'
    return f'{request} "{referrer}" "{agent}"{more}\n'


VISIT = [
    line(0, "/search?q=Term+fees"),
    line(1, "/static/site.css?v=3", RESULTS),
    line(1, "/logo.png", RESULTS),
    line(9, "/search?q=term%20fees&page=2", RESULTS),
    line(20, "/old-fees", f"{RESULTS}&page=2", status=301),
    line(20, "/fees?utm_source=search", f"{RESULTS}&page=2"),
    line(50, "/search?q=Term+fees", status=304),
    line(60, "/search?q=aid", RESULTS),
]
STORY = [(0, "term fees", f"{SITE}/fees"), (60, "aid")]


def test_a_request_to_the_search_page_is_a_search_and_one_it_referred_its_click(any_book):
    any_book.take("".join(VISIT), site=SITE)
    assert any_book.story() == STORY
    assert any_book.visitors() == [any_book.keys.visitor_at("192.0.2.1")] * 2


def test_other_engines_bots_errors_and_noise_teach_nothing(book):
    noise = [
        line(70, "/fees", "https://www.google.com/search?q=uni+fees"),
        line(71, "/search?q=spam", agent="Mozilla/5.0 (compatible; bingbot/2.0)"),
        line(72, "/search?q=script", agent="-"),
        line(73, "/search?q=broken", status=500),
        line(74, "/research?q=other"),
        line(75, "/search?q="),
        '192.0.2.9 - - [13/Apr/2026:12:02:00 +0000] "\\x16\\x03\\x01" 400 157 "-" "-"\n',
        "192.0.2.9 cut off\n",
    ]
    summary = book.take("".join(VISIT + noise), site=SITE)
    assert book.story() == STORY
    assert summary.skipped["a bot made it"].lines == [10, 11]
    assert "192.0.2" not in str(summary)


def test_a_call_to_an_api_is_no_click_but_a_page_about_one_is(book):
    targets = ["/api/track?id=1", "/api/index.html", "/docs/api/"]
    book.take("".join(line(5, target, RESULTS) for target in targets), site=SITE)
    assert book.story() == [(5, "term fees", *(SITE + target for target in targets[1:]))]


def test_the_same_query_much_later_is_a_new_search(book):
    book.take(line(0, "/search?q=aid") + line(7200, "/search?q=aid"), site=SITE)
    assert book.story() == [(0, "aid"), (7200, "aid")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_search_cut_in_two_by_log_rotation_is_still_one(any_book, order):
    for part in [VISIT[:4], VISIT[3:]][::order] * 2:
        any_book.take("".join(part), site=SITE)
    assert [event[1:] for event in any_book.story()] == [event[1:] for event in STORY]


def test_a_repeat_adds_nothing_after_the_visitor_key_is_replaced(book):
    book.take("".join(VISIT), site=SITE)
    book.replace_key()
    book.take("".join(VISIT), site=SITE)
    assert book.story() == STORY


def test_options_name_the_path_the_parameter_and_the_site(book):
    content = line(0, "/?s=caf\\xC3\\xA9") + line(
        5, "/cafe", "https://www.uni.example/?s=caf%C3%A9"
    )
    with pytest.raises(InputError, match="--site"):
        book.take(content)
    with pytest.raises(InputError, match="--search-path and --parameter"):
        book.take(content, site=SITE)
    book.take(content, site=SITE, search_path="/", parameter="s")
    assert book.story() == [(0, "café", f"{SITE}/cafe")]


def test_a_log_of_several_hosts_names_each_click_by_its_own(book):
    content = f"uni.example:443 {VISIT[0]}law.uni.example:443 {line(5, '/fees', RESULTS)}"
    book.take(content, site=SITE)
    assert book.story() == [(0, "term fees", "https://law.uni.example/fees")]


@pytest.mark.parametrize("other", ["intranet.uni.example:443", "intranet:80", "hr.example"])
def test_searches_on_the_servers_other_hosts_are_left_out(book, other):
    private = [line(1, "/search?q=layoffs"), line(2, "/plan", f"https://{other}/search?q=layoffs")]
    content = "".join([f"www.uni.example:443 {VISIT[0]}", *(f"{other} {one}" for one in private)])
    book.take(content, site=SITE)
    assert book.story() == [(0, "term fees")]


@pytest.mark.parametrize(("proxies", "address"), [(0, "192.0.2.1"), (1, "198.51.100.7")])
def test_forwarded_addresses_count_only_with_trusted_proxies(book, proxies, address):
    content = line(0, "/search?q=aid", more=' "203.0.113.5, 198.51.100.7"')
    book.take(content, site=SITE, trusted_proxies=proxies)
    assert book.visitors() == [book.keys.visitor_at(address)]


def test_the_common_format_is_refused_for_what_it_lacks(book):
    with pytest.raises(InputError, match="no referrer and user agent"):
        book.take(VISIT[0].partition(' "-"')[0], site=SITE)


REQUESTS = [
    (0, "/search", "q=Caf%C3%A9+menu", ""),
    (5, "/cafe", "", f"{SITE}/search?q=caf%C3%A9+menu"),
]


def caddy(second, path, query, referrer, agent):
    headers = {"User-Agent": [agent]} | ({"Referer": [referrer]} if referrer else {})
    request = {"remote_ip": "192.0.2.1", "method": "GET", "host": "uni.example", "headers": headers}
    request["uri"] = f"{path}?{query}"
    return json.dumps({"ts": NOON + second + 0.25, "request": request, "status": 200})


def iis(second, path, query, referrer, agent):
    request = f"GET {path} {query or '-'} 192.0.2.1 {agent.replace(' ', '+')} {referrer or '-'}"
    return f"2026-04-13 12:00:0{second} {request} 200"


def cloudfront(second, path, query, referrer, agent):
    escaped = [
        (text or "-").replace("%", "%25").replace(" ", "%20") for text in (referrer, agent, query)
    ]
    start = ["2026-04-13", f"12:00:0{second}", "ZRH50", "192.0.2.1", "GET", "d1.cloudfront.net"]
    return "\t".join([*start, path, "200", *escaped, "uni.example"])


HEADS = {
    caddy: '{"level":"info","logger":"tls","msg":"cleaning storage"}',
    iis: "#Software: IIS\r\n#Fields: date time\r\n#Fields: date time cs-method cs-uri-stem "
    "cs-uri-query c-ip cs(User-Agent) cs(Referer) sc-status",
    cloudfront: "#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-method cs(Host) "
    "cs-uri-stem sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header",
}


@pytest.mark.parametrize("write", HEADS)
def test_other_servers_logs_tell_the_same_story(book, write):
    lines = [HEADS[write], *(write(*request, BROWSER) for request in REQUESTS)]
    lines += [write(9, "/search", "q=spam", "", "Mozilla/5.0 Google Web Preview"), "cut off"]
    summary = book.take("\r\n".join(lines), site=SITE, timezone="Asia/Tokyo")
    assert book.story() == [(0, "café menu", f"{SITE}/cafe")]
    assert (book.visitors(), summary.malformed) == ([book.keys.visitor_at("192.0.2.1")], 1)


ELSEWHERE = {"site": SITE, "search_path": "https://search.uni.example/search"}
ORIGIN = "https://search.uni.example/"
SEARCHES = [line(0, "/search?q=fees"), line(60, "/search?q=aid")]
CLICKS = [
    line(5, "/fees", ORIGIN),
    line(6, "/logo.png", ORIGIN),
    line(7, "/strangers", ORIGIN, address="192.0.2.2"),
    line(8, "/from-home", f"{SITE}/"),
    line(70, "/aid", ORIGIN),
    line(7200, "/much-later", ORIGIN),
]


@pytest.mark.parametrize("files", [[SEARCHES + CLICKS], [SEARCHES, CLICKS]], ids=["one", "two"])
def test_clicks_from_a_search_on_another_host_are_joined_by_visitor_and_time(book, files):
    for lines in files * 2:
        book.take("".join(lines), **ELSEWHERE)
    assert book.story() == [(0, "fees", f"{SITE}/fees"), (60, "aid", f"{SITE}/aid")]


def test_a_visitor_who_has_left_the_results_makes_no_click(book):
    here = [SEARCHES[0], line(3, "/", "-")]
    content = "".join(f"uni.example {one}" for one in here)
    book.take(f"{content}law.uni.example {line(5, '/staff', f'{SITE}/')}", site=SITE)
    assert book.story() == [(0, "fees")]


def test_missing_clicks_and_missing_searches_are_explained(book):
    with pytest.raises(InputError, match="that host's log first"):
        book.take("".join(CLICKS), **ELSEWHERE)
    summary = str(book.take("".join(SEARCHES), **ELSEWHERE))
    assert "only the origin" in summary and "--column" not in summary


def test_a_query_is_decoded_in_the_encoding_that_is_named(book):
    content = line(0, "/search?q=Geb%FChren") + line(9, "/search?q=caf%C3%A9")
    assert "--encoding" in str(book.take(content, site=SITE))
    book.take(content, site=SITE, encoding="cp1252")
    assert sorted(book.story()) == [(0, "gebühren"), (9, "café")]
