import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalindex.sources.formats import read_document
from goalindex.sources.html import read_html

TEXT = "<h1>Fees</h1><p>Tuition is due in the first week of each term.</p>"
MENU = '<a href="/a">Admissions</a> <a href="/b">Research</a>'


@pytest.mark.parametrize(
    "markup",
    [
        f"<header>Uni {MENU}</header><main>{TEXT}</main><footer>Imprint</footer>",
        f"<div>Welcome {MENU}</div><div role=main>{TEXT}</div><div>Imprint</div>",
        f"<nav>{MENU}</nav>{TEXT}<footer>Imprint</footer>",
        f"<div id=top>{MENU}</div><div id=content>{TEXT}</div>",
        f"<div>{MENU}</div><article>{TEXT}</article>",
        f"<ul class=main-menu><li>{MENU}</ul>{TEXT}<div class=site-footer>Imprint</div>",
        f"<main><div class=breadcrumbs>{MENU}</div>{TEXT}<aside>{MENU}</aside></main>",
        f"<div class=has-sidebar>{TEXT}</div><div class=sidebar>Quick facts</div>",
        f"{TEXT}<div class=cookie-banner>We use cookies</div><script>var x</script>",
        f"<form id=aspnetForm>{TEXT}<select><option>English</select></form><style>p{{}}</style>",
        f"{TEXT}<p data-search-ignore>Share this</p>",
    ],
)
def test_a_page_gives_its_main_content_and_not_its_menus(markup):
    assert read_html(markup).body == "Fees\nTuition is due in the first week of each term."


@pytest.mark.parametrize(
    "markup",
    [
        f"{TEXT}<div class=menu>Lentil soup</div>",
        f"<main><header><h1>Lentil soup</h1></header>{TEXT}</main>",
        f"<main>{TEXT}<aside class=footnote>Lentil soup</aside></main>",
        f"<article>{TEXT}</article><article>Lentil soup</article>",
        f"<main></main>{TEXT}Lentil soup",
        f"{TEXT}<div hidden>Lentil soup</div>",
        f"<nav>{MENU}<main>{TEXT}Lentil soup</main>",
    ],
)
def test_content_is_kept_even_where_it_is_marked_like_furniture(markup):
    body = read_html(markup).body
    assert "Lentil soup" in body
    assert "Tuition" in body


def test_blocks_part_words_and_inline_tags_do_not():
    markup = "<table><tr><td>one<td>two</table><p><b>T</b>hree<br>four\n five</p>six"
    assert read_html(markup).body == "one\ntwo\nThree\nfour five\nsix"


def test_headings_are_listed_and_the_first_stands_in_for_a_missing_title():
    document = read_html(
        "<svg><title>Logo</title></svg><h1>Fees<a class=headerlink href=#f>¶</a></h1><h2>Due</h2>"
    )
    assert (document.title, document.headings) == ("Fees", ("Fees", "Due"))


def test_links_in_menus_are_followed_but_only_those_in_the_content_have_text():
    document = read_html(
        f"<nav>{MENU}</nav><main><a href='/c#top'>Term dates</a><a href=/d rel=nofollow>x</a>"
    )
    assert document.links == {"/a": "", "/b": "", "/c": "Term dates"}


@pytest.mark.parametrize(
    ("content", "declared", "text"),
    [
        ("<meta charset=shift_jis>図書館".encode("shift_jis"), None, "図書館"),
        ("“étudiant”".encode("cp1252"), "ISO-8859-1", "“étudiant”"),
        ("<meta charset=utf-8>图书馆".encode("gbk"), "gb2312", "图书馆"),
        ("étudiant".encode("utf-8-sig"), "iso-8859-1", "étudiant"),
        ("<meta charset=koi8-r>мир".encode("koi8-r"), "no-such-set", "мир"),
        ("étudiant".encode(), None, "étudiant"),
        ("<meta charset=iso-8859-1>œ’€".encode("cp1252"), None, "œ’€"),
        ("<meta charset=windows-31j>①図".encode("cp932"), None, "①図"),
        ("<meta charset=gb2312>镕𠀀".encode("gb18030"), None, "镕𠀀"),
        (
            f"<!--{' ' * 2000}<meta charset=gbk>--><meta charset=koi8-r>мир".encode("koi8-r"),
            None,
            "мир",
        ),
        (
            "<meta http-equiv=Content-Type content='text/html;charset=l1'>é".encode("cp1252"),
            None,
            "é",
        ),
        ("<?xml version='1.0' encoding='latin1'?><p>é".encode("cp1252"), None, "é"),
        ("<meta charset=utf-16>é".encode(), None, "é"),
        ("<meta charset=koi8-r>é".encode("utf-16"), None, "é"),
        ("déjà ".encode() + b"\xe9", None, "déjà \ufffd"),
    ],
)
def test_declared_character_sets_are_obeyed_as_a_browser_obeys_them(content, declared, text):
    assert read_document(content, "html", declared).body == text


