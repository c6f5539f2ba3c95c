import re

from goalindex import Page


def page(name, body="", title="", host="uni.example", **more):
    return Page(f"https://{host}/{name}", title, body, **more)


def names(found):
    """The last part of each hit's URL, best first."""
    return [hit.url.rpartition("/")[2] for hit in found.hits]


def marked(hit):
    return re.findall("<mark>(.*?)</mark>", hit.snippet)
