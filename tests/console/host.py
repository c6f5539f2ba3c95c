"""A host app with the console on it, and a simulated university's history to fill it with."""

import random
from dataclasses import replace

from flask import Flask
from selectolax.lexbor import LexborHTMLParser

from goalsuggest.log import Origin, Search, search_id
from goalsuggest.reports.rollups import roll_up
from goalsuggest.simulation import Interest, record, simulate
from goalsuggest.web.console import create_console
from tests.console.visits import DAY
from tests.support.html import texts

EXAMS, FEES = "https://exams.uni.example/timetable", "https://uni.example/study/fees"
GRANTS, LIBRARY = "https://uni.example/study/grants", "https://library.uni.example/"
WIFI, STORM = "https://it.uni.example/wifi", "https://uni.example/news/storm"
USUAL = [
    Interest("library", {LIBRARY: 0.8, f"{LIBRARY}hours": 0.1}, 9, hits=120),
    Interest("library hours", {f"{LIBRARY}hours": 0.7, LIBRARY: 0.1}, 5, hits=14),
    Interest("fees", {FEES: 0.3, GRANTS: 0.25, f"{FEES}/law": 0.15}, 7, hits=85),
    Interest("tuition fees", {FEES: 0.7}, 4, hits=31),
    Interest("grants", {GRANTS: 0.6, FEES: 0.1}, 3, hits=22),
    Interest("wifi", {WIFI: 0.75}, 6, hits=9),
    Interest("图书馆", {LIBRARY: 0.6}, 1, hits=3),
    Interest("exam timetable", {EXAMS: 0.7}, 0.8, hits=12),
    Interest("campus closed", {STORM: 0.5}, 0.2, hits=4),
    Interest("parking permit", {}, 2, hits=6),
    Interest("gym opening times", {}, 1, hits=0),
]
TODAYS = [
    Interest("exam timetable", {EXAMS: 0.9}, 2, hits=12),
    Interest("campus closed", {STORM: 0.9}, 1.5, hits=4),
    Interest("campus closed storm", {STORM: 0.9}, 1, hits=2),
    Interest("shuttle bus", {}, 0.5, hits=0),
]
PAGES = [
    "/",
    "/reports/top-queries",
    "/reports/no-results",
    "/reports/no-clicks",
    "/reports/destinations",
    "/inspector",
    "/inspector?q=fees",
    "/inspector?q=campus+closed",
    "/rules",
    "/experiment",
]


def host_app(suggester, is_admin=lambda: True, **options):
    app = Flask("host")
    app.testing = True
    app.add_url_rule("/login", "login", lambda: "Sign in")
    console = create_console(
        suggester, is_admin=is_admin, site_name="Example University", **options
    )
    app.register_blueprint(console, url_prefix="/admin")
    return app


def fill(suggester):
    """Six weeks of traffic, a burst today, some rules, and an experiment that `goal` wins."""
    now = suggester.clock.now
    suggester.clock.now -= 14 * DAY
    suggester.experiments.start({"baseline": 50, "goal": 50})
    suggester.clock.now = now
    record(suggester.log, simulate(USUAL, now - 42 * DAY, now - 14 * DAY, 200))
    record(suggester.log, _in_experiment(suggester, simulate(USUAL, now - 14 * DAY, now, 220, 1)))
    record(suggester.log, simulate(TODAYS, now - DAY // 4, now, 500, seed=2))
    suggester.rules.block("Exam Leak")
    suggester.rules.pin_suggestion("fees", "payment deadlines")
    suggester.rules.pin_destination("parking permit", "https://uni.example/campus/parking")
    suggester.recompute()
    roll_up(suggester.database)


def _in_experiment(suggester, visits):
    draw = random.Random(0)
    for search, clicks in visits:
        experiment, strategy = suggester.experiments.assign(search.visitor)
        facts = {"experiment": experiment, "strategy": strategy, "intent": "other"}
        yield replace(search, shown=[("grants", "related")] * 3, **facts), clicks
        if not clicks and draw.random() < {"baseline": 0.1, "goal": 0.25}[strategy]:
            when, who = search.time, search.visitor
            taken = Search(search_id(when, who, "grants", ""), when, who, "grants")
            yield replace(taken, origin=Origin.SUGGESTION, parent=search.id), []


class Admin:
    """Reads the console's pages, and sends its forms, as a browser would."""

    def __init__(self, app):
        self.client = app.test_client()

    def page(self, path, status=200):
        return LexborHTMLParser(self._get(path, status).text)

    def texts(self, path, selector):
        return texts(self._get(path), selector)

    def send(self, path, **fields):
        token = self.page("/rules").css_first("[name=csrf]").attributes["value"]
        data = {"csrf": token, **fields}
        return self.client.post(f"/admin{path}", data=data, follow_redirects=True)

    def _get(self, path, status=200):
        response = self.client.get(f"/admin{path}")
        assert response.status_code == status
        return response
