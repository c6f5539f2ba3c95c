"""What all pages of the console share: the host's options, the guard and the rendering."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from flask import Response, abort, after_this_request, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from goalsuggest.suggester import Suggester
from goalsuggest.types import Ranking
from goalsuggest.web import csrf
from goalsuggest.web.console import formats
from goaltext import GoalsearchError, InputError, Query

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_DONE_COOKIE = "goalsuggest_done"

Route = tuple[str, str, Callable[..., ResponseReturnValue]]
"""A method, a path, and a view that takes the console."""


@dataclass(frozen=True)
class Console:
    suggester: Suggester
    is_admin: Callable[[], bool]
    site_name: str = "Search"
    login: str | None = None
    """The host's endpoint for signing in. Without it, a stranger gets a 403."""
    logout: str | None = None
    stylesheets: Sequence[str] = ()
    """Endpoints of the host."""
    jobs: Sequence[str] = ()
    """The host's own, to show beside the plugin's."""
    notes: Callable[[], Iterable[str]] = tuple
    """The host's cautions."""
    problems: Callable[[], Iterable[str]] = tuple
    """The host's faults."""
    checks: Callable[[], Iterable[str]] = tuple
    """Those of its faults that it reads from the database. Not called while that is down."""
    buttons: Callable[[], Mapping[str, Callable[[], object]]] = dict
    """Actions that mend the host's faults, by label. They should only ask a job for the work."""
    routes: Sequence[Route] = ()
    """The host's own pages. Each view's name is its endpoint."""
    tabs: Sequence[tuple[str, str]] = ()
    """The labels and endpoints of those that the menu lists."""
    tunes_results: bool = False
    """Whether the host's search applies the rules' synonyms and boosts."""
    ranking: Callable[[Query], Ranking] = lambda _: Ranking(())
    """A query's first hits, with the reasons for their scores."""

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.suggester.clock(), UTC)

    def guard(self) -> ResponseReturnValue | None:
        """Runs before every route. Turns away strangers and forged forms."""
        if not self.is_admin():
            if not self.login:
                abort(403, "The search console is open to admins only.")
            here = request.script_root + request.full_path.removesuffix("?")
            return redirect(url_for(self.login, next=here if request.method == "GET" else None))
        if request.method == "POST":
            csrf.check()
        return None

    def error_page(self, error: GoalsearchError) -> ResponseReturnValue:
        return self.render("error", error=error), 400 if isinstance(error, InputError) else 503

    def render(self, page: str, **context: object) -> str:
        # Helpers go in as context, which leaves the host's Jinja environment as it was.
        template = f"goalsuggest/console/{page}.html"
        return render_template(
            template,
            console=self,
            done=_take_done(),
            show=formats,
            csrf_field=csrf.field,
            **context,
        )


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def back_to(endpoint: str, done: str, **values: Any) -> ResponseReturnValue:
    """The redirect after a POST. The page then confirms, once, what was `done`."""
    response = redirect(url_for(endpoint, **values), 303)
    csrf.set_cookie(response, _DONE_COOKIE, done, 60, url_for(".overview"))
    return response


def _take_done() -> str | None:
    """A flash message's name. It travels in a cookie, as the host may have no session."""
    if done := request.cookies.get(_DONE_COOKIE):

        @after_this_request
        def forget(response: Response) -> Response:
            response.delete_cookie(_DONE_COOKIE, url_for(".overview"))
            return response

    return done


def typed_date(text: str) -> date | None:
    if not text.strip():
        return None
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"“{text[:40]}” is not a date. Write it as YYYY-MM-DD.") from None
