"""Signing the admin in and out. Searchers get no cookie, and the app has no session."""

import re
from functools import partial

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import TimestampSigner
from werkzeug import Response

from goalsuggest import GoalSuggest, Suggester
from goalsuggest.console import csrf
from searchapp.password import Password
from searchapp.web.limits import Allowance

COOKIE = "goalsearch_admin"
SIGNED_IN_SECONDS = 12 * 3600
GUESSES, GUESS_SECONDS = 5, 300


class Login:
    def __init__(self, password: Password, suggester: Suggester) -> None:
        self._password = password
        self._keys = suggester.keys
        self._guesses = Allowance(GUESSES, GUESS_SECONDS, suggester.clock)

    def blueprint(self, plugin: GoalSuggest) -> Blueprint:
        blueprint = Blueprint("login", __name__, url_prefix="/admin")
        sign_in = partial(self._sign_in, plugin)
        blueprint.add_url_rule("/login", "sign_in", sign_in, methods=["GET", "POST"])
        blueprint.add_url_rule("/logout", "sign_out", self._sign_out, methods=["POST"])
        return blueprint

    def is_admin(self) -> bool:
        if COOKIE not in request.environ.get("HTTP_COOKIE", ""):
            return False  # without parsing cookies, as this runs for every search
        return self._signer().validate(request.cookies.get(COOKIE, ""), SIGNED_IN_SECONDS)

    def _signer(self) -> TimestampSigner:
        # The password is the salt, so that changing it signs everyone out.
        return TimestampSigner(self._keys.signing, self._password.stored, key_derivation="hmac")

    def _sign_in(self, plugin: GoalSuggest) -> ResponseReturnValue:
        form = partial(render_template, "goalsearch/login.html", csrf_field=csrf.field)
        if request.method != "POST":
            return _onward() if self.is_admin() else form()
        csrf.check()
        self._guesses.take(plugin.client(), "Too many wrong passwords.")
        if not self._password.matches(request.form.get("password", "")):
            return form(wrong=True), 401
        self._guesses.restore(plugin.client())
        return _with_cookie(_onward(), self._signer().sign("admin").decode(), SIGNED_IN_SECONDS)

    def _sign_out(self) -> ResponseReturnValue:
        csrf.check()
        return _with_cookie(redirect(url_for("home"), 303), "", seconds=0)


def _onward() -> Response:
    """To the console page that was asked for, and never anywhere else."""
    console, asked = url_for("goalsuggest_console.overview"), request.args.get("next", "")
    inside = re.fullmatch(rf"{re.escape(console)}[\w/.-]*(\?[^\x00-\x1f]*)?", asked)
    return redirect(asked if inside and ".." not in asked else console, 303)


def _with_cookie(response: Response, value: str, seconds: int) -> Response:
    # The cookie covers the search pages too, which keeps the admin's searches out of the log.
    path, secure = request.script_root or "/", request.is_secure
    response.set_cookie(
        COOKIE, value, seconds, path=path, secure=secure, httponly=True, samesite="Lax"
    )
    return response
