import bz2
import gzip
import json
import lzma
import zipfile
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalindex.pages import Page, Section
from goalindex.sources import read_page, read_pages, size_of
from goalstore.tables import as_cell, from_cell
from goaltext import InputError
from tests.sources.office import word, workbook
from tests.sources.pdfs import pdf

BASE = "https://uni.example/"
PAGES = [
    Page(f"{BASE}fees", "Fees", "Due soon", type="html"),
    Page(f"{BASE}café".replace("é", "%C3%A9"), "Café", "a, b", type="html"),
]
CSV = f'url,title,body\n{BASE}fees,Fees,Due soon\n{BASE}café,Café,"a, b"\n'
OBJECTS = [{"url": page.url, "title": page.title, "body": page.body} for page in PAGES]
ROWS = [list(OBJECTS[0]), *(list(item.values()) for item in OBJECTS)]


@pytest.fixture
def save(tmp_path):
    def save(content, name="pages.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "Our pages\nExported: 2026-04-03, by hand\n\n" + CSV + "\n,,\n  \n",
        f"sep=;\n URL ;Page Title;CONTENT;\n{BASE}fees;Fees;Due soon;\n{BASE}café;Café;a, b;",
        f"body\tid\ttitle\tlink\nDue soon\t1\tFees\t{BASE}fees\na, b\t2\tCafé\t{BASE}café\n",
        f'url, title, body\n{BASE}fees, Fees, Due soon\n{BASE}café, "Café" , "a, b" \n',
        CSV.replace("soon\n", "soon\nurl,title,body\n"),
        "\n\n".join(map(json.dumps, OBJECTS)),
        "\n".join(json.dumps({"_id": 1, "_source": item}) for item in OBJECTS),
        json.dumps(OBJECTS, indent=2),
        "".join(json.dumps(item | {"headings": float("nan")}) + ",\n" for item in OBJECTS),
        gzip.compress(CSV.encode()),
        bz2.compress(CSV.encode()),
        lzma.compress(CSV.encode()),
        CSV.encode("utf-16"),
        gzip.compress(f"\ufeff{CSV}".encode("utf-16-be")),
        workbook(Notes=[["Our pages"]], Empty=[], Pages=[["Of April\n2026"], [], *ROWS]),
        workbook(Fees=ROWS[:2], Old_=ROWS, Cafe=ROWS[::2]),
    ],
    ids=lambda _: "",
)
def test_a_table_reads_the_same_however_it_was_saved(save, content):
    assert list(read_pages(save(content))) == PAGES


def test_a_zip_gives_the_tables_that_have_the_columns(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "pages.zip", "w") as archive:
        archive.writestr("export/README", "Our pages")
        archive.writestr("__MACOSX/._pages.csv", b"\xff")
        archive.writestr("export/pages.csv", CSV)
    assert list(read_pages(path)) == PAGES


@pytest.mark.parametrize("base", [None, BASE])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pages.txt", "\r\n".join(map("\t".join, ROWS)).encode("utf-16")),
        ("pages.xlsx", workbook(Pages=ROWS)),
    ],
    ids=["text", "workbook"],
)
def test_a_text_file_or_a_workbook_with_a_url_column_is_a_table(save, name, content, base):
    assert list(read_pages(save(content, name), base)) == PAGES


def test_any_other_workbook_is_a_document(save):
    path = save(workbook(Staff=[["Name", "Address"], ["Ann", 12]]), "staff.xlsx")
    [page] = read_pages(path, BASE)
    assert (page.url, page.title, page.type) == (f"{BASE}staff.xlsx", "staff", "xlsx")
    assert page.body == "Staff\nName Address\nAnn 12"


def test_a_table_gives_type_date_and_labels(save):
    table = (
        "url,title,Type,Last modified,Label: Product\n"
        '/a.PDF,A,,3 April 2026,"Mail\nChat"\n/b,B,application/pdf,03/04/2026,\n'
    )
    warnings = []
    a, b = read_pages(save(table), BASE, url_labels=["kind=Form *.PDF$"], skipped=warnings.append)
    assert (a.type, a.date, b.type, b.date) == ("pdf", date(2026, 4, 3), "pdf", None)
    assert (a.labels, b.labels) == (
        (("kind", "Form"), ("product", "Mail"), ("product", "Chat")),
        (),
    )
    assert "line 4" in warnings[0]


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (spelling, "de")
        for spelling in ("DE", "de_CH", "ger", "deu-DE", "German", "Swiss High German")
    ]
    + [("Japanese", "ja"), ("yue", "yue"), ("crk", "crk"), ("und", ""), ("ZXX", ""), ("", "")],
)
def test_a_language_has_one_code_however_it_is_written(save, written, code):
    warnings = []
    [page] = read_pages(save(f"url,title,lang\n/a,A,{written}\n"), BASE, skipped=warnings.append)
    assert (page.language, warnings) == (code, [])


