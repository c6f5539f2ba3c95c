"""The console's routes, and the guard that stands before all of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, update_wrapper
from typing import TYPE_CHECKING

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

import goaltheme
from goalsuggest.console import csrf
from goalsuggest.console.context import Console
from goalsuggest.console.experiment import change_experiment, experiment
from goalsuggest.console.inspector import inspector
from goalsuggest.console.overview import overview, press_button, run_now
from goalsuggest.console.reports import report, report_csv
from goalsuggest.console.rules import change_rules, rules
from goaltext import GoalsearchError, InputError

if TYPE_CHECKING:
    from goalsuggest.suggester import Suggester

_ROUTES: Sequence[tuple[str, str, Callable[..., ResponseReturnValue]]] = (
    ("GET", "/", overview),
    ("POST", "/run", run_now),
    ("POST", "/button", press_button),
    ("GET", "/reports/<name>", report),
    ("GET", "/reports/<name>.csv", report_csv),
    ("GET", "/inspector", inspector),
    ("GET", "/rules", rules),
    ("POST", "/rules", change_rules),
    ("GET", "/experiment", experiment),
    ("POST", "/experiment", change_experiment),
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_console(
    suggester: "Suggester",
    *,
    is_admin: Callable[[], bool],
    problems: Callable[[], Iterable[str]] = tuple,
    jobs: Sequence[str] = (),
    site_name: str = "Search",
    login: str | None = None,
    logout: str | None = None,
    stylesheets: Sequence[str] = (),
    checks: Callable[[], Iterable[str]] = tuple,
    buttons: Callable[[], Mapping[str, Callable[[], object]]] = dict,
) -> Blueprint:
    """The console, for a host to register under a URL prefix.

    `problems` and `jobs` are the host's own, to show beside the plugin's. `login`,
    `logout` and `stylesheets` name endpoints of the host. `checks` are faults that it reads from
    the database, and `buttons` are actions that mend them, by label.
    """
    console = Console(suggester, problems, jobs, site_name, logout, stylesheets, checks, buttons)
    blueprint = Blueprint(
        "goalsuggest_console",
        __name__,
        template_folder=goaltheme.TEMPLATES,
        static_folder=goaltheme.STATIC,
    )
    for method, path, view in _ROUTES:
        blueprint.route(path, methods=[method])(update_wrapper(partial(view, console), view))
    blueprint.before_request(partial(_guard, is_admin, login))
    blueprint.after_request(_protect)
    blueprint.register_error_handler(GoalsearchError, partial(_explain, console))
    return blueprint


def _guard(is_admin: Callable[[], bool], login: str | None) -> ResponseReturnValue | None:
    if not is_admin():
        if not login:
            abort(403, "The search console is open to admins only.")
        here = request.script_root + request.full_path.removesuffix("?")
        return redirect(url_for(login, next=here if request.method == "GET" else None))
    if request.method == "POST":
        csrf.check()
    return None


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _explain(console: Console, error: GoalsearchError) -> ResponseReturnValue:
    return console.render("error", error=error), 400 if isinstance(error, InputError) else 503
