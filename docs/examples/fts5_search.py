"""A small search on SQLite FTS5, with GoalSuggest added. The plugin's lines are marked.

Run it with: flask --app docs/examples/fts5_search.py run --debug
"""

import sqlite3

from flask import Flask, render_template_string, request

from goalsuggest import Catalog, GoalSuggest  # plugin
from goaltext import InputError, Query, parse, words

PAGES = [
    ("https://uni.example/library/hours", "Opening hours", "The library opens at eight."),
    ("https://uni.example/library/loans", "Loans", "Borrow up to twenty library books."),
    ("https://uni.example/library/rooms", "Study rooms", "Book a room in the library."),
    ("https://uni.example/fees", "Tuition fees", "What a year costs, and how to pay."),
]

TEMPLATE = """<!doctype html>
<html lang="en">
<title>Search</title>
{{ goalsuggest.head() }}
<form><input name="q" value="{{ typed }}" aria-label="Search"> <button>Search</button></form>
{{ goalsuggest.destination() }}
{{ goalsuggest.suggestions() }}
<ol>
{% for url, title in hits %}
  <li><a href="{{ goalsuggest.click_url(url, loop.index) }}">{{ title }}</a></li>
{% endfor %}
</ol>
"""

database = sqlite3.connect(":memory:", check_same_thread=False)
database.execute("CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, body)")
database.executemany("INSERT INTO pages VALUES (?, ?, ?)", PAGES)


def find(query: Query) -> list[tuple[str, str]]:
    every_word = " ".join(f'"{word}"' for word in words(query.text)) or '""'
    rows = database.execute("SELECT url, title FROM pages(?) ORDER BY rank", [every_word])
    return [(url, title) for url, title in rows if query.scope.covers(url)]


class Pages(Catalog):  # plugin, optional: keeps suggestions that find nothing off the page
    def has_hits(self, query: Query, url: str | None = None) -> bool:
        return any(url in (None, found) for found, _ in find(query))

    def title(self, url: str) -> str | None:
        row = database.execute("SELECT title FROM pages WHERE url = ?", [url]).fetchone()
        return row[0] if row else None


def is_admin() -> bool:
    """Your own sign-in goes here. Debug mode opens the console, and searches still count."""
    return app.debug and request.path.startswith("/goalsuggest/admin/")


app = Flask(__name__)
app.config["GOALSUGGEST_SITE_REFINEMENTS"] = True  # plugin: `find` understands site:
if app.debug:
    app.config["GOALSUGGEST_MIN_VISITORS"] = 1  # plugin: on your own machine, you are the only one
app.config.from_prefixed_env()
suggest = GoalSuggest(app, catalog=Pages(), is_admin=is_admin)  # plugin


@app.errorhandler(InputError)
def too_long(error: InputError) -> tuple[str, int]:
    return str(error), 400


@app.get("/")
def search() -> str:
    typed = request.args.get("q", "")
    hits = find(parse(typed))
    hits = suggest.reorder(typed, hits, url=lambda hit: hit[0])  # plugin
    suggest.record(typed, hits=len(hits))  # plugin
    return render_template_string(TEMPLATE, typed=typed, hits=hits)
