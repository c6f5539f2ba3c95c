"""The text that a reader sees: a page's main content, without boilerplate."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = "h1, h2, h3, h4"

_NEVER_TEXT = "script, style, noscript, template, svg, iframe, select, textarea, dialog, rt, rp"
_NEVER_CONTENT = (
    "nav, search, [role=navigation], [role=search], [role=dialog], [role=alertdialog], "
    "[role=banner], [role=contentinfo], [data-search-ignore], a.headerlink, a.skip-link"
)
_MAIN = "main, [role=main]"
_MAIN_SELECTORS = (_MAIN, "#main-content, #maincontent, #main, #content", "article")
# Sites label their boilerplate in many ways, and use the same labels for real content too.
_MAYBE_BOILERPLATE = ", ".join(
    ["header", "footer", "aside", "[role=complementary]"]
    + [
        f":is(div, ul, ol, p, table, section):is([class*={word} i], [id*={word} i])"
        for word in ("nav", "menu", "sidebar", "breadcrumb", "footer", "header", "cookie")
    ]
)
_BOILERPLATE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|nav)[-_]?)?(?:header|footer|sidebar)(?:\s|$)"
    r"|cookie[-_]?(?:banner|bar|consent|notice)",
    re.IGNORECASE,
)
_DECORATIONS = ", ".join(
    [
        "sup > a[href^='#'], a[href^='#']:has(> sup), [role=doc-noteref], .fn-bracket",
        "[role=doc-backlink]:not(.toc-backref), [data-footnote-backref], span.backrefs",
        "a:is(.footnote-reference, .footnote-backref, .reversefootnote)",
        "pre [style*='user-select:none'], pre [style*='user-select: none'], span.eqno",
        ".viewcode-link, .viewcode-back, pre button, button[class*=copy i]",
        ".linenos, .lineno, .ln, .lnt, .rouge-gutter, td.gutter, .hljs-ln-numbers",
        "span.line-number, .line-numbers-rows, .line-numbers-wrapper",
        ":is(a, span, i)[aria-hidden=true], :is(a, span):is(.sr-only, .visually-hidden)",
        "annotation, annotation-xml",
    ]
)
_PERMALINK_NAME = re.compile("anchor|permalink|hash|header", re.IGNORECASE)
_TEX = re.compile(r"\\[([]|\$|\\begin")
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\\[([].{1,2000}?\\[)\]]|\$(?=[^$]*[\\^_])[^\s$][^$]*\$", re.S)
_HOME = re.compile(r"(https?://[^/]+)?(/|(\.\./?)+|(\.\./)*/?index\.\w+)|https?://[^/]+")
_TOC = ":is(div, ul, ol, aside, details):is(.toc, #toc, .contents, #TableOfContents)"
# So little text in <main> may be a placeholder for content that is streamed in beside it.
_PLACEHOLDER_CHARACTERS = 40


def drop_unseen(tree: LexborHTMLParser) -> None:
    _drop(tree.css(_NEVER_TEXT))


def main_content(tree: LexborHTMLParser, title: str) -> LexborNode:
    body = tree.body or tree.create_node("body")
    _drop([tag for tag in body.css(_NEVER_CONTENT) if not tag.css_first(_MAIN)])
    _drop_banner(body, title)
    main = next(filter(None, (_sole_match(body, selector) for selector in _MAIN_SELECTORS)), body)
    if main is not body and (header := _page_header(body, main, title)) and main.child:
        main.child.insert_before(header)
    length = _length(main)
    suspects = [tag for tag in main.css(_MAYBE_BOILERPLATE) if tag.mem_id != main.mem_id]
    _drop([tag for tag in suspects if _is_boilerplate(tag, length, inside_main=main is not body)])
    _drop_decorations(main)
    return main


def _drop_banner(body: LexborNode, title: str) -> None:
    """A first <h1> that names the site: it links home, or the title starts with another <h1>."""
    headings = body.css("h1")
    name = " ".join(headings[0].text().split()) if headings else ""
    if name in ("", title):
        return
    first, *others = headings
    link = first.css_first("a[href]") or first.parent
    links_home = link and _HOME.fullmatch(attribute(link, "href"))
    second = others[0].text().strip().rstrip("¶#") if others else ""
    if links_home or (second and title.startswith(second) and title.endswith(name)):
        first.decompose()


def _page_header(body: LexborNode, main: LexborNode, title: str) -> LexborNode | None:
    """The block before the content that names this very page, like a man page's NAME section."""
    heading = None if main.css_first("h1") else body.css_first("h1")
    if heading is None or not title or not heading.text().strip().startswith(title):
        return None
    block = heading.parent
    return block if block and block.parent == main.parent and block != main else heading


