"""The console, where an operator runs their search."""

from collections.abc import Sequence
from functools import partial, update_wrapper
from typing import Any

from flask import Blueprint

import goaltheme
from goalsuggest.suggester import Suggester
from goalsuggest.web.console.base import Console, Route, add_headers, back_to
from goalsuggest.web.console.overview import overview, press_button, run_now
from goalsuggest.web.console.reports import change_experiment, experiment, report, report_csv
from goalsuggest.web.console.tuning import change_rules, inspector, rules
from goaltext import GoalsearchError

__all__ = ["Console", "Route", "back_to", "create_console"]

_ROUTES: Sequence[Route] = (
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


def create_console(suggester: Suggester, **options: Any) -> Blueprint:
    """The console, for a host to register under a URL prefix. `Console` lists the options."""
    console = Console(suggester, **options)
    blueprint = Blueprint(
        "goalsuggest_console",
        __name__,
        template_folder=goaltheme.TEMPLATES,
        static_folder=goaltheme.STATIC,
    )
    for method, path, view in (*_ROUTES, *console.routes):
        blueprint.route(path, methods=[method])(update_wrapper(partial(view, console), view))
    blueprint.before_request(console.guard)
    blueprint.after_request(add_headers)
    blueprint.register_error_handler(GoalsearchError, console.error_page)
    return blueprint
