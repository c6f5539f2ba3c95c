"""Any query, with any options, on pages that exercise every kind of matching."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goalindex import Filters, Index, Section, Tuning
from goaltext import InputError, parse
from tests.index.sample import page

WORDS = "git commit Wi-Fi pg_dump -b --force __init__ ->> camelCase Straßengebühren the how do"
WORDS += " 图书馆 圖 İ ۱۴ o’neill c++ os.path"
NOISE = [
    "comit",
    "pg_du",
    "wifi",
    "gebühren",
    "-",
    "--",
    "_",
    '"',
    "OR",
    "-am",
    "site:",
    "\ud800",
    "'",
]
TUNING = Tuning([("git commit", "pg_dump"), ("the", "图书"), ("", "-")], [("*1*", -3), ("[", 1)])

pieces = st.sampled_from(WORDS.split() + NOISE) | st.text(max_size=3)
queries = st.lists(st.tuples(pieces, st.sampled_from([" ", " ", " ", "", "-"])), max_size=7).map(
    lambda parts: "".join(text + gap for text, gap in parts)
)
options = st.fixed_dictionaries(
    {},
    optional={
        "exact": st.booleans(),
        "unfinished": st.booleans(),
        "sort": st.just("date"),
        "language": st.just("de"),
        "tuning": st.just(TUNING),
        "filters": st.just(Filters(language="fr")),
        "boosts": st.just({"https://uni.example/44": 9, "https://uni.example/0": -9}),
    },
)


@pytest.fixture(scope="module", params=["english", "german"])
def index(request, tmp_path_factory):
    index, words = Index(tmp_path_factory.mktemp("index"), request.param), WORDS.split()
    for numbers in (range(45), range(40, 48)):
        index.add(
            page(
                n,
                "\n".join(" ".join(words[(n * line) % 7 :: n % 5 + 1]) for line in range(n % 4)),
                words[n % len(words)],
                sections=(Section("Part", "part", 1),),
                language=["de", "fr", ""][n % 3],
                date=date(2026, 1, n % 9 + 1),
            )
            for n in numbers
        )
    return index


@settings(max_examples=250)
@given(typed=queries, options=options)
def test_paging_gives_each_counted_hit_once(index, typed, options):
    try:
        query = parse(typed)
    except InputError:
        return
    first = index.search(query, 1, 20, facets=True, explain=True, **options)
    later = (index.search(query, n, 20, **options) for n in range(2, first.last_page + 1))
    urls = [hit.url for found in (first, *later) for hit in found.hits]
    assert len(urls) == len(set(urls)) == first.total >= first.full_matches
    assert all(map(query.scope.covers, urls))
    if first.correction:
        assert index.search(first.correction, **options).total
