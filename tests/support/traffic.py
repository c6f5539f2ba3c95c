"""A small site, and visitors who use it over HTTP, for tests on real servers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import httpx

from goalindex import Page
from goalsuggest.log import Database, EventLog

FEES, PARKING = "https://uni.example/fees", "https://uni.example/parking"
PAGES = [
    Page(FEES, "Money", "Tuition fees, the cost of study, and payment deadlines.", ("Paying",)),
    Page(PARKING, "Cars", "Parking permits and the cost of a garage.", anchors=("parking",)),
    Page("https://law.uni.example/", "Law", "The faculty of law: study, fees and 图书馆."),
]


def search(server, query, who=1):
    response = server.get("/api/search", who, q=query)
    assert response.status_code == 200, server.output()
    return response.json()


def click(server, result, who=1):
    response = server.get(httpx.URL(result["click_url"]).raw_path.decode(), who)
    assert response.headers["Location"] == result["url"]


def visit(server, query, who=1):
    """Search, and click on FEES."""
    results = search(server, query, who)["results"]
    click(server, next(result for result in results if result["url"] == FEES), who)


def teach(server, query):
    """Enough visits for `query` to be suggested to others."""
    for who in (1, 2, 3):
        visit(server, query, who)


def suggestions(server, query):
    """As a script sees them, so that asking teaches nothing."""
    address = f"{server.url}/api/search"
    answer = httpx.get(address, params={"q": query}, trust_env=False, timeout=60)
    return [suggestion["query"] for suggestion in answer.json()["suggestions"]]


def publish(server, word, pages=1):
    """As a CMS does, add pages that only `word` finds."""
    rows = [{"url": f"https://cms.example/{word}/{n}", "title": word} for n in range(pages)]
    return server.call("POST", "/api/pages", json=rows)


def total(server, word):
    return server.get("/api/search", q=word, exact=1).json()["total"]


def problems(server):
    return " ".join(server.get("/healthz").json()["problems"])


def logged(database_url):
    """Each logged query, with the number of its clicks."""
    database = Database(database_url)
    try:
        return {search.query: len(clicks) for search, clicks in EventLog(database).events()}
    finally:
        database.close()


class Crowd:
    """Visitors who each search for something new and click, noting what was acknowledged."""

    def __init__(self):
        self.searched, self.clicked = set(), set()
        self._numbers = count()

    @contextmanager
    def visiting(self, server, at_once=4):
        leave = threading.Event()
        with ThreadPoolExecutor(at_once) as threads:
            visitors = [threads.submit(self._go, server, leave) for _ in range(at_once)]
            try:
                yield
            finally:
                leave.set()
        for visitor in visitors:
            visitor.result()

    def lost(self, database_url):
        found = logged(database_url)
        return (self.searched - found.keys()) | {q for q in self.clicked if not found.get(q)}

    def _go(self, server, leave):
        with suppress(httpx.TransportError):  # the server was killed
            while not leave.is_set():
                number = next(self._numbers)
                query, who = f"fees -n{number}", number % 60_000
                answer = search(server, query, who)
                self.searched.add(query)
                click(server, answer["results"][0], who)
                self.clicked.add(query)
