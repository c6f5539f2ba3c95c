"""The array read path against plain sets and exhaustive Whoosh, and against any text at all."""

import html
import re
import tempfile
from collections import Counter
from itertools import starmap
from unittest.mock import patch

import numpy as np
import pytest
import whoosh.index
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import analysis
from whoosh import query as whoosh_query
from whoosh.fields import ID, TEXT, Schema
from whoosh.scoring import BM25F

from goalindex import Index, Page, ranking, tokens
from goalindex.backend import Order
from goalindex.embedded.postings import best, locate
from goalindex.embedded.whoosh_store import document
from goalindex.opensearch import OpenSearchIndex
from goalindex.pages import FIELDS, Fields, tidy
from goalindex.query import exact_plan, single
from goalindex.settings import IndexSettings
from goaltext import InputError, parse

WORDS = ["ant", "bee", "cat", "dog", "elk", "图", "书", "馆"]
HOSTS = ["uni.example", "it.uni.example", "notuni.example"]
SITES = [*HOSTS, "uni.example/a", "uni.example/a/b"]

texts = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)
urls = st.builds(
    "https://{}/{}".format,
    st.sampled_from(HOSTS),
    st.sampled_from(["", "a", "a/1", "a/b/2", "a-b", "3"]),
)
lines = st.lists(texts, max_size=2).map(tuple)
pages = st.builds(Page, urls, texts, texts, lines, lines)
# A large first batch keeps later ones from being merged into it.
histories = st.tuples(
    st.lists(pages, min_size=12, max_size=30),
    st.lists(st.tuples(st.lists(pages, max_size=2), st.lists(urls, max_size=1)), max_size=3),
)
runs = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
queries = st.tuples(
    st.lists(st.lists(runs, min_size=1, max_size=2), min_size=1, max_size=3),
    st.lists(runs, max_size=1),
    st.lists(
        st.sampled_from([f"{sign}site:{site}" for sign in ("", "-") for site in SITES]), max_size=2
    ),
)


def play(index, history):
    """Put `index` through `history`, and give the pages that it should then hold."""
    expected = {}
    first, later = history
    for added, removed in [(first, []), *later]:
        index.add(added)
        index.remove(removed)
        expected.update((page.url, tidy(page)) for page in added)
        expected = {url: page for url, page in expected.items() if url not in removed}
    return expected


def written(groups, excluded, sites):
    required = [" OR ".join(f'"{run}"' for run in group) for group in groups]
    return parse(" ".join([*required, *(f'-"{run}"' for run in excluded), *sites]))


def holds(page, run):
    return any(
        f" {run} " in f" {text} " for text in (page.title, page.body, *page.headings, *page.anchors)
    )


@pytest.mark.parametrize("common", [1000, 40], ids=["rare words", "common words"])
@settings(max_examples=20)
@given(histories, st.lists(queries, min_size=10, max_size=10))
def test_matches_are_those_of_plain_sets(common, history, asked):
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.object(tokens, "LEAST_COMMON_COUNT", common),
    ):
        expected = play(index := Index(folder), history)
        assert {page.url: page for page in index.pages()} == expected
        for groups, excluded, sites in asked:
            query = written(groups, excluded, sites)
            allowed = {
                url
                for url, page in expected.items()
                if query.scope.covers(url) and not any(holds(page, run) for run in excluded)
            }
            matching = {
                url
                for url in allowed
                if all(any(holds(expected[url], run) for run in group) for group in groups)
            }
            found = index.search(query, per_page=100)
            hit_urls = {hit.url for hit in found.hits}
            assert found.total == len(hit_urls)
            assert (not matching and hit_urls <= allowed) if found.partial else hit_urls == matching
            assert index.has_hits(query) == bool(matching)
            assert {url for url in expected if index.has_hits(query, url)} == matching


@settings(max_examples=8)
@given(history=histories, asked=st.lists(queries, min_size=10, max_size=10))
def test_opensearch_finds_and_marks_what_the_embedded_index_does(opensearch, history, asked):
    def summary(found):
        quoted = {hit.url: hit.snippet for hit in found.hits}
        return found.total, found.partial, found.sites, quoted

    remote = OpenSearchIndex(opensearch.url, IndexSettings(index_name=opensearch.new_name()))
    with tempfile.TemporaryDirectory() as folder:
        play(embedded := Index(folder), history)
        play(remote, history)
        for query in starmap(written, asked):
            assert summary(remote.search(query, 1, 100)) == summary(embedded.search(query, 1, 100))


def written_by_whoosh(folder, schema, documents):
    with whoosh.index.create_in(folder, schema).writer() as writer:
        for values in documents:
            writer.add_document(**values)
    return whoosh.index.open_dir(folder)


def contents(index):
    """Every posting with its positions, and every document with its lengths."""
    with index.reader() as reader:
        documents = [
            (stored, [reader.doc_field_length(number, field) for field in FIELDS])
            for number, stored in reader.iter_docs()
        ]
        totals = [reader.field_length(field) for field in FIELDS]
        terms = [(term, info.doc_frequency(), info.weight()) for term, info in reader]
        return documents, totals, terms, [(*p[:4], p[4] or b"") for p in reader.iter_postings()]


