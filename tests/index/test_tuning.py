"""Facets, dates, the searcher's language, synonyms and boosts, on both kinds of index."""

from datetime import date, timedelta

from goalindex import Filters, Index, Tuning
from goalindex.search import MAX_FACET_VALUES
from tests.index.sample import marked, names, page

TODAY = date(2026, 4, 30)


def test_facets_are_counted_over_all_segments(tmp_path):
    index, sizes = Index(tmp_path), {"a" * 150: 100, "b" * 150: 10, "c" * 150: 1}
    for label, size in sizes.items():  # too unequal to be merged
        index.add(page(f"{label[0]}{n}", "fees", labels=(("for", label),)) for n in range(size))
    assert len(list(tmp_path.glob("*.seg"))) == len(sizes)
    assert index.search("fees", facets=True).facets == {"label:for": sizes}


def test_a_facet_lists_its_commonest_values_and_filters_by_any(index):
    index.add(page(n, "fees", labels=(("tag", f"{n:03}"), ("tag", "z"))) for n in range(300))
    commonest = {"z": 300} | {f"{n:03}": 1 for n in range(MAX_FACET_VALUES - 1)}
    assert index.search("fees", facets=True).facets == {"label:tag": commonest}
    assert names(index.search("fees", filters=Filters(labels=(("tag", "299"),)))) == ["299"]


def test_each_facets_count_is_what_its_filter_finds(index):
    index.add(
        page(
            n,
            "fees" if n % 7 else "other",
            language=["de", "en", ""][n % 3],
            type=["pdf", "html"][n % 2],
            date=TODAY - timedelta(n * 7) if n % 5 else None,
            labels=(("for", "staff"), ("for", "a=b"))[: n % 4],
        )
        for n in range(70)
    )
    index.remove(["https://uni.example/1"])
    facets = index.search("fees", facets=True, today=TODAY).facets
    filters = {
        "lang": lambda value: Filters(language=value),
        "type": lambda value: Filters(type=value),
        "since": lambda value: Filters(since=date.fromisoformat(value)),
        "label:for": lambda value: Filters(labels=(("for", value),)),
    }
    assert {name: len(counts) for name, counts in facets.items()} == dict.fromkeys(filters, 2)
    for name, counts in facets.items():
        assert counts == {v: index.search("fees", filters=filters[name](v)).total for v in counts}
    assert index.search("fees").facets == {}


def test_sorting_by_date_gives_each_hit_once_with_the_undated_last(index):
    index.add(
        page(n, "fees " * (n % 9 + 1), date=TODAY - timedelta(n), type="pdf") for n in range(55)
    )
    index.add([page("undated", "fees", "Fees")])
    hits = [hit for n in range(1, 7) for hit in index.search("fees", n, sort="date").hits]
    assert [hit.date for hit in hits] == [*(TODAY - timedelta(n) for n in range(55)), None]
    assert (hits[0].type, marked(hits[-1])) == ("pdf", ["fees"])


def test_the_searchers_own_language_comes_first(index):
    index.add(page(n, "Eduroam eduroam", language="en") for n in range(60))
    index.add([page("de", "Zugang zu eduroam im Haus", language="de")])
    assert names(index.search("eduroam", language="de"))[0] == "de"
    assert "de" not in names(index.search("eduroam", language="en"))
    assert index.search("eduroam", language="fr").hits == index.search("eduroam").hits


def test_a_demoted_pattern_stops_drowning_the_current_page(index):
    index.add(
        page(f"old/{n}?v=[1]", "Install it. Install now.", "Install notes") for n in range(60)
    )
    index.add([page("current", "First download it, and then install it.")])
    assert "current" not in names(index.search("install"))
    for boost in (("/old/*?v=[", -6), ("/current$", 6)):
        found = index.search("install", tuning=Tuning(boosts=[boost]))
        assert (names(found)[0], found.total) == ("current", 61)


def test_synonyms_are_one_way_and_may_be_phrases(index):
    index.add([page("hr", "HR office"), page("long", "Human resources office")])
    index.add([page("van", "Vehicle permits"), *(page(n, "cat") for n in range(120))])
    tuning = Tuning([("human resources", "hr"), ("car", "vehicle")])

    def search(text):
        return index.search(text, tuning=tuning)

    assert names(search("human resources office")) == ["long", "hr"]
    assert names(search("hr")) == ["hr"]
    assert (marked((found := search("cars")).hits[0]), found.correction) == (["Vehicle"], None)
