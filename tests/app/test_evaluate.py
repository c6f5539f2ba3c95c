import json
from contextlib import closing

import pytest

from goalindex import Index, Page
from tests.crawl.website import Website, page, redirect
from tests.support.commands import run

JUDGED = [
    {"query": "parking", "paths": ["parking.html"]},
    {"query": "parkign", "paths": ["gone.html", "map.html"]},
    {"query": "zebra", "paths": ["map.html"]},
]


@pytest.fixture
def folder(tmp_path):
    pages = {"parking": ("Parking", "Parking permits"), "map": ("Map", "A map with parking")}
    Index(tmp_path / "index").add(
        Page(f"https://uni.example/docs/{name}.html", *texts) for name, texts in pages.items()
    )
    (tmp_path / "judged.jsonl").write_text("\n".join(map(json.dumps, JUDGED)))
    return tmp_path


@pytest.mark.parametrize("options", [[], ["--base-url", "https://uni.example/docs"]])
def test_judged_queries_are_scored_as_the_results_page_ranks_them(folder, options):
    result = json.loads(run(folder, "evaluate", folder / "judged.jsonl", "--json", *options))
    assert [query["rank"] for query in result["queries"]] == [1, 2, None]
    assert (result["MRR@10"], result["Success@1"], result["Success@3"]) == (0.5, 1 / 3, 2 / 3)


def test_the_worst_queries_are_listed_first(folder):
    output = run(folder, "evaluate", folder / "judged.jsonl")
    assert output.index("0.500") < output.index("zebra") < output.index("parkign")


def test_a_wrong_base_url_or_a_bad_line_is_named(folder):
    file = folder / "judged.jsonl"
    assert "--base-url" in run(
        folder, "evaluate", file, "--base-url=https://b.example", exit_code=1
    )
    file.write_text(file.read_text() + '\n{"query": "fees"}')
    assert "line 4" in run(folder, "evaluate", file, exit_code=1)


def test_a_malformed_url_counts_as_a_page_that_is_not_in_the_index(folder):
    file = folder / "judged.jsonl"
    file.write_text('{"query": "parking", "paths": ["http://[campus", "parking.html"]}')
    assert json.loads(run(folder, "evaluate", file, "--json"))["MRR@10"] == 1


def test_a_right_page_may_be_named_by_a_url_that_redirects_to_it(tmp_path):
    with closing(Website()) as site:
        site.paths = {"/": page("Home", "/old"), "/old": redirect("/new"), "/new": page("Fees")}
        run(tmp_path, "crawl", site.url, crawl_delay_seconds=0.001)
    file = tmp_path / "judged.csv"
    file.write_text("query,path\nfees,old\n")
    assert json.loads(run(tmp_path, "evaluate", file, "--json"))["MRR@10"] == 1