def _sole_match(body: LexborNode, selector: str) -> LexborNode | None:
    """The element that `selector` finds, if it has text and holds all the others found."""
    found = body.css(selector)
    if not found or len(found[0].css(selector)) < len(found):
        return None
    # An id or an article is only a hint: it may mark one teaser on a long page.
    least = _length(body) / 3
    if selector == _MAIN:
        least = min(least, _PLACEHOLDER_CHARACTERS if body.css_first("body > [hidden]") else 0)
    return found[0] if _length(found[0]) > least else None


def _is_boilerplate(tag: LexborNode, page_length: int, inside_main: bool) -> bool:
    length = _length(tag)
    if length > page_length / 2 and tag.css_first("h1, h2, p"):
        return False  # a wrapper, such as <div class="has-sidebar">
    if _is_mostly_links(tag):
        return not (inside_main and tag.css_first("h1"))
    if inside_main or tag.css_first("h1"):
        return False
    names = f"{tag.tag} {attribute(tag, 'id')} {attribute(tag, 'class')}"
    return bool(_BOILERPLATE_NAME.search(names)) and not _in_section(tag)


def _in_section(tag: LexborNode) -> bool:
    """A header or footer of an article or section belongs to it, not to the site."""
    return tag.parent is not None and tag.parent.tag in ("article", "section")


def _drop_decorations(main: LexborNode) -> None:
    """Footnote marks, line numbers, permalinks, formula source and tables of contents."""
    _drop(main.css(_DECORATIONS))
    _drop([link for tag in main.css("h1, h2, h3, h4, h5, h6, dt") for link in _permalinks(tag)])
    _drop([tag for tag in main.css(".math, .arithmatex") if _TEX.match(tag.text(strip=True))])


def drop_formulas(main: LexborNode) -> None:
    """TeX source in the running text, which MathJax or KaTeX would typeset."""
    for node in [node for node in main.traverse(include_text=True) if node.is_text_node]:
        text = node.text()
        if _FORMULA.search(text) and node.parent and node.parent.tag not in ("code", "pre", "span"):
            node.replace_with(_FORMULA.sub(" ", text))


def drop_tables_of_contents(main: LexborNode) -> None:
    """A table of contents repeats what the headings and the pages that it links to say."""
    named = [tag for tag in main.css(_TOC) if _is_mostly_links(tag)]
    _drop([tag for tag in named if tag.mem_id != main.mem_id and not tag.css_first("h1")])
    _drop([tag for tag in main.css("ul, ol, div[class*=toc]") if _is_list_of_sections(tag, main)])


def _is_list_of_sections(tag: LexborNode, main: LexborNode) -> bool:
    links = tag.css("a[href^='#']")
    is_list = len(links) > 2 and sum(map(_length, links)) > 0.9 * _length(tag)
    return is_list and tag.mem_id != main.mem_id and not tag.css_first(HEADINGS)


def _permalinks(heading: LexborNode) -> Iterator[LexborNode]:
    """Some generators link the whole heading to itself. That link stays."""
    links = [a for a in heading.iter() if a.tag == "a" and attribute(a, "href").startswith("#")]
    whole = _length(heading) if links else 0
    for link in links:
        is_named = _PERMALINK_NAME.search(attribute(link, "class"))
        is_sign = not any(map(str.isalnum, link.text()))
        is_to_heading = attribute(link, "href")[1:] == heading.id
        if _length(link) < whole and (is_named or is_sign or is_to_heading):
            yield link


def _is_mostly_links(tag: LexborNode) -> bool:
    return sum(_length(link) for link in tag.css("a[href]")) > _length(tag) / 2


def _drop(tags: list[LexborNode]) -> None:
    for tag in reversed(tags):  # children before their parents
        tag.decompose()


def _length(tag: LexborNode) -> int:
    return len(tag.text(strip=True))


def attribute(tag: LexborNode, name: str) -> str:
    return tag.attrs.sget(name).strip()
