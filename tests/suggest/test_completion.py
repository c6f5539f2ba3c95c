from goalindex import Page
from tests.support.history import HOUR, url


def completed(log, prefix):
    log.recompute()
    return log.suggester.complete(prefix)


def test_trending_queries_come_first_then_the_most_used(log):
    log.daily("exam rules", "a", times=2)
    log.daily("exam dates", "b", times=20)
    log.add("exam cancelled", "c", times=12, ago=HOUR // 2)
    assert completed(log, "Ex") == ["exam cancelled", "exam dates", "exam rules"]


def test_accents_and_unspaced_scripts_complete(log):
    log.add("étudiant logement", "a", times=3)
    log.add("图书馆开放时间", "b", times=3)
    assert completed(log, "etu") == ["étudiant logement"]
    assert completed(log, "图") == ["图书馆开放时间"]


def test_a_long_prefix_is_matched_to_its_end(log):
    stem = "postgraduate research scholarship "
    log.add(stem + "deadline", "a", times=3)
    log.add(stem + "form", "a", times=3)
    assert completed(log, stem + "f") == [stem + "form"]


def test_a_typo_of_a_commoner_query_is_left_out_but_another_word_is_not(log):
    log.add("library hours", "a", times=30)
    log.add("library huors", "a", times=3)
    log.add("library tours", "b", times=3)
    assert completed(log, "lib") == ["library hours", "library tours"]


def test_completions_keep_the_scope_and_have_hits_in_it(site, index):
    index.add(
        [Page(url("law/a"), "Page", "fees waiver"), Page(url("art/b"), "Page", "fees refund")]
    )
    site.add("fees waiver", "law/a", times=3)
    site.add("fees refund", "art/b", times=3)
    assert completed(site, "site:uni.example/law fee") == ["fees waiver site:uni.example/law"]


def test_counts_from_elsewhere_seed_completions_that_have_hits_and_nothing_else(site, index):
    index.add([Page(url("a"), "Page", "parking permit fines")])
    with site.suggester.log.batch("counts") as batch:
        batch.add_seeds({"parking permit": 3, "parking fines": 2, "parking garage": 90})
    assert completed(site, "park") == ["parking permit"]
    assert site.suggested("parking") == []


def test_only_hot_queries_that_read_well_and_have_hits_are_shown_as_trending(site, index):
    index.add([Page(url("a"), "Page", "snow day sale_20270101")])
    site.daily("library", "a", times=50, days=range(41))
    for query in ("snow day", "sale_20270101", "nothing here"):
        site.add(query, "a", times=20, ago=60)
    site.recompute()
    assert len(site.suggester.hot()) == 3
    assert site.suggester.trending() == ["snow day"]


def test_a_space_ends_the_word(site, index):
    titles = ["Art history", "Articulation", "Artists in residence"]
    index.add([Page(url(str(number)), title, "art fees") for number, title in enumerate(titles)])
    site.add("art fees", "0", times=3)
    site.add("articulation", "1", times=3)
    assert len(completed(site, "art")) == 4
    assert completed(site, "art ") == ["art fees", "art history"]
