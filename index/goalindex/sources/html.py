"""An HTML page as a document: its lines and sections, its links, and what it tells crawlers."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from goalindex.pages import Section
from goalindex.sources.content import (
    HEADINGS,
    attribute,
    drop_formulas,
    drop_tables_of_contents,
    drop_unseen,
    main_content,
)
from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, one_line
from goalindex.sources.markup import parse
from goaltext import InputError

ROBOT_NAME = "goalsearch"

_BLOCKS = (
    "p, div, li, dt, dd, tr, td, th, br, hr, pre, h1, h2, h3, h4, h5, h6, blockquote, section, "
    "article, header, footer, aside, address, caption, figcaption, summary, details, legend, "
    "label, button, ul, ol, dl, table, form, center"
)
_BREAK = "\u2029"
# A noncharacter. A line that starts with it holds the fragment of the heading on the next line.
_SECTION = "\ufdd0"
_MAX_HEADING_CHARACTERS = 100
_DATE_NAMES = """
    article:modified_time og:updated_time datemodified dcterms.modified dc.date.modified
    last-modified modified article:published_time datepublished dcterms.issued dc.date.issued
    dcterms.date dc.date dcterms.created citation_publication_date pubdate date
"""
_JSON_LD_DATE = re.compile(r'"(dateModified|datePublished)"\s*:\s*"([^"]*)"')
_TYPESETTER = re.compile("mathjax|katex", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"|.{0,30}(loading\W*|…|\.\.\.)|.*(enable|need|require).*javascript.*", re.I | re.S
)
_REFRESH = re.compile(r"\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)


def read_html(markup: str | bytes, encoding: str | None = None) -> Document:
    """`encoding` is what a header or the operator says. Text that is garbled is an InputError."""
    tree, failed_encoding = parse(markup, encoding)
    # Links, scripts and metadata are read first, as finding the main content prunes the tree.
    links = dict.fromkeys((address for address, _ in _links(tree)), "")
    links |= {attribute(frame, "src"): "" for frame in tree.css("frame[src], iframe[src]")}
    refresh = _REFRESH.match(_first_attribute(tree, "meta[http-equiv=refresh i]", "content"))
    robots = tree.css(f"meta[name=robots i], meta[name={ROBOT_NAME} i]")
    rules = robot_rules(attribute(tag, "content") for tag in robots)
    base = _first_attribute(tree, "base[href]", "href")
    canonical = _first_attribute(tree, "link[rel~=canonical i]", "href")
    declared_date = first_date(*_declared_dates(tree))
    scripts = [attribute(tag, "src") for tag in tree.css("script:not([type*=json i])")]
    drop_unseen(tree)
    title_tag = tree.css_first("title")
    title = one_line(title_tag.text()) if title_tag else ""
    _note_fragments(tree)
    main = main_content(tree, title)
    if any(map(_TYPESETTER.search, scripts)):
        drop_formulas(main)
    _separate_blocks(main)
    links |= {address: text for address, link in _links(main) if (text := one_line(link.text()))}
    drop_tables_of_contents(main)
    headings = tuple(filter(None, (one_line(tag.text()) for tag in main.css(HEADINGS))))
    body, sections = _body_and_sections(main)
    if failed_encoding and _is_garbled(title + body):
        raise InputError(f"it is not {failed_encoding.upper()} text; declare its true encoding")
    return Document(
        title=title or next(iter(headings), ""),
        body=body,
        headings=headings,
        sections=sections,
        description=one_line(_first_attribute(tree, "meta[name=description i]", "content")),
        language=_first_attribute(tree, "html", "lang")
        or _first_attribute(tree, "html", "xml:lang")
        or _first_attribute(tree, "meta[http-equiv=content-language i]", "content"),
        date=declared_date or _shown_date(main),
        labels=tuple(_labels(tree)),
        links=links,
        base=base,
        canonical=canonical,
        refresh=refresh[1].strip() if refresh else "",
        robots=rules,
        needs_script=bool(scripts) and _is_placeholder(body.removeprefix("\n".join(headings))),
    )


def robot_rules(lists: Iterable[str]) -> frozenset[str]:
    """The instructions in robots tags or headers, with `none` spelt out."""
    rules = {rule for text in lists for rule in re.split(r"(?<!:)[\s,]+", text.lower())}
    return frozenset(rules | {"noindex", "nofollow"} if "none" in rules else rules)


def _is_garbled(text: str) -> bool:
    """Whether most characters beyond ASCII are lost. One bad byte in a sound page does no harm."""
    return text.count("\ufffd") > (len(text) - len(text.encode("ascii", "ignore"))) / 2


def _is_placeholder(text: str) -> bool:
    return len(text) < 200 and bool(_PLACEHOLDER.fullmatch(text.strip()))


def _labels(tree: LexborHTMLParser) -> Iterator[tuple[str, str]]:
    for tag in tree.css(f"meta[name^='{ROBOT_NAME}:' i]"):
        yield attribute(tag, "name").partition(":")[2], attribute(tag, "content")


def _declared_dates(tree: LexborHTMLParser) -> Iterator[str]:
    """In meta tags, microdata and JSON-LD: when it last changed, and then when it was published."""
    declared: dict[str, str] = {}
    for tag in tree.css("meta[content], [itemprop^=date]"):
        name = attribute(tag, "itemprop") or attribute(tag, "property") or attribute(tag, "name")
        declared.setdefault(name.lower(), attribute(tag, "content") or attribute(tag, "datetime"))
    for script in tree.css("script[type='application/ld+json' i]"):
        for name, value in _JSON_LD_DATE.findall(script.text()):
            declared.setdefault(name.lower(), value)
    return (declared.get(name, "") for name in _DATE_NAMES.split())


def _shown_date(main: LexborNode) -> date | None:
    """The later of at most two dates, written and updated. More suggest a list of other pages."""
    tags = main.css("time, abbr:is(.published, .updated)")[:20]
    days = {first_date(attribute(t, "datetime"), attribute(t, "title"), t.text()) for t in tags}
    return max(filter(None, days), default=None) if len(days - {None}) <= 2 else None


def _separate_blocks(main: LexborNode) -> None:
    """Break the text as a browser would: `<td>a<td>b` is two words, and `<b>a</b>b` is one."""
    for block in main.css(_BLOCKS):
        if block.mem_id != main.mem_id:
            block.insert_before(_BREAK)
            block.insert_after(_BREAK)
    for tag in main.css("sup, math *"):
        if not tag.text().islower():  # but 1<sup>st</sup> is one word
            tag.insert_before(" ")


def _note_fragments(tree: LexborHTMLParser) -> None:
    """Note each heading's fragment on it, before its permalink is dropped."""
    for heading in tree.css(f"{HEADINGS}, dt[id]"):
        if fragment := _fragment(heading):
            heading.attrs["data-fragment"] = fragment


