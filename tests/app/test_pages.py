import pytest

from goalindex import Page, Section
from goalsuggest.log import Origin
from goaltext import InputError
from tests.support.campus import HOURS, LAW_FEES, Campus
from tests.support.html import attributes, links, texts


def test_results_show_titles_addresses_and_highlighted_snippets(untaught):
    page = untaught.search("borrow")
    assert texts(page, "h1") == ["1 result for “borrow”"]
    assert texts(page, ".hits h2") == ["Loans"]
    assert texts(page, ".hits cite") == ["library.uni.example/loans"]
    assert texts(page, ".hits mark") == ["Borrow"]


@pytest.mark.parametrize(
    ("asked", "shown", "hits"),
    [("4", "4", 5), ("0", "1", 10), ("x", "1", 10), ("-3", "1", 10), ("9" * 30, "4", 5)],
)
def test_any_page_number_gives_the_true_total_and_a_page_that_exists(untaught, asked, shown, hits):
    page = untaught.search("campus", page=asked)
    assert texts(page, "h1")[0].startswith("35 results")
    assert texts(page, "[aria-current]") == [shown]
    assert len(links(page, ".hits a")) == hits


def test_next_leads_through_every_hit_once(untaught):
    page, titles = untaught.search("campus site:news.uni.example"), []
    while onward := links(page, "[rel=next]"):
        titles += texts(page, ".hits h2")
        page = untaught.get(onward[0])
    assert sorted(titles + texts(page, ".hits h2")) == sorted(f"Story {n}" for n in range(35))


@pytest.mark.parametrize("typed", ["word " * 500, "x" * 5000])
def test_an_overlong_query_is_refused_with_the_limit(untaught, typed):
    for path in ("/search", "/api/search", "/api/complete"):
        response = untaught.get(path, q=typed)
        assert response.status_code == 400
        assert "64" in response.text
        assert "1,000" in response.text


def test_a_refused_search_stays_in_the_box(untaught):
    page = untaught.search("word " * 99, site="law.uni.example", lang="de")
    assert attributes(page, "form input", "value") == ["word " * 99, "law.uni.example", "de"]


def test_a_site_link_narrows_the_search_and_its_chip_widens_it_again(untaught):
    page = untaught.search("library")
    assert texts(page, ".sites a") == ["library.uni.example 2", "law.uni.example 1"]
    narrowed = untaught.get(links(page, ".sites a")[1])
    assert texts(narrowed, ".chip") == ["site:law.uni.example"]
    assert texts(narrowed, ".hits h2") == ["Reading room"]
    assert len(links(untaught.get(links(narrowed, ".chip")[0]), ".hits a")) == 3


@pytest.mark.parametrize(
    ("scope", "counts"),
    [
        ("", ["8", "4", "2", "2", "2"]),
        ("site:uni.example/a", ["2", "1", "1"]),
        ("site:uni.example/a site:other.example -site:a.law.uni.example", ["3", "2", "1", "1"]),
    ],
)
def test_a_sites_count_is_what_its_link_finds(tmp_path, scope, counts):
    hosts = [
        "uni.example",
        "uni.example:81",
        "law.uni.example",
        "a.law.uni.example",
        "other.example",
    ]
    pages = [Page(f"https://{host}/{folder}/", "Fees") for host in hosts for folder in "ab"]
    campus = Campus(tmp_path, pages)
    page = campus.search(f"fees {scope}")
    found = [str(len(links(campus.get(link), ".hits a"))) for link in links(page, ".sites a")]
    assert texts(page, ".sites span + span") == found == counts


def test_sections_are_listed_without_their_host_unescaped_or_by_title(tmp_path):
    site = "https://a.very.long.name.uni.example"
    pages = [Page(f"{site}/{folder}/1", "Fees") for folder in ("café", "law", "art")]
    campus = Campus(tmp_path, pages, site_titles={f"{site}/law/": "Law School"})
    page = campus.search("fees")
    assert sorted(texts(page, ".sites a")) == ["/art 1", "/café 1", "Law School 1"]
    chips = sorted(texts(campus.get(link), ".chip")[0] for link in links(page, ".sites a"))
    assert chips == ["Law School", f"site:{site[8:]}/art", f"site:{site[8:]}/café"]
    campus.teach("fees", f"{site}/caf%25C3%25A9/1")
    assert texts(campus.search("fees"), ".goalsuggest-destination")
    assert "%" not in texts(campus.search("fees"), "main")[0]