def test_xhtml_may_close_any_element_in_its_own_tag():
    document = read_html(
        '<html xmlns="http://www.w3.org/1999/xhtml"><head><script src="a.js"/><title/></head>'
        '<body><h2><a id="a"/>Fees</h2><a href=/x/>Due</a><br/><h2><a id="b" />Aid</h2></body>'
    )
    assert (document.body, document.links) == ("Fees\nDue\nAid", {"/x/": "Due"})
    assert [section.fragment for section in document.sections] == ["a", "b"]


TAGS = ["main", "nav", "div class=menu", "a href=x", "a href", "h1", "article", "table", "td", "p"]
TAGS += ["svg", "frameset", "template", "header", "title", "meta name=robots", "select", "base"]
pieces = st.sampled_from([f"<{tag}>" for tag in TAGS] + [f"</{tag}>" for tag in TAGS])


@given(st.lists(pieces | st.text(max_size=5), max_size=40))
def test_no_markup_crashes_the_reader(parts):
    document = read_html("".join(parts))
    assert "\0" not in document.title + document.body


@pytest.mark.parametrize(
    ("markup", "body"),
    [
        (
            "<p>Moss<sup>1</sup> grows<sup><a href=#fn2>2</a></sup> on the 1<sup>st</sup>",
            "Moss 1 grows on the 1st",
        ),
        ("<pre><span class=linenos>1</span>import moss</pre>", "import moss"),
        ("<h2 id=m>Moss<a href=#m>Link</a></h2>", "Moss"),
        ("<h2 id=m><a class=header href=#m>Moss</a></h2>", "Moss"),
        ("<p>Area <math><mi>r</mi><annotation>\\pi</annotation></math>", "Area r"),
        ("<p>Area <span class=math>\\(\\pi r\\)</span>", "Area"),
        ("<div class=toc><a href=#m>Moss</a></div><p>Ferns", "Ferns"),
        (
            "<main>Loading…</main><div hidden><p>Moss grows on stones in the shade.",
            "Loading…\nMoss grows on stones in the shade.",
        ),
        (
            "<title>moss(1)</title><div id=header><h1>moss(1) Manual</h1><p>moss - grow</div>"
            "<div id=content><p>It grows on stones in the shade.</div>",
            "moss(1) Manual\nmoss - grow\nIt grows on stones in the shade.",
        ),
    ],
)
def test_the_body_is_the_text_that_a_reader_sees(markup, body):
    assert read_html(markup).body == body


@pytest.mark.parametrize(
    "markup",
    [
        "<h2 id='é 1'>Due</h2>",
        "<h2><a name='é 1'></a>Due</h2>",
        "<a id='é 1'></a>\n<h2>Due</h2>",
        "<section id='é 1'><div><h2>Due<a class=headerlink href=#x>¶</a></h2></div>",
        "<dl><dt id='é 1'>Due<dd>",
    ],
)
def test_a_section_has_the_anchor_that_leads_to_its_heading(markup):
    document = read_html(f"<main id=all><p>Fees</p>{markup}<p>Soon</p><h2>No anchor</h2></main>")
    assert document.sections == (("Due", "%C3%A9%201", 1),)


def test_a_page_gives_its_language_and_description():
    page = read_html("<html lang=pt-BR><meta name=Description content='Sobre nós'>").page("u")
    assert (page.language, page.description) == ("pt", "Sobre nós")


def test_markdown_loses_its_shortcodes_and_gains_sections():
    text = "## Due {#when}\n{{< note >}}\nSoon[^1].\n{{< /note >}}\n## Fees & aid\n`{% raw %}`"
    document = read_document(text.encode(), "markdown")
    assert document.body == "Due\nSoon.\nFees & aid\n{% raw %}"
    assert [section.fragment for section in document.sections] == ["when", "fees--aid"]
