"""The plugin's public routes: the click redirect, completions and static files."""

import string
from collections.abc import Sequence
from urllib.parse import quote

from flask import Blueprint, Response, abort, jsonify, request

import goaltheme
from goalsuggest.web.failures import attempt
from goalsuggest.web.forms import form_query
from goalsuggest.web.tracker import Tracker
from goaltext import InputError, parse


def create_views(tracker: Tracker) -> Blueprint:
    blueprint = Blueprint(
        "goalsuggest", __name__, template_folder=goaltheme.TEMPLATES, static_folder=goaltheme.STATIC
    )

    @blueprint.get("/click")
    def click() -> Response:
        url = tracker.click(request)
        if url is None:
            abort(400, "This link was altered or cut short. Please search again.")
        location = quote(url, safe=string.punctuation)  # it may hold spaces or line breaks
        headers = {"Location": location, "Cache-Control": "no-store", "X-Robots-Tag": "noindex"}
        return Response(status=302, headers=headers)

    @blueprint.get("/api/complete")
    def complete() -> Response:
        try:
            response = jsonify(completions=_completions(tracker))
        except InputError as error:
            response = jsonify(error=str(error))
            response.status_code = 400
        response.headers["Cache-Control"] = "no-cache"  # a block acts from the next request
        return share(response, tracker.settings.allowed_origins)

    return blueprint


def share(response: Response, origins: Sequence[str]) -> Response:
    """Let pages on the listed origins read `response`."""
    if origins:
        response.vary.add("Origin")
        asking = request.headers.get("Origin", "")
        if asking and any(origin.rstrip("/").lower() in ("*", asking) for origin in origins):
            response.headers["Access-Control-Allow-Origin"] = asking
    return response


def _completions(tracker: Tracker) -> list[str]:
    typed, prefix = request.args.get("q", ""), form_query(request.args)
    if not prefix.text:
        return []
    if prefix.scope == parse(typed).scope:
        return attempt(tracker.suggester.complete, typed) or []
    # The form holds the scope apart, so it stays out of what goes into the box.
    scoped = attempt(tracker.suggester.complete, f"{prefix.scope} {typed}") or []
    return [parse(completion).text for completion in scoped]
