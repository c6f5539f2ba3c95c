"""From a page's bytes to its tree, as a browser gets there by the WHATWG standards."""

import re
from typing import NamedTuple

import webencodings
from selectolax.lexbor import LexborHTMLParser

_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_XHTML = re.compile(r"<\?xml|/1999/xhtml")
_SELF_CLOSED = re.compile(r"""<((?!br\b)[a-z][\w:-]*+)(\s[^<>]*["'\s])?/>""")
# The standard reads GBK with the decoder of its superset.
_DECODERS = {"gbk": "gb18030"}
# A page whose own tag could be read as ASCII is not in UTF-16, whatever the tag says.
_IN_A_TAG = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}


class Parsed(NamedTuple):
    tree: LexborHTMLParser
    failed_encoding: str = ""
    """The encoding that it was read in, if some of its bytes are not valid in that."""


def parse(markup: str | bytes, declared: str | None = None) -> Parsed:
    """A byte-order mark outranks the `declared` encoding, and that outranks the page's own."""
    if isinstance(markup, str):
        return Parsed(_tree(markup))
    if encoding := _name(declared):
        return _decoded(markup, encoding)
    parsed = _decoded(markup, "utf-8")
    own = _own_encoding(parsed.tree, markup)
    return parsed if own == "utf-8" else _decoded(markup, own)


def charset_in(content_type: str) -> str | None:
    """The last, if the Content-Type names several."""
    return next(reversed(_CHARSET.findall(content_type)), None)


def _decoded(content: bytes, name: str) -> Parsed:
    name = _DECODERS.get(name, name)
    try:
        return Parsed(_tree(webencodings.decode(content, name, errors="strict")[0]))
    except UnicodeError:
        return Parsed(_tree(webencodings.decode(content, name, errors="replace")[0]), name)


def _tree(text: str) -> LexborHTMLParser:
    if _XHTML.search(text, 0, 2000):  # to HTML, <script/> opens an element and never closes it
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    return LexborHTMLParser(text, scripting=True)


def _own_encoding(tree: LexborHTMLParser, content: bytes) -> str:
    labels = [
        tag.attrs.get("charset") or charset_in(tag.attrs.sget("content"))
        for tag in tree.css("meta[charset], meta[http-equiv=content-type i]")
    ]
    if declaration := _XML_ENCODING.match(content):
        labels.append(declaration[1].decode())
    name = next(filter(None, map(_name, labels)), "utf-8")
    return _IN_A_TAG.get(name, name)


def _name(label: str | None) -> str | None:
    """The standard's name for an encoding's label: ISO-8859-1 is Windows-1252, for example."""
    encoding = label and label.isascii() and webencodings.lookup(label)
    return encoding.name if encoding else None