def test_each_column_with_unclear_cells_is_warned_of_once(save):
    table, warnings = "url,title,lang,date\n/a,A,Deutsch,\n/b,B,Français,soon\n/c,C,fr,?\n", []
    pages = read_pages(save(table), BASE, skipped=warnings.append)
    assert [page.language for page in pages] == ["", "", "fr"]
    language, day = warnings
    assert "line 2: 'Deutsch' is not a language" in language
    assert "line 3: 'soon' is not a clear date" in day


def test_a_json_object_is_read_as_a_row_is():
    record = {"URL": f"{BASE}a", "html": "<h1>A</h1>", "labels": {"version": [3, 4]}, "lang": "de"}
    page = read_page(record, ["site=Main uni.example"])
    assert (page.title, page.language, page.type) == ("A", "de", "html")
    assert page.labels == (("site", "Main"), ("version", "3"), ("version", "4"))


@pytest.mark.parametrize(
    "record", [{}, {"url": BASE}, {"url": 5, "title": "A"}, OBJECTS[0] | {"date": "soon"}]
)
def test_a_faulty_json_object_is_refused(record):
    with pytest.raises(InputError):
        read_page(record, [])


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_table_is_read_as_a_stream(save, suffix):
    lines = {"csv": ("url,body\n", f"{BASE},Text\n"), "jsonl": ("", f"{json.dumps(OBJECTS[0])}\n")}
    header, row = lines[suffix]
    path, read = save(header + row * 50_000, f"pages.{suffix}"), []
    next(read_pages(path, progress=read.append))
    assert sum(read) < size_of(path) / 10


def test_a_long_cell_of_several_lines_is_kept_whole(save):
    body = "word\n" * 100_000 + "end"
    [page] = read_pages(save(f'url,title,body\n{BASE},Home,"{body}"\n'))
    assert page.body == body


def test_another_encoding_is_asked_for_and_then_read(save):
    path = save(CSV.encode("cp1252"))
    with pytest.raises(InputError, match="--encoding cp1252"):
        list(read_pages(path))
    assert list(read_pages(path, encoding="cp1252")) == PAGES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("title,body\nFees,Due", "no column for url"),
        (CSV + f'{BASE}a,A,"one\ntwo"\n,B,b', "line 6: it has no url"),
        (CSV + "javascript:alert(1),A,a", "line 4: .* not a full http"),
        (CSV + "/fees,A,a", "line 4: .* --base-url"),
        (CSV + f"{BASE}a,A,one, two", "line 4: it has more cells"),
        (CSV + f'{BASE}a,A,"cut off', "line 4: a quotation mark"),
        (json.dumps(OBJECTS[0]) + '\n{"url": ', "line 2: it is not one whole JSON"),
        (json.dumps([OBJECTS[0], {"title": "x"}], indent=1), "line 7: it has no url"),
        (gzip.compress(CSV.encode())[:-12], "cannot be read"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "gzip",
)
def test_a_faulty_table_is_refused_with_its_line_and_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        list(read_pages(save(content)))


def test_paths_in_a_table_are_completed_by_the_base_url(save):
    [page] = read_pages(save("url,html\n/fees,<h1>Fees</h1><p>Due"), BASE)
    assert page == Page(f"{BASE}fees", "Fees", "Fees\nDue", ("Fees",), type="html")


def test_a_note_below_a_table_is_not_taken_for_a_path(save):
    with pytest.raises(InputError, match="line 4: 'Exported today' is not a full http"):
        list(read_pages(save(CSV + "Exported today"), BASE))


