import csv
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalsuggest.imports import export_log
from goalsuggest.log import Origin
from goaltext import InputError, parse
from tests.imports.conftest import Logbook
from tests.imports.test_access_logs import SITE, VISIT
from tests.imports.test_insights_and_counts import CLICK, QUERY, TEMPLATE, bulk
from tests.imports.test_tables import FEES, LOG

TYPED = ["=1+1", "-fees +aid", "'=quoted", "a;@sum(1)", '"c++", 图书馆', "site:uni.example", "null"]
TYPED += ["fees -site:law.uni.example", "call +1 212 555 0100"]


def fill(book):
    book.take(LOG)
    book.take("query,count\n=seed,7\n")
    parent = None
    for visitor, typed in enumerate(TYPED):
        parent = book.log.record_search(
            2**63 - 1 - visitor,
            parse(typed),
            origin=Origin(visitor % 4),
            hits=visitor,
            intent="hot",
            strategy="paper",
            experiment=3,
            shown=[(typed, "related"), ("x;=1", "pinned")],
            parent=parent,
        )
        book.clock.now += 7
        book.log.record_click(parent, f"{FEES};=1+{visitor}", position=visitor)
    for of_a_host in ("/faq#fees", "café?id=1", f"{FEES}#due"):
        book.log.record_click(parent, of_a_host)


@pytest.mark.parametrize("name", ["export.csv", "export.csv.gz"])
def test_a_round_trip_changes_nothing_and_a_second_import_adds_nothing(any_book, tmp_path, name):
    fill(any_book)
    assert export_log(any_book.log, tmp_path / name) == 2 + len(TYPED)
    exported, elsewhere = (tmp_path / name).read_bytes(), Logbook(tmp_path / "elsewhere")
    assert elsewhere.take(exported).skipped == {}
    assert list(elsewhere.log.events()) == list(any_book.log.events())
    assert elsewhere.log.seeds() == {"=seed": 7}
    for book, content in [(elsewhere, exported), (any_book, exported), (elsewhere, LOG)]:
        again = book.take(content)
        assert (again.searches, again.clicks, again.seeds) == (0, 0, 0)


@pytest.mark.parametrize("separator", ",;")
def test_an_export_holds_no_formula_no_long_number_and_no_key(book, tmp_path, separator):
    fill(book)
    export_log(book.log, path := tmp_path / "export.csv")
    text = path.read_text()
    cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert not [cell for cell in cells if cell.isdigit() and len(cell) > 15]
    assert text.startswith("time,visitor,query,url,")
    assert book.keys.signing.hex() not in text


def test_an_export_from_a_later_release_is_refused(book, tmp_path):
    book.take(LOG)
    export_log(book.log, path := tmp_path / "export.csv")
    with pytest.raises(InputError, match="format 2"):
        book.take(path.read_text().replace("true,1", "true,2"))


def test_an_export_replaces_an_earlier_export_and_no_other_file(book, tmp_path):
    export_log(book.log, path := tmp_path / "export.csv")
    assert book.take(path.read_bytes()).taken == 0
    book.take(LOG)
    assert export_log(book.log, path) == 2
    with pytest.raises(InputError, match="not an earlier export"):
        export_log(book.log, tmp_path / "input")
    assert (tmp_path / "input").read_text() == LOG


def test_an_export_to_a_link_goes_where_the_link_points(book, tmp_path):
    book.take(LOG)
    (link := tmp_path / "latest.csv").symlink_to(target := tmp_path / "export.csv")
    target.touch()
    export_log(book.log, link)
    assert link.is_symlink()
    assert FEES in target.read_text()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    fill(book := Logbook(tmp_path_factory.mktemp("samples")))
    export_log(book.log, path := book.folder / "export.csv")
    dated = LOG.replace("2026-04-13T", "13 Apr 2026 ")
    return [
        LOG,
        dated,
        "".join(VISIT),
        bulk(QUERY, CLICK),
        "query,count\nfees,5\n",
        path.read_text(),
    ]


noise = st.text(max_size=6) | st.text('",;\t\n[]{}\0\\/:%.-+9e', max_size=25) | st.just("9" * 5000)


@given(
    st.integers(0, 5),
    st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 9), noise), max_size=4),
)
def test_no_damaged_file_crashes_an_import(book, samples, which, changes):
    content = samples[which]
    for at, length, text in changes:
        at %= len(content)
        content = content[:at] + text + content[at + length :]
    before = len(book.story())
    added = 0
    with suppress(InputError):
        added = book.take(content, site=SITE, url_template=TEMPLATE).searches
    assert len(book.story()) == before + added
