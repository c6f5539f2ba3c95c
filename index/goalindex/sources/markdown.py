"""A Markdown file as a site generator shows it: rendered, and described by its front matter."""

import re
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from goalindex.sources.dates import first_date
from goalindex.sources.document import Document, one_line
from goalindex.sources.html import read_html

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?)\n\1[ \t]*(?:\n|$)", re.DOTALL)
# A name and its value, which goes on over any indented lines.
_FIELD = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(\S.*(?:\n+[ \t].*)*)", re.MULTILINE)
_DATE_FIELDS = ("lastmod", "modified", "last_modified_at", "updated", "date")
_HEADING_ID = re.compile(r"\s*\{:?\s*#([^\s}]+)[^}]*\}$")
# What generators expand and readers never see. Within code it is shown as it is.
_SHORTCODE = re.compile(
    r"""(?P<code> ^```.*?^``` | `[^`\n]+` )
      | \{\{[<%].{0,500}?[>%]\}\} | \{%.{0,500}?%\}  # Hugo and Liquid
      | ^(?::::+|!!!|\?\?\?\+?)[ ]?[\w-]*           # admonitions
      | \$\$.{0,2000}?\$\$ | \[\^[\w-]+\]:?           # formulas and footnote marks""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def read_markdown(source: str) -> Document:
    fields, text = _split_front_matter("\n".join(source.replace("\0", "").splitlines()))
    parser = MarkdownIt().enable("table")
    tokens = parser.parse(_SHORTCODE.sub(lambda found: found["code"] or "", text))
    slugs: Counter[str] = Counter()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open" and inline.children:
            opening.attrSet("id", _heading_id(inline.children, slugs))
    document = read_html(f"<main>{parser.renderer.render(tokens, parser.options, {})}</main>")
    return replace(
        document,
        title=fields.get("title") or document.title,
        description=one_line(fields.get("description", "")),
        language=fields.get("lang") or fields.get("language", ""),
        date=first_date(*(fields.get(name, "") for name in _DATE_FIELDS)),
    )


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The top-level fields of its YAML or TOML front matter, and the text after that."""
    if not (front := _FRONT_MATTER.match(text)):
        return {}, text
    fields = {name: _yaml_scalar(value) for name, value in _FIELD.findall(front[2])}
    if front[1] == "+++":
        with suppress(ValueError, RecursionError):  # faulty TOML keeps the reading above
            fields = tomllib.loads(front[2])
    return {name.lower(): str(value) for name, value in fields.items()}, text[front.end() :]


def _yaml_scalar(written: str) -> str:
    """The text of a block, quoted or plain scalar, without any comment."""
    line = one_line(written)
    if block := re.match(r"[>|][+-]?(?: |$)", line):
        return line[block.end() :]
    if quoted := re.fullmatch(r"""(["'])(.*)\1(?: #.*)?""", line):
        quote, inside = quoted.groups()
        return inside.replace("''" if quote == "'" else r"\"", quote)
    return line.partition(" #")[0]


def _heading_id(parts: list[Token], slugs: Counter[str]) -> str:
    """The `{#id}` that it ends with, which is then cut off, or else the slug that GitHub gives."""
    if own := _HEADING_ID.search(parts[-1].content):
        parts[-1].content = parts[-1].content[: own.start()]
        return own[1]
    text = "".join(part.content for part in parts if part.type != "html_inline")
    slug = re.sub(r"[^\w -]", "", text.lower()).strip().replace(" ", "-")
    slugs[slug] += 1
    return slug if slugs[slug] == 1 else f"{slug}-{slugs[slug] - 1}"