class OneIdf(BM25F):
    """Whoosh's own BM25F, but for our IDF, which is the same in both fields."""

    def idf(self, searcher, fieldname, text):
        return ranking.idf(searcher.doc_frequency("text", text), searcher.doc_count_all())


@settings(max_examples=20)
@given(histories, st.lists(st.sampled_from(WORDS), min_size=1, max_size=3, unique=True))
def test_retrieval_scores_are_those_of_an_index_that_whoosh_built_by_itself(history, words):
    def weighted(page):
        texts = Fields.of(page)._asdict().items()
        weights = ranking.FIELD_WEIGHTS
        return " ".join(f"{word}^{weights[name]}" for name, text in texts for word in text.split())

    analyzer = analysis.SpaceSeparatedTokenizer() | analysis.DelimitedAttributeFilter()
    schema = Schema(url=ID(stored=True), title=TEXT(analyzer), text=TEXT(analyzer))
    terms = [whoosh_query.Term("text", word) for word in words]
    terms += [whoosh_query.Term("title", word, boost=ranking.TITLE_BOOST) for word in words]
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        pages = play(index := Index(ours), history).values()
        index.reindex()  # removed pages count toward the statistics until then
        documents = [{"url": p.url, "title": p.title, "text": weighted(p)} for p in pages]
        oracle, expected = written_by_whoosh(theirs, schema, documents), Counter()
        with oracle.searcher(weighting=OneIdf(ranking.B, ranking.K1)) as searcher:
            for term in terms:
                expected.update({h["url"]: h.score for h in searcher.search(term, limit=None)})
        retrieving = index._searcher()
        every_word = exact_plan(parse(" ".join(words)), retrieving)._replace(name=single("no name"))
        for least in (1, len(words)):
            found = retrieving.retrieve(every_word._replace(least=least), Order(100))
            urls = found.urls(np.arange(found.counts.total))
            assert list(found.scores) == sorted(found.scores, reverse=True)
            assert list(found.scores) == pytest.approx([expected[url] for url in urls], rel=1e-5)
        assert index.search(" OR ".join(words)).total == len(expected)


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(1, 50))
def test_long_lists_are_probed_and_cut_as_short_ones_are(size, other_size, count):
    rng = np.random.default_rng(size)
    pages, among = (np.unique(rng.integers(0, 4000, n, np.uint32)) for n in (size, other_size))
    present, places = locate(pages, among)
    assert among[places[present]].tolist() == sorted(set(pages.tolist()) & set(among.tolist()))
    scores = rng.integers(0, 20, size).astype(np.float32)
    assert best(scores, count).tolist() == sorted(range(size), key=lambda at: -scores[at])[:count]


AWKWARD = " |\n|. |<b>|&|\"|-| OR |site:|é|\u0301|İ|ﷺ|½|™|ｶﾞ|'s|\x01|\x1f|\ud800|c++|ที่|ำ|า|\u3099|ﾞ"
pieces = st.sampled_from([*WORDS, *AWKWARD.split("|"), "x" * 300, "!" * 300, "😀" * 80])
any_text = st.lists(pieces | st.text(max_size=5), max_size=30).map("".join)


@settings(max_examples=60)
@given(st.lists(any_text, min_size=1, max_size=4), st.lists(any_text, min_size=5, max_size=5))
def test_any_text_gives_bounded_snippets_that_only_quote_the_page(bodies, typed):
    with tempfile.TemporaryDirectory() as folder:
        index = Index(folder)
        index.add(Page(f"https://a.example/{n}", body[:40], body) for n, body in enumerate(bodies))
        for text in [*typed, *bodies, *(body[len(body) // 2 :] for body in bodies)]:
            try:
                query = parse(text[:120])
            except InputError:  # too long, once normalised
                continue
            index.correct(query)
            for phrase in [*index.completions(query, 5), *dict(index.phrases(query, 5))]:
                assert index.has_hits(parse(phrase))
            for hit in index.search(query).hits:
                assert re.fullmatch("[^<>]*(<mark>[^<>]+</mark>[^<>]*)*", hit.snippet)
                quoted = html.unescape(re.sub("</?mark>", "", hit.snippet)).strip("… ")
                assert quoted in index.get(hit.url).body.replace("\n", " ")
                assert len(quoted) < 400


@settings(max_examples=25)
@given(st.lists(pages | st.builds(Page, urls, any_text, any_text), min_size=1, max_size=8))
def test_our_segments_are_what_whooshs_writer_makes_of_the_same_pages(batch):
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        (index := Index(ours)).add(batch)
        written = whoosh.index.open_dir(ours)
        oracle = written_by_whoosh(theirs, written.schema, map(document, index.pages()))
        assert contents(written) == contents(oracle)
