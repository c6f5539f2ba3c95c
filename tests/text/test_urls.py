import pytest
from hypothesis import given
from hypothesis import strategies as st

from goaltext import InputError, Site, canonical_url
from goaltext.urls import matches


@pytest.mark.parametrize(
    "spelling",
    [
        "https://uni.example/fees?utm_source=x#top",
        " HTTPS://Uni.Example:443/fees ",
        "https://user:secret@uni.example./a/../%66ees",
        "https://uni.example/fees;jsessionid=1A?gclid=1",
    ],
)
def test_spellings_of_one_page_are_one_url(spelling):
    assert canonical_url(spelling) == "https://uni.example/fees"


def test_what_tells_pages_apart_is_kept():
    url = "http://uni.example:8080/Fees/a%2Fb?year=2027&x"
    assert canonical_url(url) == url


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "/fees",
        "ftp://uni.example/",
        "https://",
        "https://a b/",
        "http://x:y/",
    ],
)
def test_only_full_web_addresses_are_urls(url):
    with pytest.raises(InputError):
        canonical_url(url)


@given(st.lists(st.sampled_from([*"/.?#&%;= é", "..", "%2e", "%41", "%25", "a", "2"])).map("".join))
def test_the_rule_changes_nothing_the_second_time(tail):
    once = canonical_url(f"https://uni.example/{tail}")
    assert once.startswith("https://uni.example/")
    assert canonical_url(once) == once


def test_site_scope_covers_subdomains():
    site = Site.parse("uni.example")
    assert site.covers("https://it.uni.example/a")
    assert not site.covers("https://notuni.example/a")


def test_section_scope_covers_whole_folders_only():
    section = Site.parse("uni.example/library/")
    assert section.covers("https://uni.example/library")
    assert section.covers("https://uni.example/library/hours?x=1")
    assert not section.covers("https://uni.example/library-fines")


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("docs\\a.html", "https://uni.example/a//b/docs/a.html"),
        ("c", "https://uni.example/a//b/c"),
        ("\t../%2E/c\n?x=1", "https://uni.example/a//c?x=1"),
        ("#top", "https://uni.example/a//b/?page=2"),
        ("?", "https://uni.example/a//b/"),
        ("//straße.example:443", "https://xn--strae-oqa.example/"),
        ("http://[0::1]:80/", "http://[::1]/"),
    ],
)
def test_a_link_leads_where_it_does_in_a_browser(written, url):
    assert canonical_url(written, "https://uni.example/a//b/?page=2") == url


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("/o'neill?q=o'neill&r=%27", "/o'neill?q=o'neill&r=%27"),
        ("/a|b[c]^?d[]=e f", "/a%7Cb%5Bc%5D%5E?d%5B%5D=e%20f"),
        ("/café/%7eann%5c?x=\\", "/caf%C3%A9/~ann%5C?x=%5C"),
    ],
)
def test_urls_are_spelt_as_the_first_release_stored_them(written, stored):
    site = "https://uni.example"
    assert canonical_url(written, site) == canonical_url(site + stored) == site + stored


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("/price$", "/price/price", "/price$list"),
        ("/old/*.pdf$", "/old/a.pdf.pdf", "/a.pdf/old/"),
        ("/x%2Ay", "/x*y", "/x-y"),
        ("/café?q=[", "/caf%C3%A9?q=%5B1", "/caf%C3%A9/q=%5B1"),
        ("*a" * 40 + "b", "/" + "a" * 40 + "b", "/" + "a" * 2000),
    ],
    ids=["dollar", "star", "escaped star", "escapes", "many stars"],
)
def test_in_a_pattern_only_a_star_and_a_last_dollar_are_special(pattern, matching, other):
    assert matches(pattern, f"https://uni.test{matching}")
    assert not matches(pattern, f"https://uni.test{other}")
