"""What a host's templates call as `goalsuggest.NAME()`, once the view has recorded a search."""

from flask import current_app, g
from markupsafe import Markup

from goalsuggest.web.shown import ShownSearch
from goaltext import parse


def head() -> Markup:
    """The stylesheet for suggestions, and the script that adds completions to the search box."""
    return _render("head")


def suggestions() -> Markup:
    return _render("suggestions")


def destination() -> Markup:
    return _render("destination")


def click_url(url: str, position: int | None = None) -> str:
    return _search().click_url(url, position)


def _search() -> ShownSearch:
    return g.get("goalsuggest_search") or ShownSearch(parse(""))


def _render(name: str) -> Markup:
    template = current_app.jinja_env.get_template(f"goalsuggest/{name}.html")
    settings = current_app.extensions["goalsuggest"].settings
    return Markup(template.render(search=_search(), settings=settings))
