from datetime import UTC, date, datetime
from io import BytesIO

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter

from goalindex import Index, Page
from goalindex.sources import workers
from goalindex.sources.dates import first_date
from goalindex.sources.formats import read_document
from tests.sources.office import saved, workbook
from tests.sources.pdfs import pdf

DAY = date(2026, 4, 3)


def test_a_word_broken_across_the_lines_of_a_pdf_is_one():
    document = read_document(pdf("Find accom-", "modation in Anglo-", "Saxon halls"), "pdf")
    assert document.body.split() == ["Find", "accommodation", "in", "Anglo-Saxon", "halls"]


def test_a_hit_leads_to_its_page_of_a_pdf(tmp_path):
    writer = PdfWriter()
    for lines in (["Guide", "Welcome to all"], [], ["Bicycles", "Park them by the gate"]):
        writer.append(BytesIO(pdf(*lines)))
    writer.write(file := BytesIO())
    url, index = "https://uni.example/guide.pdf", Index(tmp_path)
    index.add([read_document(file.getvalue(), "pdf").page(url)])
    [hit] = index.search("bicycles").hits
    assert (hit.url, hit.section.url) == (url, f"{url}#page=3")


def test_a_word_file_gives_all_that_its_reader_sees():
    document = docx.Document()
    document.core_properties.modified = datetime(2026, 4, 3, tzinfo=UTC)
    document.core_properties.language = "de-CH"
    document.add_heading("Fees", 1)
    paragraph = document.add_paragraph("Due in ")
    paragraph.add_run("secret").font.hidden = True
    for change in (
        "<w:del {}><w:r><w:delText>April</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>May</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    document.add_table(1, 2).cell(0, 1).text = "Law"
    page = read_document(saved(document), "docx").page("u")
    body = "Fees\nDue in May\nLaw"
    assert page == Page("u", "Fees", body, ("Fees",), language="de", type="docx", date=DAY)


def test_word_text_that_is_set_to_not_hidden_is_read():
    document = docx.Document()
    document.add_paragraph().add_run("Due in May").font.hidden = False
    assert read_document(saved(document), "docx").body == "Due in May"


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: >-\n  Ann's term\n  fees\ntags:\n  - law\n---",
        "---\ntitle: Ann's term\n  fees\n---",
        "---\ntitle: Ann's term fees # for the menu too\n---",
        "---\ntitle: 'Ann''s term fees'\n---",
        '---\ntitle: "Ann\'s term fees"  # for the menu too\n---',
        '+++\ntitle = "Ann\'s term fees"\n[menu.main]\ntitle = "Fees"\n+++',
    ],
    ids=["folded", "wrapped", "comment", "single quotes", "double quotes", "toml table"],
)
def test_a_title_in_front_matter_is_read_as_a_generator_shows_it(front_matter):
    assert read_document(f"{front_matter}\nText".encode(), "markdown").title == "Ann's term fees"


def test_slides_that_are_shown_give_their_titles_shapes_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Welcome", "Maps\vand keys"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Cell"
    slide.notes_slide.notes_text_frame.text = "Smile"
    deck.slides.add_slide(deck.slide_layouts[6])
    hidden = deck.slides.add_slide(deck.slide_layouts[1])
    hidden.shapes.title.text = "Salaries"
    hidden.element.set("show", "0")
    document = read_document(saved(deck), "pptx")
    assert (document.title, document.headings) == ("Welcome", ("Welcome",))
    assert document.body == "Welcome\nMaps and keys\nGrouped\nCell\nSmile"


def test_a_workbook_gives_the_rows_of_the_sheets_that_it_shows():
    content = workbook(Fees=[["Law", 900, 0.5, DAY]], Salaries_=[["Ann"]], Empty=[])
    assert read_document(content, "xlsx").body == "Fees\nLaw 900 0.5 2026-04-03"


@pytest.mark.parametrize(
    ("type", "content"),
    [
        ("pdf", pdf("Text", made="D:20260403233000+02'00'")),
        ("markdown", b"---\ndate: 2020-01-01\nlastmod: '2026-04-03'\n---\nText"),
        ("markdown", b"+++\ndate = 2026-04-03T23:30:00-08:00\n+++\nText"),
        ("html", b"<meta property=article:published_time content=2026-04-03T23:30:00-08:00>"),
        (
            "html",
            b"<meta name=DC.Date content=2020-01-01><meta name=last-modified content=20260403>",
        ),
        ("html", b'<script type=application/ld+json>[{"dateModified": "2026-04-03"}]</script>'),
        ("html", b"<main><time datetime=2020-01-01></time><time>3 April 2026</time></main>"),
        ("html", b"<abbr class=published title=2026-04-03T10:20>Friday</abbr>"),
    ],
    ids=lambda _: "",
)
def test_a_document_has_the_date_that_it_gives_itself(type, content):
    assert read_document(content, type).date == DAY


def test_a_list_of_dated_items_has_no_date():
    markup = "".join(f"<p><time datetime=2026-04-0{day}>News</time>" for day in (1, 2, 3))
    assert read_document(markup.encode(), "html").date is None


@pytest.mark.parametrize(
    "text",
    [
        "2026/4/3",
        "3.4.2026",
        "April 3rd, 2026",
        "Fri, 03 Apr 2026 09:00 GMT",
        "1775217600000",
        "46115",
    ],
)
def test_a_clear_date_is_read(text):
    assert first_date(text) == DAY


@pytest.mark.parametrize("text", ["03/04/2026", "April 2026", "2026-13-01", "0001-01-01", "9" * 30])
def test_any_other_date_is_not_guessed(text):
    assert first_date(text) is None


def test_meta_tags_give_labels():
    tags = [("Product", "Mail"), ("product", " Chat "), ("product", "Mail"), ("version", "")]
    markup = "".join(f'<meta name="goalsearch:{name}" content="{value}">' for name, value in tags)
    page = read_document(markup.encode(), "html").page("u")
    assert page.labels == (("product", "Mail"), ("product", "Chat"))


def test_a_compound_with_a_soft_hyphen_is_found_by_its_parts(tmp_path):
    index = Index(tmp_path, "german")
    index.add([read_document(b"Die Lehr&shy;veranstaltung", "html").page("https://uni.example/")])
    assert index.search("Veranstaltung").total == 1


def test_documents_are_read_in_a_server_that_embeds_python(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "uwsgi"))
    monkeypatch.setattr(workers, "_RESTART_AFTER_SECONDS", 0)
    for _ in range(2):  # the first may find a worker running
        assert workers.extract(b"<title>Fees</title>", "html").title == "Fees"