def test_a_folder_gives_a_page_for_each_document(save, tmp_path):
    save("<title>Home</title><nav>Menu</nav>Welcome", "site/index.HTML")
    save("<link rel=canonical href=/docs/law/><h1>Law</h1>", "site/law/index.html")
    save("---\ntitle: 'Term fees'\n---\n## Due\nPay *soon*.", "site/fees & aid.md")
    save("Opening hours\r\nNine to five".encode("utf-16"), "site/hours.txt")
    save(pdf("Campus map", "North gate", bookmarks=["Gates"]), "site/map.pdf")
    save("<p>Draft", "site/.git/draft.html")
    save("p {}", "site/style.css")
    progress = []
    pages = read_pages(tmp_path / "site", f"{BASE}docs", progress=progress.append)
    assert list(pages) == [
        Page(
            f"{BASE}docs/fees%20%26%20aid.md",
            "Term fees",
            "Due\nPay soon.",
            ("Due",),
            sections=(Section("Due", "due", 0),),
            type="markdown",
        ),
        Page(f"{BASE}docs/hours.txt", "Opening hours", "Opening hours\nNine to five", type="text"),
        Page(f"{BASE}docs/index.HTML", "Home", "Welcome", type="html"),
        Page(
            f"{BASE}docs/map.pdf",
            "Campus map",
            "Campus map\nNorth gate",
            ("Gates",),
            sections=(Section("Page 1", "page=1", 0),),
            type="pdf",
        ),
        Page(f"{BASE}docs/law/", "Law", "Law", ("Law",), type="html"),
    ]
    assert sum(progress) == size_of(tmp_path / "site")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.pdf", b"%PDF-1.4 nonsense", "damaged"),
        ("a.pdf", pdf("Secret", password="x"), "password"),
        ("a.pdf", pdf(), "no text"),
        ("a.html", "<meta name=ROBOTS content='NOINDEX,follow'>Text", "noindex"),
        ("a.txt", "é".encode("cp1252"), "not UTF-8"),
        ("a.html", "<script src=app.js></script><div id=app></div>", "JavaScript"),
        ("a.docx", word("Text")[:-99], "damaged"),
        ("a.pptx", word("Text"), "damaged"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_skipped_in_a_folder_and_refused_alone(save, name, content, reason):
    path, skips = save(content, name), []
    assert list(read_pages(path.parent, BASE, skipped=skips.append)) == []
    assert reason in skips[0]
    with pytest.raises(InputError, match=reason):
        list(read_pages(path, BASE))


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.html").open("wb") as file:
        file.truncate(51 * 2**20)
    with pytest.raises(InputError, match="limit of 50 MB"):
        list(read_pages(path, BASE))


def test_a_pdf_title_that_a_program_made_up_gives_way_to_the_first_line(save):
    path = save(pdf("Fee schedule", title="Microsoft Word - fees.docx"), "a.pdf")
    assert [page.title for page in read_pages(path, BASE)] == ["Fee schedule"]


def test_a_pdf_that_is_only_locked_against_editing_is_read(save):
    path = save(pdf("Fee schedule", password=""), "a.pdf")
    assert [page.body for page in read_pages(path, BASE)] == ["Fee schedule"]


def test_a_folder_needs_to_know_where_it_is_published(save):
    with pytest.raises(InputError, match="--base-url"):
        list(read_pages(save("Text", "a.txt").parent))


@given(st.text("=+-@';\t\n\" a"))
def test_no_cell_starts_a_formula_and_every_cell_reads_back(text):
    cell = as_cell(text)
    assert from_cell(cell) == text
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in cell.split(";"))


@given(
    st.sampled_from(
        [
            CSV.encode(),
            json.dumps(OBJECTS).encode(),
            gzip.compress(CSV.encode(), mtime=0),
            pdf("A"),
            workbook(Pages=ROWS),
        ]
    ),
    st.sampled_from(["a.csv", "a.md", "a.pdf", "a.html", "a.txt", "a.xlsx", "a.docx"]),
    st.integers(0, 700),
    st.binary(max_size=8) | st.text('",\n[{\0\\/:').map(str.encode),
)
def test_no_damaged_file_crashes_a_reader(tmp_path, content, name, at, noise):
    at %= len(content)
    (path := tmp_path / name).write_bytes(content[:at] + noise + content[at + 1 :])
    with suppress(InputError):
        assert all(page.url.startswith("http") for page in read_pages(path, BASE))
