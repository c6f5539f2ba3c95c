from hypothesis import given, settings
from hypothesis import strategies as st

from tests.crawl.website import Reply, page

NAMES = ["Location", "Link", "Content-Type", "Content-Encoding", "Content-Length", "X-Robots-Tag"]
NAMES += ["Last-Modified", "Set-Cookie", "Retry-After"]
PIECES = [
    "http://",
    "//",
    "[",
    "]",
    ":",
    "%",
    "é",
    "\x01",
    ";",
    "<",
    ">",
    '"',
    ",",
    " ",
    "..",
    "?",
    "a",
]
PIECES += ["gzip", "text/html", "; charset=", "utf-16", "; rel=canonical", "mailto:", "xn--", "0"]

values = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
replies = st.builds(
    Reply,
    content=values.map(
        lambda v: page("Odd", v, head=f"<base href='{v}'><link rel=canonical href='{v}'>")
    ),
    status=st.sampled_from([200, 200, 206, 301, 302, 304, 404, 500]),
    headers=st.dictionaries(st.sampled_from(NAMES), values, max_size=3),
)


@settings(max_examples=40)
@given(replies, st.sampled_from(["/odd", "/sitemap.xml"]))
def test_no_answer_stops_a_crawl(site, make_crawler, indexed, reply, path):
    site.paths = {"/": page("Home", "/odd", "/after"), "/after": page("After"), path: reply}
    make_crawler(crawl_timeout_seconds=5).crawl([site.url])
    assert {"/", "/after"} <= indexed()
