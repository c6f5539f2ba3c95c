"""What all pages of the console share: the host's options, the guard and the rendering."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from flask import Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from goalsuggest.suggester import Suggester
from goalsuggest.web import csrf
from goalsuggest.web.console import formats
from goaltext import GoalsearchError, InputError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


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
    problems: Callable[[], Iterable[str]] = tuple
    """The host's faults."""
    checks: Callable[[], Iterable[str]] = tuple
    """Those of its faults that it reads from the database. Not called while that is down."""
    buttons: Callable[[], Mapping[str, Callable[[], object]]] = dict
    """Actions that mend the host's faults, by label."""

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
            template, console=self, show=formats, csrf_field=csrf.field, **context
        )


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def back_to(endpoint: str, done: str) -> ResponseReturnValue:
    """The redirect after a POST. The page then confirms what was `done`."""
    return redirect(url_for(endpoint, done=done), 303)


def typed_date(text: str) -> date | None:
    if not text.strip():
        return None
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"“{text[:40]}” is not a date. Write it as YYYY-MM-DD.") from None
