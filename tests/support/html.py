"""Reading a response's HTML in tests."""

from selectolax.lexbor import LexborHTMLParser


def texts(response, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(response.text).css(selector)]


def attributes(response, selector, name):
    return [node.attributes.get(name) for node in LexborHTMLParser(response.text).css(selector)]


def links(response, selector):
    return attributes(response, selector, "href")
