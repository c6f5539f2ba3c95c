import pytest
from hypothesis import given
from hypothesis import strategies as st

from goaltext import InputError, Site, canonical_url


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