def test_each_chip_removes_only_its_own_part_of_the_scope(untaught):
    page = untaught.search("fees site:uni.example -site:law.uni.example")
    left = [texts(untaught.get(link), ".chip") for link in links(page, ".chip")]
    assert left == [["-site:law.uni.example"], ["site:uni.example"]]


def test_the_box_keeps_the_next_query_in_the_site_unless_another_is_typed(untaught):
    page = untaught.search("fees", site="law.uni.example")
    assert attributes(page, "form input", "value") == ["fees", "law.uni.example"]
    typed = untaught.search("fees site:www.uni.example", site="law.uni.example")
    assert texts(typed, ".hits h2") == ["Financial Aid Office"]


def test_partial_matches_are_announced(untaught):
    page = untaught.search("sculpture upstairs")
    assert texts(page, ".notice")
    assert not texts(untaught.search("sculpture"), ".notice")
    assert sorted(texts(page, ".hits h2")) == ["Art", "Reading room"]


def test_a_page_without_results_points_beyond_the_scope_only_if_that_helps(untaught):
    page = untaught.search("sculpture site:law.uni.example")
    assert texts(untaught.get(links(page, ".help a")[0]), ".hits h2") == ["Art"]
    assert not links(untaught.search("zzqa site:law.uni.example"), ".help a")


def test_a_page_without_results_offers_popular_searches_and_the_sites(campus):
    for query in ("zzqa", "zzqa site:law.uni.example"):
        page = campus.search(query)
        assert texts(page, ".browse a")[:2] == ["news.uni.example 35", "www.uni.example 5"]
        assert len(links(campus.get(links(page, ".browse a")[1]), ".hits a")) == 5
    campus.teach("library hours", HOURS)
    assert texts(campus.search("zzqa"), ".popular a") == ["library hours"]
    campus.suggester.rules.block("library hours")
    assert not texts(campus.search("zzqa"), ".popular a")


def test_a_typo_is_corrected_logged_as_typed_and_can_be_insisted_on(campus):
    page = campus.search("librery")
    assert texts(page, ".correction strong") == ["library"]
    assert texts(page, ".hits h2") == texts(campus.search("library", who=2), ".hits h2") != []
    as_typed = campus.get(links(page, ".correction a")[0])
    assert (texts(as_typed, ".hits h2"), texts(as_typed, ".correction a")) == ([], ["library"])
    campus.get(links(as_typed, ".correction a")[0])
    searches = {(search.query, search.origin): search for search in campus.searches()}
    assert searches["library", Origin.CORRECTION].parent == searches["librery", Origin.TYPED].id


def test_the_page_says_what_it_left_out(untaught):
    assert "law" in texts(untaught.search("fees -law"), ".notice")[0]


def test_a_hit_leads_to_its_section_and_the_click_counts_for_the_page(tmp_path):
    url, sections = "https://uni.example/guide", (Section("Visas", "visas", 1),)
    campus = Campus(
        tmp_path, pages=[Page(url, "Guide", "Hello\nVisas\nApply early", sections=sections)]
    )
    page = campus.search("apply")
    assert texts(page, ".hits .section") == ["› Visas"]
    assert campus.get(links(page, ".hits h2 a")[0]).location == f"{url}#visas"
    assert [click.url for _, clicks in campus.events() for click in clicks] == [url]
    (result,) = campus.get("/api/search", q="apply").json["results"]
    assert (result["url"], result["section"]) == (url, {"heading": "Visas", "url": f"{url}#visas"})


def test_a_block_clears_every_surface_from_the_next_request(campus):
    campus.teach("exam  leak", "https://www.uni.example/exams")

    def surfaces():
        return [
            "exam leak" in texts(campus.search("exam"), ".goalsuggest a"),
            "exam leak" in campus.get("/api/search", q="exam").get_data(as_text=True).split('"'),
            "exam leak" in campus.get("/api/complete", q="exa").json["completions"],
            "exam leak" in texts(campus.search("exam leek"), ".correction strong"),
        ]

    assert all(surfaces())
    campus.suggester.rules.block("Exam Leak")
    assert not any(surfaces())