def _fragment(heading: LexborNode) -> str:
    """Its own id, that of an anchor in it or just before it, or that of the block it opens."""
    if heading.id:
        return heading.id
    anchor = heading.css_first("a[id], a[name], span[id]")
    if anchor and not anchor.text().strip("#¶§ "):
        return anchor.id or attribute(anchor, "name")
    if (before := _element_before(heading)) and before.tag == "a" and not before.text().strip():
        return before.id or attribute(before, "name")
    node = heading
    while node.parent and node.parent.tag not in ("body", "main"):
        if (before := _element_before(node)) and before.text().strip():
            break
        node = node.parent
        if node.id:
            return node.id
    return ""


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    while before and not before.is_element_node and not before.text().strip():
        before = before.prev
    return before


def _body_and_sections(main: LexborNode) -> tuple[str, tuple[Section, ...]]:
    for heading in main.css("[data-fragment]"):
        if heading.child and heading.text().strip():
            fragment = quote(attribute(heading, "data-fragment"), "/:?@!$&'()*+,;=")
            heading.child.insert_before(f"{_SECTION}{fragment}{_BREAK}")
    lines: list[str] = []
    sections, fragment = [], ""
    for line in filter(None, map(one_line, main.text().split(_BREAK))):
        if line[0] == _SECTION:
            fragment = line[1:]
            continue
        if fragment:
            sections.append(Section(line[:_MAX_HEADING_CHARACTERS], fragment, len(lines)))
        lines.append(line)
        fragment = ""
    return "\n".join(lines), tuple(sections)


def _links(root: LexborHTMLParser | LexborNode) -> list[tuple[str, LexborNode]]:
    tags = root.css(":is(a, area)[href]:not([href^='#'], [rel~=nofollow i])")
    return [(attribute(tag, "href").partition("#")[0], tag) for tag in tags]


def _first_attribute(tree: LexborHTMLParser, selector: str, name: str) -> str:
    tag = tree.css_first(selector)
    return attribute(tag, name) if tag else ""
