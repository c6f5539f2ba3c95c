"""The main content of an HTML page, without its menus, and what the page tells crawlers."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from goalindex.sources.document import Document, one_line, tidy

ROBOT_NAME = "goalsearch"

_NEVER_TEXT = "script, style, noscript, template, svg, iframe, select, textarea, dialog, rt, rp"
_NEVER_CONTENT = (
    "nav, search, [role=navigation], [role=search], [role=dialog], [role=alertdialog], "
    "[role=banner], [role=contentinfo], [data-search-ignore], a.headerlink, a.skip-link"
)
_MAIN = ("main, [role=main]", "#main-content, #maincontent, #main, #content", "article")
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
_BLOCKS = (
    "p, div, li, dt, dd, tr, td, th, br, hr, pre, h1, h2, h3, h4, h5, h6, blockquote, section, "
    "article, header, footer, aside, address, caption, figcaption, summary, details, legend, "
    "label, button, ul, ol, dl, table, form, center"
)
_BREAK = "\u2029"
_REFRESH = re.compile(r"\s*[0-5](?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)


def read_html(markup: str | bytes) -> Document:
    """Bytes are decoded as the page itself declares."""
    tree = LexborHTMLParser(markup, encoding=True, scripting=True)
    links = dict.fromkeys((address for address, _ in _links(tree)), "")
    links |= {_attribute(frame, "src"): "" for frame in tree.css("frame[src], iframe[src]")}
    refresh = _REFRESH.match(_first(tree, "meta[http-equiv=refresh i]", "content"))
    robots = tree.css(f"meta[name=robots i], meta[name={ROBOT_NAME} i]")
    rules = robot_rules(_attribute(tag, "content") for tag in robots)
    base = _first(tree, "base[href]", "href")
    canonical = _first(tree, "link[rel~=canonical i]", "href")
    _drop(tree.css(_NEVER_TEXT))
    title = tree.css_first("title")
    named = one_line(title.text()) if title else ""
    main = _main_content(tree)
    _separate_blocks(main)
    links |= {address: text for address, link in _links(main) if (text := one_line(link.text()))}
    headings = tuple(filter(None, (one_line(tag.text()) for tag in main.css("h1, h2, h3, h4"))))
    return Document(
        title=named or next(iter(headings), ""),
        body=tidy(main.text().split(_BREAK)),
        headings=headings,
        links=links,
        base=base,
        canonical=canonical,
        refresh=refresh[1].strip() if refresh else "",
        robots=rules,
    )


def robot_rules(lists: Iterable[str]) -> frozenset[str]:
    """The instructions in robots tags or headers, with `none` spelt out."""
    rules = {rule for text in lists for rule in re.split(r"(?<!:)[\s,]+", text.lower())}
    return frozenset(rules | {"noindex", "nofollow"} if "none" in rules else rules)


def _main_content(tree: LexborHTMLParser) -> LexborNode:
    body = tree.body or tree.create_node("body")
    _drop([tag for tag in body.css(_NEVER_CONTENT) if not tag.css_first(_MAIN[0])])
    main = next(filter(None, (_only_one(body, selector) for selector in _MAIN)), body)
    length = _length(main)
    suspects = [tag for tag in main.css(_MAYBE_BOILERPLATE) if tag.mem_id != main.mem_id]
    _drop([tag for tag in suspects if _is_boilerplate(tag, length, inside_main=main is not body)])
    return main


def _only_one(body: LexborNode, selector: str) -> LexborNode | None:
    """The element that `selector` finds, if it has text and holds all the others found."""
    found = body.css(selector)
    if not found or len(found[0].css(selector)) < len(found):
        return None
    # An id or an article is only a hint: it may mark one teaser on a long page.
    least = 0 if selector == _MAIN[0] else _length(body) / 3
    return found[0] if _length(found[0]) > least else None


def _is_boilerplate(tag: LexborNode, page_length: int, inside_main: bool) -> bool:
    length = _length(tag)
    if length > page_length / 2 and tag.css_first("h1, h2, p"):
        return False  # a wrapper, such as <div class="has-sidebar">
    if sum(_length(link) for link in tag.css("a[href]")) > length / 2:
        return not (inside_main and tag.css_first("h1"))
    if inside_main or tag.css_first("h1"):
        return False
    names = f"{tag.tag} {_attribute(tag, 'id')} {_attribute(tag, 'class')}"
    return bool(_BOILERPLATE_NAME.search(names)) and not _in_section(tag)


def _in_section(tag: LexborNode) -> bool:
    """A header or footer of an article or section belongs to it, not to the site."""
    return tag.parent is not None and tag.parent.tag in ("article", "section")


def _separate_blocks(main: LexborNode) -> None:
    """Break the text as a browser would: `<td>a<td>b` is two words, and `<b>a</b>b` is one."""
    for block in main.css(_BLOCKS):
        if block.mem_id != main.mem_id:
            block.insert_before(_BREAK)
            block.insert_after(_BREAK)


def _links(root: LexborHTMLParser | LexborNode) -> list[tuple[str, LexborNode]]:
    tags = root.css(":is(a, area)[href]:not([href^='#'], [rel~=nofollow i])")
    return [(_attribute(tag, "href").partition("#")[0], tag) for tag in tags]


def _drop(tags: list[LexborNode]) -> None:
    for tag in reversed(tags):  # children before their parents
        tag.decompose()


def _length(tag: LexborNode) -> int:
    return len(tag.text(strip=True))


def _first(tree: LexborHTMLParser, selector: str, name: str) -> str:
    tag = tree.css_first(selector)
    return _attribute(tag, name) if tag else ""


def _attribute(tag: LexborNode, name: str) -> str:
    return tag.attrs.sget(name).strip()