def test_a_navigational_query_shows_its_destination_until_the_page_is_gone(campus):
    campus.teach("fees", LAW_FEES)
    [link] = links(campus.search("fees"), ".goalsuggest-destination a")
    assert campus.get(link).location == LAW_FEES
    campus.installation.index.remove([LAW_FEES])
    assert "law.uni.example" not in campus.search("fees").text


def test_suggestions_say_what_they_are(campus):
    campus.teach("library hours", HOURS)
    page = campus.search("library")
    assert "Related" in texts(page, ".goalsuggest-label")
    assert "library hours" in texts(page, ".goalsuggest .related a")


def test_an_empty_query_leads_home(untaught):
    assert untaught.search("  ").location == "/"


def test_an_empty_index_says_how_to_fill_it(tmp_path):
    campus = Campus(tmp_path, pages=[])
    assert "goalsearch crawl" in campus.get("/").text
    assert texts(campus.search("library"), "h1") == ["No results for “library”"]


def test_name_logo_and_colour_are_settings(tmp_path):
    (tmp_path / "crest.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg'/>")
    campus = Campus(tmp_path, site_name="Uni & Co", logo="crest.svg", accent_colour="#8a1538")
    page = campus.get("/")
    assert texts(page, "title") == texts(page, ".brand") == ["Uni & Co"]
    assert campus.get(attributes(page, ".brand img", "src")[0]).mimetype == "image/svg+xml"
    assert "#8a1538" in campus.get(links(page, "[rel=stylesheet]")[-1]).text


def test_a_missing_logo_is_named_at_the_start(tmp_path):
    with pytest.raises(InputError, match=r"logo: there is no file .*crest\.png"):
        Campus(tmp_path, logo="crest.png")


def test_a_template_in_the_data_folder_takes_the_place_of_ours(tmp_path):
    own = tmp_path / "templates" / "goalsearch" / "brand.html"
    own.parent.mkdir(parents=True)
    own.write_text("<b id='ours'>Our own</b>")
    assert texts(Campus(tmp_path).search("library"), "#ours") == ["Our own"]


def test_a_layouts_own_footer_is_on_every_page(tmp_path):
    own = tmp_path / "templates" / "goalsearch" / "layout.html"
    own.parent.mkdir(parents=True)
    own.write_text("{% block body %}{% endblock %}{% block footer %}<b>Ours</b>{% endblock %}")
    campus = Campus(tmp_path)
    assert all(texts(campus.get(url), "b") == ["Ours"] for url in ("/", "/search?q=art", "/x"))


def test_the_operators_static_files_are_served_and_the_rest_of_the_folder_is_not(campus, tmp_path):
    (tmp_path / "static").mkdir()
    (tmp_path / "static" / "extra.css").write_text("h1 {}")
    own = campus.get("/own/extra.css")
    assert (own.text, own.cache_control.no_cache) == ("h1 {}", True)
    for url in ("/own/../goalsearch.toml", "/own/%2e%2e/goalsearch.toml", "/own/goalsearch.toml"):
        assert campus.get(url).status_code == 404


def test_behind_a_proxy_links_take_its_scheme_host_and_path(untaught):
    proxy = {"X-Forwarded-Proto": "https", "Host": "uni.example", "X-Forwarded-Prefix": "/find"}
    page = untaught.get("/search", headers=proxy, q="library")
    assert all(link.startswith(("/find/", "#")) for link in links(page, "[href]"))
    answer = untaught.get("/api/search", headers=proxy, q="library").json
    assert answer["results"][0]["click_url"].startswith("https://uni.example/find/click?")


def test_a_prefix_that_no_trusted_proxy_vouches_for_is_explained(tmp_path):
    campus = Campus(tmp_path, trusted_proxies=0)
    assert "trusted_proxies" not in campus.app.test_client().get("/").text
    page = campus.app.test_client().get("/", headers={"X-Forwarded-Prefix": "/find"})
    assert "trusted_proxies" in texts(page, "[role=alert]")[0]
    assert any("X-Forwarded-Prefix" in text for text in campus.get("/healthz").json["warnings"])


def test_a_page_without_a_title_shows_its_address(tmp_path):
    campus = Campus(tmp_path, pages=[Page("https://uni.example/caf%C3%A9", "", "coffee")])
    assert texts(campus.search("coffee"), ".hits h2") == ["uni.example/café"]
